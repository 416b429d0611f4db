package dataset

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

// standoff is a line of a brat .ann file. Tabs follow the id, and come before an entity's quote:
//
//	T1  Condition 0 5;16 23  basal cancers   an entity, in two fragments
//	E1  Biopsy:T2 Site:T3                    an event, for which its trigger T2 stands
//	R1  Has_value Arg1:T4 Arg2:E1            a relation
//	*   OR T1 T5 T6                          a group of equals
type standoff struct {
	number    int
	kind      byte
	id, label string
	at        mark
	arguments []argument
	fault     error
}

type argument struct{ role, target string }

func parseStandoff(number int, text string) standoff {
	id, rest, _ := strings.Cut(text, "\t")
	body, quote, _ := strings.Cut(rest, "\t")
	line, words := standoff{number: number, kind: text[0], id: strings.TrimSpace(id)}, strings.Fields(body)
	switch {
	case strings.IndexByte("AMN#", line.kind) >= 0: // attributes, normalizations and notes
	case strings.IndexByte("TER*", line.kind) < 0:
		line.fault = errors.New("it is no brat annotation, which starts with T, E, R, A, M, N, # or *")
	case !utf8.ValidString(text):
		line.fault = errNotUTF8
	case len(words) == 0:
		line.fault = errors.New("it needs a tab after its id, and then its type")
	case line.kind == 'T':
		line.label = words[0]
		line.at, line.fault = parseMark(strings.Join(words[1:], " "), quote)
	case line.kind == 'E':
		line.arguments = parseArguments(words)
	default:
		line.label, line.arguments = words[0], parseArguments(words[1:])
	}
	return line
}

func parseMark(offsets, quote string) (mark, error) {
	at := mark{quote: strings.TrimSpace(quote)}
	for fragment := range strings.SplitSeq(offsets, ";") {
		start, end, _ := strings.Cut(strings.TrimSpace(fragment), " ")
		span, ok := parseSpan(start, end)
		if !ok || at.quote == "" {
			return at, errors.New("an entity needs its type, start and end, then a tab and the words that it marks")
		}
		at.fragments = append(at.fragments, span)
	}
	return at, nil
}

func parseArguments(words []string) []argument {
	arguments := make([]argument, len(words))
	for i, word := range words {
		colon := strings.LastIndexByte(word, ':')
		arguments[i] = argument{word[:max(colon, 0)], word[colon+1:]}
	}
	return arguments
}

// addRelations adds as many as it can of those that the line states. entityOf replaces an event by its trigger.
func (s standoff) addRelations(d *draft, entityOf func(id string) string) (fault error) {
	var ends []string
	for _, argument := range s.arguments {
		ends = append(ends, entityOf(argument.target))
	}
	switch s.kind {
	case 'R':
		if len(ends) != 2 {
			return errors.New("a relation needs two arguments")
		}
		if s.arguments[0].role == "Arg2" {
			slices.Reverse(ends)
		}
		return d.addRelation(s.label, ends[0], ends[1])
	case 'E':
		if _, found := d.spans[ends[0]]; !found {
			return errNoEnd
		}
		// Brat numbers a role that an event fills twice: Site, Site2.
		for i := 1; i < len(ends); i++ {
			fault = cmp.Or(fault, d.addRelation(strings.TrimRight(s.arguments[i].role, "0123456789"), ends[0], ends[i]))
		}
	case '*':
		return d.addChain(s.label, ends)
	}
	return fault
}

// addChain relates each member of a group to the next in the text.
func (d *draft) addChain(kind string, group []string) (fault error) {
	if len(group) < 2 {
		return errors.New("a group needs two members or more")
	}
	members := slices.DeleteFunc(group, func(id string) bool { _, found := d.spans[id]; return !found })
	if len(members) < len(group) {
		fault = errNoEnd
	}
	slices.SortStableFunc(members, func(a, b string) int { return inTextOrder(d.spans[a], d.spans[b]) })
	for i := 1; i < len(members); i++ {
		fault = cmp.Or(fault, d.addRelation(kind, members[i-1], members[i]))
	}
	return fault
}
