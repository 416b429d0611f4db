package prose

import (
	"slices"
	"strings"
	"unicode"
)

// term is a word, a punctuation mark, or the several of them that make a cue.
type term struct {
	Span
	// word is the first of them, in lower case.
	word        string
	capitalized bool
	cue
	outlook
	// before and after are the marks from cues to the left, on either side of the term.
	before, after mark
	// behind are the marks from cues to the right.
	behind mark
	// predicated is whether its clause has had a verb, and labelled whether its sentence has had a colon.
	predicated, labelled bool
}

// appendWords appends the words and punctuation marks of a span, with no cues yet.
func appendWords(words []term, text []rune, span Span) []term {
	first := len(words)
	text = text[:span.End]
	for at := span.Start; at < span.End; {
		start := at
		at++
		switch r := text[start]; {
		case isWordy(r):
			for at < span.End && continuesWord(text, at) {
				at++
			}
			word := strings.ReplaceAll(lower(text[start:at]), "’", "'")
			words = append(words, term{Span: Span{start, at}, word: word, capitalized: isCapitalized(text[start:at])})
		case !unicode.IsSpace(r):
			left, right := start > span.Start && (isWordy(text[start-1]) || text[start-1] == ')'), at < span.End && isWordy(text[at])
			if word := punctuation(r, left, right); word != "" {
				words = append(words, term{Span: Span{start, at}, word: word})
			}
		}
	}
	// "-fever" is a bullet's item, unless "+cough" stands beside it.
	if slices.ContainsFunc(words[first:], func(t term) bool { return t.word == plusPrefix }) {
		for i := first; i < len(words); i++ {
			if end := words[i].End; words[i].word == "-" && end < span.End && unicode.IsLetter(text[end]) {
				words[i].word = minusPrefix
			}
		}
	}
	return words
}

// continuesWord keeps "doesn't", "3.5", "1,200" and "10:30" whole.
func continuesWord(text []rune, at int) bool {
	switch r := text[at]; {
	case isWordy(r):
		return true
	case at+1 == len(text):
		return false
	case r == '\'' || r == '’':
		return unicode.IsLetter(text[at+1])
	case r == '.' || r == ',' || r == ':':
		return unicode.IsDigit(text[at-1]) && unicode.IsDigit(text[at+1])
	}
	return unicode.IsMark(text[at])
}

// Punctuation whose place gives it a meaning of its own.
const plusPrefix, minusPrefix, queryPrefix = "⊕", "⊖", "¿"

// punctuation returns the word for a character, given on which sides it touches a word.
func punctuation(r rune, left, right bool) string {
	dash := r == '-' || r == '−' || unicode.Is(unicode.Dash, r)
	switch {
	case dash && left && right, strings.ContainsRune(`"'“”‘’*_`, r):
		return ""
	case dash:
		return "-"
	case r == '+' && left && right, r == '&':
		return "and"
	case r == '+' && right:
		return plusPrefix
	case r == '?' && !left:
		return queryPrefix
	case r == '[':
		return "("
	case r == ']':
		return ")"
	}
	return string(r)
}

// phrases is a tree of words. A path from its root that ends at a cue spells that cue.
type phrases struct {
	next map[string]*phrases
	cue  *cue
}

// add takes a pattern: words apart by spaces, their alternatives by "|".
func (p *phrases) add(pattern []string, c *cue) {
	if len(pattern) == 0 {
		p.cue = c
		return
	}
	for choice := range strings.SplitSeq(pattern[0], "|") {
		node, text := p, []rune(choice)
		for _, t := range appendWords(nil, text, Span{0, len(text)}) {
			if node.next == nil {
				node.next = map[string]*phrases{}
			}
			if node.next[t.word] == nil {
				node.next[t.word] = &phrases{}
			}
			node = node.next[t.word]
		}
		node.add(pattern[1:], c)
	}
}

// join makes one term of each cue, in place. The longest cue wins.
func (p *phrases) join(words []term) []term {
	terms := words[:0]
	for i := 0; i < len(words); {
		t, next := words[i], i+1
		for node, j := p, i; j < len(words); j++ {
			if node = node.next[words[j].word]; node == nil {
				break
			}
			if node.cue != nil {
				t.cue, t.End, next = *node.cue, words[j].End, j+1
			}
		}
		terms, i = append(terms, t), next
	}
	return terms
}
