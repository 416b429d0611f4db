package triage

import (
	"iter"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Normalize is the form in which rules read a text, and models once it is masked: lower case,
// single-spaced, and without control characters, broken bytes or invisible
// marks. How a message was typed must not change how urgent it is.
func Normalize(text string) string {
	if tidyASCII(text) {
		return strings.ToLower(text)
	}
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

// tidyASCII is true of most messages, and spares them work that would take as long as the screen's.
func tidyASCII(text string) bool {
	previous := byte(' ')
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '`' || b == ' ' && previous == ' ' {
			return false
		}
		previous = b
	}
	return previous != ' '
}

// Windows yields the bounds of runs of size items that cover count items. They overlap
// by a quarter or more, so that a phrase cut by one window's edge is whole in the next.
func Windows(count, size int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from, to := 0, 0; to < count; from += size - size/4 {
			to = min(from+size, count)
			if !yield(max(to-size, 0), to) {
				return
			}
		}
	}
}
