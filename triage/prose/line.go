package prose

import (
	"slices"
	"strings"
	"unicode"
)

// line is a line of text that is not blank, trimmed.
type line struct {
	Span
	indent int
	// apart is whether a blank line, or nothing, lies above it.
	apart bool
}

func (l line) width() int { return l.indent + l.End - l.Start }

func linesOf(text []rune) []line {
	var lines []line
	for at := 0; at < len(text); {
		breaks, margin := 0, at
		for ; at < len(text) && unicode.IsSpace(text[at]); at++ {
			if isBreak(text[at]) {
				margin = at + 1
				if text[at] != '\r' || margin == len(text) || text[margin] != '\n' {
					breaks++
				}
			}
		}
		start := at
		for at < len(text) && !isBreak(text[at]) {
			at++
		}
		if at > start {
			lines = append(lines, line{Span{start, start + len(trimEnd(text[start:at]))}, start - margin, breaks > 1 || len(lines) == 0})
		}
	}
	return lines
}

func isBreak(r rune) bool {
	return '\n' <= r && r <= '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

// Reports are wrapped at a width between these.
const narrowestPage, widestPage = 50, 132

// wraps reports whether line n runs on into the next, judging by all but its full stop.
func wraps(text []rune, lines []line, n int) bool {
	this, next := lines[n].of(text), lines[n+1].of(text)
	last, first := lower(lastWord(this)), lower(firstWord(next))
	switch {
	case lines[n+1].apart, opensItem(next), strings.HasSuffix(last, ":"), endsInAnswer(this):
		return false
	case opensField(next) && !unicode.IsLower(next[0]):
		return false
	case dangling[last], neverLast[strings.TrimSuffix(last, ".")], strings.HasSuffix(last, ","):
		return true
	case isCapitalized(next), opensField(next):
		return false
	case oftenDangling[last], continuing[first], len(last) == 2 && species[first]:
		return true
	case clauseOpeners[first] && !isFull(text, lines, n):
		return false
	}
	// Items of a list seldom have full stops, and the lines of a paragraph do.
	punctuated := slices.Contains(next, '.')
	if unicode.IsLower(next[0]) && slices.ContainsFunc(this, unicode.IsUpper) {
		return isFull(text, lines, n) || punctuated && len(this) >= narrowestPage/2
	}
	return isFull(text, lines, n) && (punctuated || isFull(text, lines, n+1) || lines[n+1].indent > lines[n].indent)
}

// isFull reports whether line n left no room for the next word, on a page as wide as its neighbours.
func isFull(text []rune, lines []line, n int) bool {
	if n+1 == len(lines) || lines[n+1].apart {
		return false
	}
	page := max(narrowestPage, lines[n].width(), lines[n+1].width())
	if !lines[n].apart {
		page = max(page, lines[n-1].width())
	}
	const ragged = 6 // for proportional type, and punctuation after the word
	return page <= widestPage && lines[n].width()+len(firstWord(lines[n+1].of(text)))+ragged > page
}

var (
	dangling      = setOf("of for with without and or nor and/or the an any to from by than but as at into including & was were is are her his their")
	oftenDangling = setOf("no not in on has had have been be denies denied negative possible probable mild moderate severe acute chronic")
	continuing    = setOf("of or nor and than is was are were")
	answers       = setOf("no yes none denies denied negative positive never absent present mild moderate severe")
)

// opensItem reports whether a line begins with a bullet or an item's number.
func opensItem(line []rune) bool {
	if isBullet(line[0]) {
		return line[0] != '-' || len(line) == 1 || !unicode.IsDigit(line[1])
	}
	if line[0] == '(' {
		line = line[1:]
	}
	word := firstWord(line)
	rest := line[len(word):]
	if !isOrdinal(word) || len(rest) < 2 || rest[0] != '.' && rest[0] != ')' {
		return false
	}
	if unicode.IsSpace(rest[1]) {
		return !species[lower(firstWord(rest[2:]))]
	}
	return unicode.IsDigit(word[0]) && unicode.IsLetter(rest[1])
}

func isBullet(r rune) bool { return strings.ContainsRune("-*#•·◦▪●○■–—", r) }

// longestLabel limits the name of a field or a section, in characters.
const longestLabel = 60

// opensField reports whether a line begins with a label and its colon.
func opensField(line []rune) bool {
	colon := slices.Index(line[:min(len(line), longestLabel)], ':')
	return colon > 0 && unicode.IsLetter(line[0]) && !unicode.IsDigit(line[colon-1]) && !slices.Contains(line[:colon], '.')
}

// endsInAnswer reports whether a line is a form's, such as "Smoker: no".
func endsInAnswer(line []rune) bool {
	word := lastWord(line)
	question := trimEnd(line[:len(line)-len(word)])
	return answers[lower(word)] && len(question) > 0 && strings.ContainsRune(":?=-–", question[len(question)-1]) &&
		!strings.Contains(string(question[min(len(question), 3):]), ". ")
}
