package eval

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScoresMatchACountByHand(t *testing.T) {
	scores := Score([]Outcome{{Want: "a", Got: "a"}, {Want: "a", Got: "a"}, {Want: "a", Got: "b"}, {Want: "a", Got: "c"}, {Want: "b", Got: "b"}})
	assert.Equal(t, []ClassScore{
		{Label: "a", Messages: 4, Precision: 1, Recall: 0.5, F1: 2.0 / 3},
		{Label: "b", Messages: 1, Precision: 0.5, Recall: 1, F1: 2.0 / 3},
	}, scores.Classes)
	assert.InDeltaSlice(t, []float64{0.6, 0.75, 2.0 / 3, 2.0 / 3},
		[]float64{scores.Accuracy, scores.BalancedAccuracy, scores.MacroF1, scores.WeightedF1}, 1e-9)
}

func TestWeightedF1CountsLabelsByTheirSize(t *testing.T) {
	scores := Score([]Outcome{{Want: "a", Got: "a"}, {Want: "a", Got: "a"}, {Want: "a", Got: "a"}, {Want: "b", Got: "c"}})
	assert.InDelta(t, 0.75, scores.WeightedF1, 1e-9)
	assert.InDelta(t, 0.5, scores.MacroF1, 1e-9)
}

func TestTemperatureMakesConfidenceEqualAccuracy(t *testing.T) {
	// The model is right three times in four, which a margin of ln 3 would express.
	logits := [][]float32{{3, 0}, {3, 0}, {3, 0}, {3, 0}}
	assert.InDelta(t, 3/math.Log(3), FitTemperature(logits, []int{0, 0, 0, 1}), 0.002)
}
