package attachment

import (
	"strings"
	"unicode"
)

// page lays out text. Whatever separates two words waits for the second, so
// that the paragraphs around a cell's text do not break its row.
type page struct {
	strings.Builder
	spaced   bool
	breaks   int
	bulleted bool
	cellEnd  string // outranks spaces and breaks
	cells    int    // in this row, that held text
	filled   bool   // the open cell holds text
}

// write adds text in which any run of white space counts as one space.
func (p *page) write(text string) {
	for _, letter := range text {
		if unicode.IsSpace(letter) {
			p.spaced = true
			continue
		}
		if letter == 0 || letter == '\u00ad' { // a soft hyphen would split its word
			continue
		}
		if p.Len() > 0 {
			p.WriteString(p.separator())
		}
		if p.bulleted {
			p.WriteString("• ")
		}
		p.WriteRune(letter)
		p.spaced, p.breaks, p.bulleted, p.cellEnd, p.filled = false, 0, false, "", true
	}
}

func (p *page) separator() string {
	switch {
	case p.cellEnd != "" && strings.HasSuffix(p.String(), ":"):
		return " "
	case p.cellEnd != "":
		return p.cellEnd
	case p.breaks > 0:
		return "\n\n"[:min(p.breaks, 2)]
	case p.spaced:
		return " "
	}
	return ""
}

// endBlock makes sure that what follows is on a line of its own.
func (p *page) endBlock() { p.breaks = max(p.breaks, 1) }

// endLine leaves a blank line if the line had already ended.
func (p *page) endLine() { p.breaks++ }

func (p *page) endCell() {
	if !p.filled {
		return
	}
	p.cellEnd, p.filled = "; ", false
	if p.cells++; p.cells == 1 {
		p.cellEnd = ": "
	}
}

func (p *page) endRow() {
	p.cellEnd, p.cells, p.filled = "", 0, false
	p.endBlock()
}
