package train

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/nn"

	"kwanza/models/network"
)

type node = *graph.Node

const (
	// dropped of 256 values are left out in training: a tenth.
	dropped         = 26
	randomAlgorithm = compute.RNGPhilox
)

// ops implements [network.Ops] in GoMLX, over padded batches.
type ops struct {
	scope  *model.Scope
	config network.Config
	// tokens and mask are shaped [batch, tokens]. The mask is false on padding.
	tokens, mask node
	// watch, if set, sees the input of each dense layer.
	watch func(name string, x node)
}

func (o ops) weight(name string) node { return o.scope.GetVariable(name).NodeValue(o.tokens) }

func (o ops) Embed() node {
	words := graph.Gather(o.weight(wordTable), graph.ExpandAxes(o.tokens, -1))
	if o.config.IsT5() {
		return words
	}
	first, length := o.config.FirstPosition(), o.tokens.Shape().Dim(1)
	positions := graph.Slice(o.weight(network.PositionEmbeddings+".weight"), graph.AxisRange(first, first+length))
	segment := graph.Slice(o.weight(network.SegmentEmbeddings+".weight"), graph.AxisRange(0, 1))
	return graph.Add(words, graph.ExpandAxes(graph.Add(positions, segment), 0))
}

func (o ops) Dense(x node, name string) node {
	if o.watch != nil {
		o.watch(name, x)
	}
	var bias node
	if o.scope.GetVariable(name+".bias") != nil {
		bias = o.weight(name + ".bias")
	}
	return nn.Dense(x, o.weight(name+".weight"), bias, compute.DenseLayoutOutputsInput)
}

func (o ops) Attention(queries, context node, name string) node {
	batch, asking, length := queries.Shape().Dim(0), queries.Shape().Dim(1), context.Shape().Dim(1)
	project := func(x node, part string) node {
		return graph.Transpose(graph.Reshape(o.Dense(x, name+part), batch, -1, o.config.Heads, o.config.HeadSize()), 1, 2)
	}
	scores := graph.Einsum("bhqw,bhkw->bhqk", project(queries, ".query"), project(context, ".key"))
	if o.config.IsT5() {
		scores = graph.Add(scores, o.distances(asking, length))
	} else {
		scores = graph.MulScalar(scores, 1/math.Sqrt(float64(o.config.HeadSize())))
	}
	attended := graph.Einsum("bhqk,bhkw->bhqw", o.attend(scores), project(context, ".value"))
	return graph.Reshape(graph.Transpose(attended, 1, 2), batch, asking, -1)
}

// attend turns scores shaped [batch, any, any, tokens] into shares of the tokens that are not padding.
func (o ops) attend(scores node) node {
	padding := graph.MulScalar(graph.ConvertDType(graph.LogicalNot(o.mask), dtypes.Float32), -1e4)
	scores = graph.Add(scores, graph.Reshape(padding, o.mask.Shape().Dim(0), 1, 1, -1))
	// GoMLX's own softmax is slow on rows as short as a message.
	odds := graph.Exp(graph.Sub(scores, graph.StopGradient(graph.ReduceAndKeep(scores, graph.ReduceMax, -1))))
	return graph.Div(odds, graph.ReduceAndKeep(odds, graph.ReduceSum, -1))
}

// distances returns what T5 adds to its attention scores, shaped [1, heads, queries, keys].
func (o ops) distances(queries, keys int) node {
	buckets := graph.Reshape(graph.Const(o.tokens.Graph(), o.config.DistanceBuckets(queries, keys)), 1, queries, keys, 1)
	return graph.TransposeAllAxes(graph.Gather(o.weight(network.DistanceEmbeddings+".weight"), buckets), 0, 3, 1, 2)
}

func (o ops) Norm(x node, name string) node {
	if o.config.IsT5() {
		return nn.RMSNorm(x, o.weight(name+".weight"), []int{2}, o.config.Epsilon, 0, dtypes.Float32)
	}
	return nn.LayerNorm(x, []int{2}, o.config.Epsilon, o.weight(name+".weight"), o.weight(name+".bias"), nil)
}

func (o ops) Gelu(x node) node {
	if o.config.IsT5() {
		// Spelled out, because the gradient of GoMLX's own approximation is some percent off PyTorch's.
		inner := graph.MulScalar(graph.Mul(x, graph.AddScalar(graph.MulScalar(graph.Square(x), 0.044715), 1)), math.Sqrt(2/math.Pi))
		return graph.Mul(graph.MulScalar(x, 0.5), graph.AddScalar(graph.Tanh(inner), 1))
	}
	return activation.Apply(activation.TypeGelu, x)
}

// Dropout draws one random byte for each value, where GoMLX's own draws four.
func (o ops) Dropout(x node) node {
	g := x.Graph()
	if !o.scope.IsTraining(g) {
		return x
	}
	state := o.scope.Store().RNGStateVariable(g)
	next, bytes := graph.RNGBitGenerator(randomAlgorithm, state.NodeValue(g), shapes.Make(dtypes.Uint8, x.Shape().Dimensions...))
	state.SetNodeValue(next)
	kept := graph.GreaterOrEqual(bytes, graph.Scalar(g, dtypes.Uint8, dropped))
	return graph.Where(kept, graph.MulScalar(x, 256.0/(256-dropped)), graph.ScalarZero(g, x.DType()))
}

func (o ops) Add(a, b node) node { return graph.Add(a, b) }
func (o ops) Mul(a, b node) node { return graph.Mul(a, b) }
func (o ops) Tanh(x node) node   { return graph.Tanh(x) }
func (o ops) First(x node) node  { return graph.Slice(x, graph.AxisRange(), graph.AxisRange(0, 1)) }

// crossEntropy is the mean over rows, each of which wants each class by some amount.
func crossEntropy(wanted, logits node) node {
	return graph.Neg(graph.ReduceAllMean(graph.ReduceSum(graph.Mul(wanted, graph.LogSoftmax(logits)), -1)))
}
