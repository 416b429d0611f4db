package graph

import (
	"math"
	"slices"

	"kwanza/models/network"
)

var K = struct {
	Alpha, Headroom, GeluHeadroom float64
	Shift, Bias, Pairs            bool
	Only                          string
	Log                           bool
	Row                           string
}{Alpha: -1, Headroom: 1.1, GeluHeadroom: 1.1, Shift: true, Bias: true, Pairs: true}

// Activations sums up what a dense layer was given on sample texts.
type Activations struct {
	tokens   float64
	channels []channel
}

type channel struct {
	least, most, sum, squares float64
}

// Observe adds one token's input.
func (a *Activations) Observe(input []float32) {
	if a.channels == nil {
		a.channels = slices.Repeat([]channel{{least: math.Inf(1), most: math.Inf(-1)}}, len(input))
	}
	a.tokens++
	for i, value := range input {
		c, x := &a.channels[i], float64(value)
		c.least, c.most, c.sum, c.squares = min(c.least, x), max(c.most, x), c.sum+x, c.squares+x*x
	}
}

func (a *Activations) mean(i int) float64 { return a.channels[i].sum / a.tokens }

func (a *Activations) variance(i int) float64 {
	return a.channels[i].squares/a.tokens - a.mean(i)*a.mean(i)
}

func (a *Activations) steps(weights []network.Tensor, headroom float64) (best []float32, bestAlpha float64) {
	spans := make([]float64, len(a.channels))
	for i, c := range a.channels {
		spans[i] = max(c.most-c.least, 8*math.Sqrt(max(a.variance(i), 0)), 1e-2)
		if !K.Shift {
			spans[i] = 2 * max(c.most, -c.least, 1e-2)
		}
	}
	widest, least := slices.Max(spans), math.Inf(1)
	alphas := []float64{0.3, 0.4, 0.5, 0.6, 0.7, 0.8}
	if K.Alpha >= 0 {
		alphas = []float64{K.Alpha}
	}
	for _, alpha := range alphas {
		steps := make([]float32, len(spans))
		for i, span := range spans {
			steps[i] = float32(headroom * widest * math.Pow(span/widest, alpha) / 255)
		}
		if noise := a.noise(steps, weights); noise < least {
			best, least, bestAlpha = steps, noise, alpha
		}
	}
	return best, bestAlpha
}

func (a *Activations) noise(steps []float32, weights []network.Tensor) (total float64) {
	var energy float64
	for i, step := range steps {
		energy += a.variance(i) / float64(step*step)
	}
	for _, weight := range weights {
		for out := range weight.Shape[0] {
			var squares, largest float32
			for i, w := range weight.Row(out) {
				w *= steps[i]
				if w*w > largest {
					largest = w * w
				}
				squares += w * w
			}
			total += float64(squares) + float64(largest)/(127*127)*energy
		}
	}
	return total
}
