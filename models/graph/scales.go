package graph

import (
	"math"
	"slices"
)

// Activations sums up what a dense layer was given on sample texts.
type Activations struct {
	tokens   float32
	channels []channel
}

type channel struct{ least, most, sum float32 }

// span is never so narrow that a few samples, or the rounding of earlier layers, would overrun it.
func (c channel) span() float64 { return max(float64(c.most-c.least), 0.25) }

// Observe adds one token's input.
func (a *Activations) Observe(input []float32) {
	if a.tokens++; a.tokens == 1 {
		a.channels = slices.Repeat([]channel{{least: math.MaxFloat32, most: -math.MaxFloat32}}, len(input))
	}
	for i, x := range input {
		c := &a.channels[i]
		c.least, c.most, c.sum = min(c.least, x), max(c.most, x), c.sum+x
	}
}

// scale maps one channel to int8, as x/step + shift.
type scale struct {
	step, shift float32
	// mean is the channel's usual value, in steps.
	mean float32
}

// scales centres each channel and gives it a step.
//
// A few channels are a hundred times wider than the rest, which one shared step
// would round away. But each channel's step is multiplied into its weights, so steps
// that differ fully would round those away. This splits the difference, as SmoothQuant does.
func (a *Activations) scales() []scale {
	const ownShare, levels = 0.8, 2 * math.MaxInt8
	var widest float64
	for _, c := range a.channels {
		widest = max(widest, c.span())
	}
	scales := make([]scale, len(a.channels))
	for i, c := range a.channels {
		step := float32(widest * math.Pow(c.span()/widest, ownShare) / levels)
		// A whole shift keeps zero exact, and most of GELU's outputs lie near it.
		scales[i] = scale{step, float32(math.Round(float64(-(c.least + c.most) / 2 / step))), c.sum / a.tokens / step}
	}
	if !slices.ContainsFunc(a.channels, func(c channel) bool { return c.least < geluFloor || c.least > 0 }) {
		return a.shareShift(scales)
	}
	return scales
}

// geluFloor is the least that GELU gives.
const geluFloor = -0.17

// shareShift gives GELU's outputs one shift, which leaves a few levels for below zero.
// They are most of a network's activations, and so are spared a pass.
func (a *Activations) shareShift(scales []scale) []scale {
	const below, above = 24, math.MaxUint8 - 24
	for i, c := range a.channels {
		step := max(scales[i].step, c.most/above, -geluFloor/below)
		scales[i] = scale{step, below - 128, c.sum / a.tokens / step}
	}
	return scales
}

// rowStep is the smallest step at which values fit int8.
func rowStep(values []float32) float32 {
	return max(slices.Max(values), -slices.Min(values), 1e-12) / math.MaxInt8
}

// weightStep also makes each pair of neighbours fit. Without VNNI, x86 adds a pair's two
// products in 16 bits, which would overflow; so this makes the fastest kernel an exact one.
func weightStep(weights []float32) float32 {
	step := rowStep(weights)
	for i := 1; i < len(weights); i += 2 {
		sum := weights[i-1] + weights[i]
		step = max(step, max(sum, -sum)/math.MaxInt8)
	}
	return step
}

func round(value, step float32) int8 { return int8(math.RoundToEven(float64(value / step))) }
