package triage

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Normalize is the form in which models and rules read a text: lower case,
// single-spaced, and without control characters, broken bytes or invisible
// marks. How a message was typed must not change how urgent it is.
func Normalize(text string) string {
	visible := strings.Map(func(r rune) rune {
		switch {
		case r == unicode.ReplacementChar, unicode.IsControl(r):
			return ' '
		case unicode.Is(unicode.Cf, r):
			return -1
		case strings.ContainsRune("’‘ʼ´`", r):
			return '\''
		}
		return r
	}, text)
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(visible))), " ")
}
