package report

import (
	"fmt"
	"slices"

	"kwanza/eval"
)

// View is one way of scoring a comparison's models, which gets a table.
type View struct {
	Key, Title string
	Measures   []string
}

// Comparison shows each entry's measures on test, and tests it against the first entry.
func Comparison(title string, intro []string, standings []eval.Standing, views []View) Page {
	page := Page{Title: title, Intro: slices.DeleteFunc(slices.Clone(intro), func(line string) bool { return line == "" })}
	for _, view := range views {
		table := Table{Title: view.Title, Headings: append([]string{"model"}, view.Measures...)}
		for _, standing := range standings {
			table.Rows = append(table.Rows, []Cell{{Text: standing.Entry}})
		}
		for _, measure := range view.Measures {
			for row, cell := range column(standings, view.Key, measure) {
				table.Rows[row] = append(table.Rows[row], cell)
			}
		}
		page.Tables = append(page.Tables, table)
	}
	chosen := Table{Title: "Chosen on dev", Headings: []string{"model", "setting", "F1 on dev"}}
	for _, standing := range standings {
		chosen.Rows = append(chosen.Rows, []Cell{{Text: standing.Entry}, {Text: standing.Setting}, {Text: fmt.Sprintf("%.1f", 100*standing.Dev)}})
	}
	page.Tables = append(page.Tables, chosen)
	page.Notes = []string{"Figures are percentages on the test data, from one seed. Intervals and t-tests need two or more."}
	if seeds := len(standings[0].Trials); seeds > 1 {
		page.Notes = []string{
			fmt.Sprintf("Figures are percentages on the test data: the mean of %d seeds, and its 95%% interval over seeds.", seeds),
			"p is Welch's one-tailed t-test that a row is above the first, uncorrected for the number of tests.",
			"Neither covers the luck of the test data itself.",
		}
	}
	return page
}

// column returns one measure's cells, drawn to a scale that just holds them all.
func column(standings []eval.Standing, view, measure string) []Cell {
	cells, baseline := make([]Cell, len(standings)), standings[0].Sample(view, measure)
	least, most, best := 1.0, 0.0, 0.0
	for i, standing := range standings {
		sample := standing.Sample(view, measure)
		mean, margin := sample.Mean(), 0.0
		cells[i].Text = fmt.Sprintf("%.1f", 100*mean)
		if len(sample) > 1 {
			margin = sample.Margin()
			if cells[i].Detail = fmt.Sprintf("±%.1f", 100*margin); i > 0 {
				cells[i].Detail += "  " + pValue(sample.ChanceOfLead(baseline))
			}
		}
		cells[i].Interval = &Interval{mean - margin, mean, mean + margin}
		least, most, best = min(least, mean-margin), max(most, mean+margin), max(best, mean)
	}
	place := func(value float64) float64 { return float64(int(1000*(value-least)/max(most-least, 0.001))) / 10 }
	for i, cell := range cells {
		cells[i].Best = cell.Interval.Mean == best
		cells[i].Interval = &Interval{place(cell.Interval.Low), place(cell.Interval.Mean), place(cell.Interval.High)}
	}
	return cells
}

func pValue(p float64) string {
	if p < 0.001 {
		return "p<0.001"
	}
	return fmt.Sprintf("p=%.3f", p)
}
