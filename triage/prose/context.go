package prose

import (
	"slices"
	"sort"
	"strings"
)

// Contexts returns what the text says of each mention, by cues in the manner of
// NegEx and ConText, and by the heading above it. The sentences are those of
// [Sentences]. Mentions are sorted by Start, may nest, and each lie within a
// sentence. A mention's context does not depend on the other mentions.
//
// A relative who has a finding is [Other], even where the note is about them:
// "the mother is bleeding". One who only tells of it is not.
func Contexts(text []rune, sentences, mentions []Span) []Context {
	r := reader{text: text, mentions: mentions, contexts: make([]Context, 0, len(mentions))}
	lines := linesOf(text)
	var words []term
	for n := 0; n < len(sentences) && len(r.contexts) < len(mentions); n++ {
		sentence := sentences[n]
		if n+1 < len(sentences) && isAnswered(sentence.of(text), sentences[n+1].of(text)) {
			n++
			sentence.End = sentences[n].End
		}
		for len(lines) > 1 && lines[0].End <= sentence.Start {
			lines = lines[1:]
		}
		if words = appendWords(words[:0], text, sentence); len(words) > 0 {
			r.read(place(text, sentence, words, lines[0]))
		}
		r.settle(nil, sentence.End)
	}
	r.settle(nil, len(text)+1)
	return r.contexts
}

// HoldsCue reports whether the rules know a cue in some words, and so have weighed how far it reaches.
func HoldsCue(words string) bool {
	text := []rune(words)
	return slices.ContainsFunc(lexicon().join(appendWords(nil, text, Span{0, len(text)})), func(t term) bool { return t.gives != 0 })
}

// isAnswered reports whether two sentences are a form's question and its answer.
func isAnswered(question, answer []rune) bool {
	const longestAnswer = len("not identified.")
	word := lower(firstWord(answer))
	if len(question) == 0 || !answers[word] && word != "not" {
		return false
	}
	asks := question[len(question)-1]
	rest := answer[len(firstWord(answer)):]
	bare := len(rest) == 0 || rest[0] == '.' || rest[0] == ',' || word == "not" && len(answer) <= longestAnswer
	return bare && (asks == '?' || asks == ':')
}

func place(text []rune, sentence Span, words []term, l line) placed {
	p := placed{words: words, line: l, first: sentence.Start == l.Start, last: sentence.End == l.End}
	p.bulleted = opensItem(sentence.of(text)) && !strings.HasPrefix(string(text[sentence.Start:min(sentence.End, sentence.Start+2)]), "**")
	for p.body < len(words) && !isWord(words[p.body]) {
		p.body++
	}
	if p.bulleted && p.body+1 < len(words) && isOrdinal(words[p.body].of(text)) && !isWord(words[p.body+1]) && !isBullet(text[sentence.Start]) {
		p.body += 2
	}
	return p
}

// reader holds what one sentence leaves to the next.
type reader struct {
	text     []rune
	mentions []Span
	// contexts has one for each mention that is settled.
	contexts []Context
	section  section
	list     list
	// ofKin is whether the last sentence ended on a relative.
	ofKin bool
	// theirs is then the pronoun that cannot mean the patient, if one is known: "Her father is 70. He has gout."
	theirs string
}

// list is the lines under one such as "Denies:".
type list struct {
	gives mark
	// started is whether it has had an item. The others must look like that first one.
	started, bulleted bool
	indent            int
}

// carry returns the marks that a sentence has from the list, and ends the list at one that is no item.
func (l *list) carry(p placed) mark {
	switch {
	case !p.first && l.gives&others == 0:
		return 0
	case !p.first:
	case !l.started:
		l.started, l.bulleted, l.indent = true, p.bulleted, p.line.indent
	case l.bulleted && !p.bulleted, p.line.indent < l.indent, p.line.apart && !l.bulleted:
		l.gives = 0
	}
	if l.gives != 0 && p.first && !p.bulleted && slices.ContainsFunc(p.words, func(t term) bool { return t.word == ":" }) {
		l.gives = 0
	}
	return l.gives
}

// read settles the mentions of a sentence, which headings may cut into several stretches.
func (r *reader) read(p placed) {
	words := p.words
	if next, rest, ok := r.section.opener(r.text, p); ok {
		r.enter(next, words[rest-1].End)
		words = words[rest:]
	}
	for {
		start, colon, gives, ok := inlineHeading(words)
		if !ok {
			break
		}
		next := sectionOf(r.text, words[start:colon], gives, r.section.depth)
		r.readStretch(p, words[:start])
		r.enter(next, words[colon].End)
		words = words[colon+1:]
	}
	r.readStretch(p, words)
}

// enter begins a section whose heading runs to end.
func (r *reader) enter(next section, end int) {
	r.section, r.list, r.ofKin = next, list{}, false
	r.settle(nil, end)
}

func (r *reader) readStretch(p placed, words []term) {
	if len(words) == 0 {
		return
	}
	carried := r.list.carry(p)
	goesOn := r.ofKin && words[0].word == r.theirs
	if goesOn || r.ofKin && tellsOfDeath(words) {
		carried |= kin
	}
	terms := lexicon().join(words)
	orient(terms)
	s := markForward(terms, carried)
	markBackward(terms)
	last := terms[len(terms)-1]
	r.settle(terms, last.End)

	r.section.filled, r.ofKin = true, s.open&kin != 0
	if !goesOn {
		r.theirs = s.speaker
	}
	switch open := s.open & (claims | warned | others); {
	case last.word == ":" || s.fresh && last.gives != 0 && last.faces == forward:
		r.list = list{gives: open}
	case s.predicated && !p.bulleted && open&carried == 0:
		r.list = list{}
	}
}

// tellsOfDeath reports whether a sentence is like "She died of a stroke".
func tellsOfDeath(words []term) bool {
	return len(words) > 1 && (words[0].word == "he" || words[0].word == "she") && (words[1].word == "died" || words[1].word == "passed")
}

// settle gives a context to each mention that begins before end.
func (r *reader) settle(terms []term, end int) {
	for _, mention := range r.mentions[len(r.contexts):] {
		if mention.Start >= end {
			return
		}
		r.contexts = append(r.contexts, r.section.contextOf(marksOn(terms, mention)))
	}
}

// marksOn returns the marks that reach a mention's first word from the left, and its last from the right.
func marksOn(terms []term, mention Span) mark {
	if len(terms) == 0 {
		return 0
	}
	first := terms[sort.Search(len(terms)-1, func(i int) bool { return terms[i].End > mention.Start })]
	last := terms[sort.Search(len(terms)-1, func(i int) bool { return terms[i+1].Start >= mention.End })]
	if mention.End > first.End {
		return first.after | last.behind
	}
	// A model may mark the "no" itself, which is no finding of the patient's either.
	return first.before | last.behind | first.gives&(denied|doubted)
}

func (s section) contextOf(marks mark) Context {
	given := s.gives
	if marks&own != 0 {
		given &^= kin
	}
	if marks&current != 0 {
		given &^= past
	}
	marks |= given
	c := Context{Assertion: Present, Subject: Patient, Section: s.name}
	switch {
	case marks&denied != 0:
		c.Assertion = Absent
	case marks&warned != 0 && marks&confirmed == 0, marks&doubted != 0 && marks&confirmed == 0:
		c.Assertion = Possible
	case marks&past != 0:
		c.Assertion = Historical
	}
	if marks&others != 0 {
		c.Subject = Other
	}
	return c
}
