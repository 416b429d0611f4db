package eval

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// FitTemperature returns the divisor of logits under which the true classes are likeliest.
func FitTemperature(logits [][]float32, classes []int) float64 {
	// The loss has one minimum. The bounds keep a small, perfectly answered set from making the model certain.
	low, high := 0.5, 5.0
	for range 40 {
		a, b := low+(high-low)/3, high-(high-low)/3
		if LogLoss(logits, classes, a) < LogLoss(logits, classes, b) {
			high = b
		} else {
			low = a
		}
	}
	return math.Round(low*1e3) / 1e3
}

// LogLoss is the mean negative log-probability of the true classes.
func LogLoss(logits [][]float32, classes []int, temperature float64) float64 {
	var sum float64
	var scaled []float64
	for i, row := range logits {
		scaled = scaled[:0]
		for _, logit := range row {
			scaled = append(scaled, float64(logit)/temperature)
		}
		sum += floats.LogSumExp(scaled) - scaled[classes[i]]
	}
	return sum / float64(len(logits))
}
