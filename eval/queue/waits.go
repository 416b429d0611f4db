package queue

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"kwanza/triage"
)

// Waits sums up the seconds from some messages' arrival until an agent took them up.
type Waits struct {
	Messages int     `json:"messages"`
	Mean     float64 `json:"mean"`
	Median   float64 `json:"median"`
	P90      float64 `json:"p90"`
	P99      float64 `json:"p99"`
	Longest  float64 `json:"longest"`
	// Percentiles runs from 0 to 100, for a chart, and is nil without messages.
	// Each is the shortest wait that so many percent did not exceed.
	Percentiles []float64 `json:"-"`
}

// summarize sorts waits.
func summarize(waits []float64) Waits {
	if len(waits) == 0 {
		return Waits{}
	}
	slices.Sort(waits)
	percentiles := make([]float64, 101)
	for percent := range percentiles {
		rank := (percent*len(waits) + 99) / 100
		percentiles[percent] = waits[max(rank-1, 0)]
	}
	return Waits{
		Messages: len(waits), Mean: stat.Mean(waits, nil), Percentiles: percentiles,
		Median: percentiles[50], P90: percentiles[90], P99: percentiles[99], Longest: percentiles[100],
	}
}

// waitsOf sums up the last run for some kinds of message.
func (t *trial) waitsOf(counts func(kind int32) bool) Waits {
	var waits []float64
	for i, m := range t.arrivals {
		if counts(m.kind) {
			waits = append(waits, t.waits[i])
		}
	}
	summary := summarize(waits)
	summary.Messages /= t.rounds
	return summary
}

// waitsBy groups the last run by an urgency for each kind of message.
func (t *trial) waitsBy(urgencies []triage.Urgency) map[triage.Urgency]Waits {
	groups := map[triage.Urgency]Waits{}
	for _, urgency := range triage.Urgencies {
		if waits := t.waitsOf(func(kind int32) bool { return urgencies[kind] == urgency }); waits.Messages > 0 {
			groups[urgency] = waits
		}
	}
	return groups
}
