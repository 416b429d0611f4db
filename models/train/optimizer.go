package train

import (
	"math"
	"strings"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/model/initializer"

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

// rateFactor speeds up the weights that have furthest to go: the new head, and
// word embeddings, each of which only a few steps touch.
func rateFactor(name string) float64 {
	switch {
	case name == wordTable:
		return 20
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

// descend adds one AdamW update of the named weights to loss's graph.
func descend(scope *model.Scope, names []string, loss, rate node) {
	weights := make([]node, len(names))
	for i, name := range names {
		weights[i] = scope.GetVariable(name).NodeValue(loss)
	}
	gradients := graph.Gradient(loss, weights...)
	squares := graph.ZerosLike(loss)
	for _, gradient := range gradients {
		squares = graph.Add(squares, graph.ReduceAllSum(graph.Square(gradient)))
	}
	clip := graph.Reciprocal(graph.MaxScalar(graph.DivScalar(graph.Sqrt(squares), maxNorm), 1))

	for i, name := range names {
		weight, gradient := weights[i], graph.Mul(gradients[i], clip)
		average := func(suffix string, beta float64, value node) node {
			moment := scope.Store().VariableWithShape("/"+name+suffix, weight.Shape(), initializer.Zero)
			updated := graph.Add(graph.MulScalar(moment.NodeValue(loss), beta), graph.MulScalar(value, 1-beta))
			moment.SetNodeValue(updated)
			return updated
		}
		mean, square := average(".mean", beta1, gradient), average(".square", beta2, graph.Square(gradient))
		step := graph.Div(mean, graph.AddScalar(graph.Sqrt(square), epsilon))
		if weight.Rank() > 1 && name != wordTable { // rows of the table that are not held could not decay alike
			step = graph.Add(step, graph.MulScalar(weight, weightDecay))
		}
		scope.GetVariable(name).SetNodeValue(graph.Sub(weight, graph.Mul(step, graph.MulScalar(rate, rateFactor(name)))))
	}
}
