package train

import (
	"cmp"
	"math"
	"strings"

	"github.com/gomlx/gomlx/core/tensors"
	"golang.org/x/sync/errgroup"

	"kwanza/models/network"
)

// AdamW. GoMLX's own has one rate for all weights and no clipping by norm.
const (
	beta1, beta2 = 0.9, 0.99
	epsilon      = 1e-6
	weightDecay  = 0.01
	maxNorm      = 1.0
	// warmUp is the share of steps over which the rate rises, before it falls to nothing.
	warmUp = 0.08
)

// usualRate falls as encoders grow: 1.5e-4 for MiniLM, 5e-5 for a base size, 2.5e-5 for a large one.
func usualRate(config network.Config) float64 {
	return min(1.5e-4*math.Pow(384/float64(config.Width), 1.5)*math.Sqrt(12/float64(config.Layers)), 2e-3)
}

// rateFactor speeds up the new head, and word embeddings by their size. That differs
// tenfold between encoders, and steps that suit large ones wipe out what small ones know.
func rateFactor(name string, weight []float32) float32 {
	switch {
	case name == wordTable:
		return float32(100 * math.Sqrt(sumOfSquares(weight)/float64(len(weight))))
	case strings.HasPrefix(name, network.Classifier):
		return 10
	}
	return 1
}

// stepRate is the rate for one step, counted from 1, with Adam's correction for its moments' start at zero.
func stepRate(peak float64, step, steps int) float32 {
	done := float64(step) / float64(steps+1)
	rate := peak * min(done/warmUp, (1-done)/(1-warmUp))
	return float32(rate * math.Sqrt(1-math.Pow(beta2, float64(step))) / (1 - math.Pow(beta1, float64(step))))
}

// moments are AdamW's running means of one weight's gradient and of its square, with that weight's settings.
type moments struct {
	mean, square      []float32
	rateFactor, decay float32
}

// optimizer updates a session's weights in place, in one pass over each. As
// graph operations the same sums take fifteen passes.
type optimizer struct {
	session *session
	moments []moments
}

func newOptimizer(s *session, checkpoint *network.Checkpoint) *optimizer {
	o := &optimizer{session: s}
	for i, name := range s.names {
		size := s.weights[i].Size()
		m := moments{mean: make([]float32, size), square: make([]float32, size), rateFactor: rateFactor(name, checkpoint.Weights[name].Data)}
		if s.weights[i].Rank() > 1 && name != wordTable { // rows of the table that are not held could not decay alike
			m.decay = weightDecay
		}
		o.moments = append(o.moments, m)
	}
	return o
}

// descend takes one step, given a gradient for each of the session's weights.
func (o *optimizer) descend(gradients []*tensors.Tensor, rate float32) error {
	squares := make([]float64, len(gradients))
	err := eachGradient(gradients, func(i int, gradient []float32) error {
		squares[i] = sumOfSquares(gradient)
		return nil
	})
	if err != nil {
		return err
	}
	var total float64
	for _, square := range squares {
		total += square
	}
	clip := float32(1 / max(math.Sqrt(total)/maxNorm, 1))
	return eachGradient(gradients, func(i int, gradient []float32) error {
		return tensors.MutableFlatData(o.session.weights[i], func(weight []float32) { o.moments[i].update(weight, gradient, clip, rate) })
	})
}

func (m moments) update(weights, gradients []float32, clip, rate float32) {
	rate *= m.rateFactor
	gradients, means, squares := gradients[:len(weights)], m.mean[:len(weights)], m.square[:len(weights)]
	for i, weight := range weights {
		// The nudge keeps a mean that is dying away from the denormal numbers, which are slow.
		gradient := gradients[i]*clip + 1e-15
		mean := beta1*means[i] + (1-beta1)*gradient
		square := beta2*squares[i] + (1-beta2)*gradient*gradient
		means[i], squares[i] = mean, square
		weights[i] = weight - rate*(mean/(float32(math.Sqrt(float64(square)))+epsilon)+m.decay*weight)
	}
}

func sumOfSquares(values []float32) (sum float64) {
	for _, value := range values {
		sum += float64(value * value)
	}
	return sum
}

func eachGradient(gradients []*tensors.Tensor, visit func(i int, gradient []float32) error) error {
	var group errgroup.Group
	for i, gradient := range gradients {
		group.Go(func() (err error) {
			readErr := tensors.ConstFlatData(gradient, func(values []float32) { err = visit(i, values) })
			return cmp.Or(readErr, err)
		})
	}
	return group.Wait()
}
