package hl7

import (
	"encoding/hex"
	"regexp"
	"strings"

	"kwanza/gateway/attachment"
)

var (
	escapeCode = regexp.MustCompile(`^([FSTREHN]|X([0-9A-Fa-f]{2})+|\.(br|ce|fi|nf)|\.(sp|sk|in|ti) ?[+-]?\d*)$`)
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\v", "\n")
)

// text reads a field of prose. Its repetitions are lines, and it has no
// components: the & of "D&C" is a letter that the sender did not escape.
func (m *message) text(field string) string {
	lines := strings.Split(field, m.repetition)
	for i, line := range lines {
		lines[i] = m.unescape(line)
	}
	return lineEnds.Replace(strings.Join(lines, "\n"))
}

// unescape keeps an escape character that begins no known sequence, as in "grade 4\5".
func (m *message) unescape(field string) string {
	var text strings.Builder
	var raw []byte // one character may be spelled by several \X sequences
	write := func(more string) {
		if len(raw) > 0 {
			decoded, _ := attachment.Decode(m.charset, raw) // the whole message has been through this charset
			text.WriteString(decoded)
			raw = nil
		}
		text.WriteString(more)
	}
	for {
		before, after, found := strings.Cut(field, m.escape)
		if before != "" || !found {
			write(before)
		}
		if !found {
			return text.String()
		}
		code, rest, closed := strings.Cut(after, m.escape)
		switch {
		case !closed || !escapeCode.MatchString(code):
			write(m.escape)
			rest = after
		case code[0] == 'X':
			raw, _ = hex.AppendDecode(raw, []byte(code[1:])) // the pattern has checked it
		default:
			write(m.meaning(code))
		}
		field = rest
	}
}

func (m *message) meaning(code string) string {
	switch code[:min(len(code), 3)] {
	case "F":
		return m.separator
	case "S":
		return m.component
	case "T":
		return m.subcomponent
	case "R":
		return m.repetition
	case "E":
		return m.escape
	case ".br", ".sp", ".ce":
		return "\n"
	case ".sk", ".in", ".ti":
		return " "
	}
	return "" // highlighting and word wrap
}
