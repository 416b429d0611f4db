package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"kwanza/triage"
)

// records are a table's rows by their line, less the empty ones.
type records = iter.Seq2[int, []string]

// headerWithin is how many rows may be titles and notes above the header.
const headerWithin = 20

var errNoHeader = errors.New("no header names")

// findHeader returns a table's columns, and the line of its header: zero if it has none.
func (c Columns) findHeader(table records) (best header, line int, err error) {
	var lines []int
	var rows [][]string
	for at, cells := range table {
		if lines, rows = append(lines, at), append(rows, cells); len(rows) == headerWithin {
			break
		}
	}
	if len(rows) > 0 && slices.Equal(rows[0], QuestionColumns) {
		c = Columns{needLabel: c.needLabel}
	}
	if h, numbered := c.numbered(); numbered {
		if len(rows) > 0 && slices.Contains(textNames, fold(cellAt(rows[0], h.text))) {
			line = lines[0]
		}
		return h, line, nil
	}
	// Above rows of several cells, a lone word such as "Messages" is a title if there is a header below it.
	wide := 2*len(slices.DeleteFunc(slices.Clone(rows), func(cells []string) bool { return filled(cells) < 2 })) > len(rows)
	for i, cells := range rows {
		h, err := c.match(cells)
		if err != nil {
			return h, 0, fmt.Errorf("line %d: %w", lines[i], err)
		}
		if c.complete(h) && (!wide || filled(cells) > 1) {
			return h, lines[i], nil
		} else if c.complete(h) && line == 0 {
			best, line = h, lines[i]
		}
	}
	if line > 0 {
		return best, line, nil
	}
	wanted := fmt.Sprintf("a column %q", cmp.Or(c.Text, "text"))
	if c.needLabel {
		wanted += fmt.Sprintf(" and a column %q", cmp.Or(c.Label, "label"))
	}
	return best, 0, fmt.Errorf("%w %s; give --text-column and --label-column their names or, if there is no header, their numbers", errNoHeader, wanted)
}

// readTable visits the rows below a header.
func (h header) readTable(table records, headerLine int, visit visit) {
	var names []string
	for line, cells := range table {
		if line <= headerLine {
			names = cells
			continue
		}
		text, label := unguard(cellAt(cells, h.text)), unguard(cellAt(cells, h.label))
		var fault error
		switch {
		case slices.Equal(cells, names):
			fault = errors.New("it repeats the header")
		case h.width > 0 && filled(cells[min(h.width, len(cells)):]) > 0:
			fault = fmt.Errorf("it has more cells than the header's %d; a text with a separator in it needs quotes", h.width)
		case !utf8.ValidString(text) || !utf8.ValidString(label):
			fault = errors.New(`it is not UTF-8; save the file as "CSV UTF-8" or as .xlsx`)
		case len(text)+len(label) > triage.MaxMessageBytes:
			fault = errTooLong
		}
		message := triage.Message{Text: text, ID: triage.Scalar(cellAt(cells, h.id)), From: triage.Scalar(cellAt(cells, h.from))}
		if !visit(line, Row{Message: message, Label: label}, fault) {
			return
		}
	}
}

// tidy trims each cell, and reports whether any has something in it.
func tidy(cells []string) bool {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return filled(cells) > 0
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}
