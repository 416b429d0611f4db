// Package eval measures and calibrates models.
package eval

import (
	"maps"
	"slices"
)

// Outcome is a message's true label and the one that it was given.
type Outcome struct {
	Want, Got string
}

// Scores sums up a set of outcomes. Averages run over the labels that are true of some message.
type Scores struct {
	Messages int     `json:"messages"`
	Accuracy float64 `json:"accuracy"`
	// The weighted scores count each label by its number of messages, and MacroF1 counts all alike.
	WeightedPrecision float64 `json:"weighted_precision"`
	WeightedRecall    float64 `json:"weighted_recall"`
	WeightedF1        float64 `json:"weighted_f1"`
	MacroF1           float64 `json:"macro_f1"`
	// BalancedAccuracy is the mean of the labels' recalls.
	BalancedAccuracy float64      `json:"balanced_accuracy"`
	Classes          []ClassScore `json:"classes"`
}

// ClassScore is how one label fared.
type ClassScore struct {
	Label     string  `json:"label"`
	Messages  int     `json:"messages"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
}

// Score measures outcomes.
func Score(outcomes []Outcome) Scores {
	wanted, given, right := map[string]int{}, map[string]int{}, map[string]int{}
	correct := 0
	for _, o := range outcomes {
		wanted[o.Want]++
		given[o.Got]++
		if o.Want == o.Got {
			right[o.Want]++
			correct++
		}
	}
	s := Scores{Messages: len(outcomes), Accuracy: share(correct, len(outcomes))}
	for _, label := range slices.Sorted(maps.Keys(wanted)) {
		class := ClassScore{
			Label: label, Messages: wanted[label],
			Precision: share(right[label], given[label]),
			Recall:    share(right[label], wanted[label]),
			F1:        share(2*right[label], wanted[label]+given[label]),
		}
		s.Classes = append(s.Classes, class)
		weight := share(class.Messages, len(outcomes))
		s.WeightedPrecision += class.Precision * weight
		s.WeightedRecall += class.Recall * weight
		s.WeightedF1 += class.F1 * weight
		s.MacroF1 += class.F1 / float64(len(wanted))
		s.BalancedAccuracy += class.Recall / float64(len(wanted))
	}
	return s
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
