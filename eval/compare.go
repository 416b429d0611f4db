package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Measures are a model's figures by name, each from 0 to 1.
type Measures map[string]float64

// The measures of Mwongela et al.'s table, whose weighted recall is the accuracy.
const (
	Precision        = "precision"
	Recall           = "recall"
	F1               = "F1"
	BalancedAccuracy = "balanced accuracy"
)

// The measures of Ding et al.'s.
const (
	Accuracy = "accuracy"
	MacroF1  = "macro F1"
)

// Measures returns the scores that a comparison shows.
func (s Scores) Measures() Measures {
	return Measures{Precision: s.WeightedPrecision, Recall: s.WeightedRecall, F1: s.WeightedF1, BalancedAccuracy: s.BalancedAccuracy}
}

// Trial is one model of a comparison.
type Trial struct {
	Entry   string `json:"entry"`
	Setting string `json:"setting"`
	Seed    int64  `json:"seed"`
	// Dev chooses among an entry's settings.
	Dev float64 `json:"dev"`
	// Test holds the measures of each view of the model.
	Test map[string]Measures `json:"test"`
}

// Standing is an entry's trials at the setting that did best on dev.
type Standing struct {
	Entry, Setting string
	Dev            float64
	Trials         []Trial
}

// Standings picks each entry's setting, and keeps the entries' order. It never looks at a test score.
func Standings(trials []Trial) (standings []Standing) {
	var all []Standing
	for _, trial := range trials {
		i := slices.IndexFunc(all, func(s Standing) bool { return s.Entry == trial.Entry && s.Setting == trial.Setting })
		if i < 0 {
			i, all = len(all), append(all, Standing{Entry: trial.Entry, Setting: trial.Setting})
		}
		all[i].Trials = append(all[i].Trials, trial)
		all[i].Dev += (trial.Dev - all[i].Dev) / float64(len(all[i].Trials))
	}
	for _, standing := range all {
		if i := slices.IndexFunc(standings, func(s Standing) bool { return s.Entry == standing.Entry }); i < 0 {
			standings = append(standings, standing)
		} else if standing.Dev > standings[i].Dev {
			standings[i] = standing
		}
	}
	return standings
}

// Sample returns one measure from each seed.
func (s Standing) Sample(view, measure string) (values Sample) {
	for _, trial := range s.Trials {
		values = append(values, trial.Test[view][measure])
	}
	return values
}

// Sample is a figure from each of several runs.
type Sample []float64

// Mean is the sample's.
func (s Sample) Mean() float64 { return stat.Mean(s, nil) }

// Error is the standard error of the mean.
func (s Sample) Error() float64 { return stat.StdErr(stat.StdDev(s, nil), float64(len(s))) }

// Margin is half of the mean's 95% confidence interval. It needs two values.
func (s Sample) Margin() float64 { return studentsT(float64(len(s)-1)).Quantile(0.975) * s.Error() }

// ChanceOfLead is the p-value of Welch's one-tailed t-test that s's mean is above other's. Each needs two values.
func (s Sample) ChanceOfLead(other Sample) float64 {
	a, b, lead := math.Pow(s.Error(), 2), math.Pow(other.Error(), 2), s.Mean()-other.Mean()
	switch {
	case a+b > 0:
		freedom := (a + b) * (a + b) / (a*a/float64(len(s)-1) + b*b/float64(len(other)-1))
		return studentsT(freedom).Survival(lead / math.Sqrt(a+b))
	case lead > 0:
		return 0
	}
	return 1
}

func studentsT(freedom float64) distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: freedom} }
