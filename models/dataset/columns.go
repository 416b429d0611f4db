package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Columns says where a table keeps its texts and labels, if its header does not make that obvious.
type Columns struct {
	// Text and Label are each a name in the header, or a number from 1.
	Text, Label string
	// Sheet is the name of a workbook's sheet.
	Sheet string
	// IfThere lets a file that lacks the named columns or sheet have obvious ones. It is for when another file has shown the names to be no slip.
	IfThere   bool
	needLabel bool
}

// The first of each list wins outright. Of the others, a header may have only one.
var (
	textNames = []string{
		"text", "message", "messages", "sms", "body", "content", "question", "query", "utterance", "sentence",
		"messagetext", "messagebody", "smstext", "ujumbe", "swali",
	}
	labelNames = []string{"label", "intent", "category", "class", "topic", "tag", "labels", "intentlabel", "intentname", "lebo"}
)

// header is the index of each column, or -1.
type header struct {
	text, label, id, from int
	// width is how many columns it names, or zero if the table has no header.
	width int
}

// match finds the columns among the names in a row.
func (c Columns) match(names []string) (h header, err error) {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = fold(name)
	}
	h = header{label: -1, id: slices.Index(folded, "id"), from: slices.Index(folded, "from"), width: len(names)}
	column := func(asked string, usual []string, flag string) (int, error) {
		if at := number(asked); at >= 0 && at < len(names) {
			return at, nil
		}
		if asked != "" {
			if at, err := find(names, folded, []string{fold(asked)}, flag); at >= 0 || err != nil || !c.IfThere {
				return at, err
			}
		}
		return find(names, folded, usual, flag)
	}
	if h.text, err = column(c.Text, textNames, "--text-column"); err == nil && c.needLabel {
		h.label, err = column(c.Label, labelNames, "--label-column")
	}
	return h, err
}

func find(names, folded, usual []string, flag string) (int, error) {
	if slices.Contains(folded, usual[0]) {
		usual = usual[:1]
	}
	at := -1
	for i, name := range folded {
		if !slices.Contains(usual, name) {
			continue
		}
		if at >= 0 {
			return -1, fmt.Errorf("both %q and %q could be the column for %s; name one with that flag, or rename the other", names[at], names[i], flag)
		}
		at = i
	}
	return at, nil
}

// numbered returns the columns of a table without a header, if the flags give their numbers.
func (c Columns) numbered() (header, bool) {
	h := header{text: number(c.Text), label: number(c.Label), id: -1, from: -1}
	return h, c.complete(h)
}

func (c Columns) complete(h header) bool { return h.text >= 0 && (h.label >= 0 || !c.needLabel) }

func number(column string) int {
	n, _ := strconv.Atoi(column)
	return max(n, 0) - 1
}

// fold makes names equal that differ only in case, spacing or what joins their words.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("_-:*", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func cellAt(cells []string, i int) string {
	if i < 0 || i >= len(cells) {
		return ""
	}
	return cells[i]
}
