package graph

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestNoPairOfProductsOverflowsSixteenBits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights := rapid.SliceOfN(rapid.Float32Range(-9, 9), 1, 20).Draw(t, "weights")
		step := weightStep(weights)
		for pair := range slices.Chunk(weights, 2) {
			sum := 0
			for _, weight := range pair {
				assert.InDelta(t, weight, float32(round(weight, step))*step, 0.501*float64(step))
				sum += int(round(weight, step)) * math.MaxUint8
			}
			assert.LessOrEqual(t, max(sum, -sum), math.MaxInt16)
		}
	})
}

func TestEveryObservedActivationFitsInt8(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tokens := rapid.SliceOfN(rapid.SliceOfN(rapid.Float32Range(-500, 500), 4, 4), 1, 5).Draw(t, "tokens")
		var seen Activations
		for _, token := range tokens {
			seen.Observe(token)
		}
		for channel, s := range seen.scales() {
			for _, token := range tokens {
				assert.InDelta(t, 0, token[channel]/s.step+s.shift, math.MaxInt8+0.6)
			}
		}
	})
}
