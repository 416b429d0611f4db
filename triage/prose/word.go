package prose

import (
	"strings"
	"unicode"
)

// longestWord bounds every look at a neighbouring word, which keeps time linear.
const longestWord = 24

func (s Span) of(text []rune) []rune { return text[s.Start:s.End] }

// firstWord returns the letters and digits that open a text.
func firstWord(text []rune) []rune {
	n := 0
	for n < min(len(text), longestWord) && isWordy(text[n]) {
		n++
	}
	return text[:n]
}

// lastWord returns what follows the last space or opening bracket, punctuation included.
func lastWord(text []rune) []rune {
	n := len(text)
	for n > max(0, len(text)-longestWord) && !unicode.IsSpace(text[n-1]) && text[n-1] != '(' && text[n-1] != '[' {
		n--
	}
	return text[n:]
}

func trimEnd(text []rune) []rune {
	for len(text) > 0 && unicode.IsSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// isCapitalized reports whether a text opens as "Fever" does, and "CT" does not.
func isCapitalized(text []rune) bool {
	return len(text) > 1 && unicode.IsUpper(text[0]) && unicode.IsLower(text[1])
}

func lower(word []rune) string { return strings.ToLower(string(word)) }

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
