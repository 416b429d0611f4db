package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"kwanza/eval/queue"
	"kwanza/eval/replay"
	"kwanza/triage"
)

func waitTables(study *queue.Study) []Table {
	arrivals := "the real arrival times"
	if study.Simulated {
		arrivals = count(study.Arrivals) + " arrivals drawn at random from these"
	} else if study.Rounds > 1 {
		arrivals += ", " + count(study.Rounds) + " times over"
	}
	about := fmt.Sprintf("Simulated on %s, with agents %s and handling times of %s: a load of %s.", arrivals, study.Staffing, study.Handling, wholePercent(study.Load))
	if study.Load >= 1 {
		about += " More work comes than the agents can do, so waits grow with the length of the range."
	}
	byTruth := waitTable("How long would people wait, by their true urgency?", study, func(o queue.Order) map[triage.Urgency]queue.Waits { return o.ByTruth })
	byGiven := waitTable("How long would people wait, by the urgency given?", study, func(o queue.Order) map[triage.Urgency]queue.Waits { return o.ByGiven })
	if len(byTruth.Rows) == 0 {
		byGiven.About = about + " Without labels, missed emergencies cannot be seen."
		return []Table{byGiven, staffTable(study)}
	}
	for _, order := range study.Orders[1:] {
		byTruth.addWaits("missed emergency", order.Name, order.Missed)
	}
	byTruth.About, byGiven.Charts = about+" A missed emergency counts at the wait that it really gets.", nil
	return []Table{byTruth, staffTable(study), byGiven}
}

func waitTable(title string, study *queue.Study, groups func(queue.Order) map[triage.Urgency]queue.Waits) Table {
	table := Table{Title: title, Headings: []string{"", "order", "messages", "median", "mean", "90% within", "99% within"}}
	for _, urgency := range triage.Urgencies {
		before := len(table.Rows)
		for _, order := range study.Orders {
			table.addWaits(urgency.String(), order.Name, groups(order)[urgency])
		}
		if len(table.Rows) > before && len(table.Charts) < 2 {
			table.Charts = append(table.Charts, waitChart(study, urgency, groups))
		}
	}
	return table
}

func (t *Table) addWaits(group, order string, w queue.Waits) {
	if w.Messages > 0 {
		t.Rows = append(t.Rows, cells(group, order, count(w.Messages), wait(w.Median), wait(w.Mean), wait(w.P90), wait(w.P99)))
	}
}

func waitChart(study *queue.Study, urgency triage.Urgency, groups func(queue.Order) map[triage.Urgency]queue.Waits) Chart {
	chart := Chart{
		Title: fmt.Sprintf("Minutes that %s messages wait", urgency), Shape: Bars, Categories: []string{"median", "mean", "90% within"},
		Format: func(minutes float64) string { return humanize.FtoaWithDigits(math.Round(10*minutes)/10, 1) },
	}
	for i, order := range study.Orders {
		w := groups(order)[urgency]
		series := Series{Name: shorten(order.Name, longestName), Values: []float64{w.Median / 60, w.Mean / 60, w.P90 / 60}}
		if i == 0 {
			series.Color = Grey
		} else if order.Name == replay.AsDecided {
			series.Color = darkGrey
		}
		if w.Messages > 0 {
			chart.Series = append(chart.Series, series)
		}
	}
	return chart
}

func staffTable(study *queue.Study) Table {
	table := Table{Title: "How many agents would it take?", Headings: slices.Concat([]string{"order"}, study.Targets, []string{"fewest agents", "their load"})}
	if table.About = "Each target's column is the share that is taken up in time now, by true urgency."; !study.TargetsByTruth {
		table.About = "Each target's column is the share that is taken up in time now, by the urgency given."
	}
	for i := 0; i < len(study.Orders) && len(study.Targets) > 0; i++ {
		order := study.Orders[i]
		row, fewest := cells(order.Name), Cell{Text: "no number is enough", Hint: "some hours have no agent"}
		for _, met := range order.Met {
			row = append(row, Cell{Text: percent(met)})
		}
		if order.Fewest > 0 {
			if fewest = (Cell{Text: count(order.Fewest)}); order.FewestStaffing != fewest.Text {
				fewest.Detail = "at the busiest hour: " + order.FewestStaffing
			}
		}
		load := Cell{Text: wholePercent(order.FewestLoad)}
		if load.Grave = order.FewestLoad >= 1; load.Grave {
			load.Detail = "other messages pile up; add a target for all"
		}
		table.Rows = append(table.Rows, append(row, fewest, load))
	}
	return table
}
