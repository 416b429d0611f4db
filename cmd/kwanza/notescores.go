package main

import (
	"fmt"
	"os"
	"text/tabwriter"

	"kwanza/eval"
)

// printNoteScores writes a row for each kind of finding that was labelled and, if asked, for each label.
func printNoteScores(s eval.NoteScores, byLabel bool) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	row := func(name string, m eval.Matches) {
		fmt.Fprintf(table, "%s\t%d\t%.3f\t%.3f\t%.3f\n", printable(name), m.Wanted, m.Precision, m.Recall, m.F1)
	}
	tally := func(name string, t eval.Tally, byLabel bool) {
		if t.Wanted == 0 {
			return
		}
		row(name, t.Matches)
		for _, label := range t.Names() {
			if byLabel {
				row("  "+label, *t.Labels[label])
			}
		}
	}
	fmt.Fprintln(table, "\tlabelled\tprecision\trecall\tF1")
	tally("entities", s.Entities, byLabel)
	tally("entities by overlap", s.EntitiesByOverlap, false)
	tally("relations", s.Relations, byLabel)
	tally("relations by overlap", s.RelationsByOverlap, false)
	tally("domains found", s.Domains, byLabel)
	tally("found, with the sentiment", s.Sentiments, false)
	if s.Scores != nil {
		for _, class := range s.Classes {
			row(class.Label+", domain given", eval.Matches{Wanted: class.Messages, Precision: class.Precision, Recall: class.Recall, F1: class.F1})
		}
		fmt.Fprintf(table, "With each domain given, accuracy is %.1f%% and macro F1 %.3f.\n", 100*s.Accuracy, s.MacroF1)
	}
	return table.Flush()
}
