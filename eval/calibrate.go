package eval

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Reader is one reader's scores on some messages.
type Reader struct {
	Scores [][]float32
	// Least and Most bound its weight. They keep a small, perfectly answered set from making the model certain.
	Least, Most float64
}

// FitWeights returns a factor for each reader's scores, under whose sum the true classes are likeliest.
func FitWeights(classes []int, readers ...Reader) []float64 {
	weights := make([]float64, len(readers))
	// The loss is smooth and convex, so the best of each weight in turn leads to the best of all.
	const mostSweeps = 20
	for sweep, moved := 0, true; moved && sweep < mostSweeps; sweep++ {
		moved = false
		for r, reader := range readers {
			before := weights[r]
			weights[r] = goldenSection(func(weight float64) float64 {
				weights[r] = weight
				return LogLoss(classes, weights, readers...)
			}, reader.Least, reader.Most)
			moved = moved || len(readers) > 1 && math.Abs(weights[r]-before) > 0.01
		}
	}
	return weights
}

// goldenSection finds the minimum of a convex function, to three decimals.
func goldenSection(f func(float64) float64, low, high float64) float64 {
	a, b := high-(high-low)/math.Phi, low+(high-low)/math.Phi
	for atA, atB := f(a), f(b); high-low > 0.002; {
		if atA < atB {
			high, b, atB = b, a, atA
			a = high - (high-low)/math.Phi
			atA = f(a)
		} else {
			low, a, atA = a, b, atB
			b = low + (high-low)/math.Phi
			atB = f(b)
		}
	}
	return math.Round(low*1e3) / 1e3
}

// LogLoss is the mean negative log-probability of the true classes, under the readers' weighted sum.
func LogLoss(classes []int, weights []float64, readers ...Reader) float64 {
	var loss float64
	sum := make([]float64, len(readers[0].Scores[0]))
	for i, class := range classes {
		clear(sum)
		for r, reader := range readers {
			for c := range sum {
				sum[c] += weights[r] * float64(reader.Scores[i][c])
			}
		}
		loss += floats.LogSumExp(sum) - sum[class]
	}
	return loss / float64(len(classes))
}
