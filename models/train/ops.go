package train

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/layers/attention"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/nn"

	"kwanza/models/network"
)

type node = *graph.Node

const dropoutRate = 0.1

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
		return graph.Reshape(o.Dense(x, name+part), batch, -1, o.config.Heads, o.config.HeadSize())
	}
	padding := graph.MulScalar(graph.ConvertDType(graph.LogicalNot(o.mask), dtypes.Float32), -1e4)
	options := attention.CoreOptions{AttentionMask: graph.Reshape(padding, batch, 1, 1, length)}
	if o.config.IsT5() {
		// The fused kernel has no gradient for what is added to its scores.
		options = attention.CoreOptions{AttentionMask: graph.Add(options.AttentionMask, o.distances(asking, length)), Scale: 1, DisableFusion: true}
	}
	attended, _ := attention.Core(project(queries, ".query"), project(context, ".key"), project(context, ".value"), attention.LayoutBSHD, options)
	return graph.Reshape(attended, batch, asking, -1)
}

// distances returns what T5 adds to its attention scores, shaped [1, queries, heads, keys].
func (o ops) distances(queries, keys int) node {
	buckets := graph.Reshape(graph.Const(o.tokens.Graph(), o.config.DistanceBuckets(queries, keys)), 1, queries, keys, 1)
	return graph.Transpose(graph.Gather(o.weight(network.DistanceEmbeddings+".weight"), buckets), 2, 3)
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

func (o ops) Add(a, b node) node  { return graph.Add(a, b) }
func (o ops) Mul(a, b node) node  { return graph.Mul(a, b) }
func (o ops) Tanh(x node) node    { return graph.Tanh(x) }
func (o ops) Dropout(x node) node { return layers.DropoutStatic(o.scope, x, dropoutRate) }
func (o ops) First(x node) node   { return graph.Slice(x, graph.AxisRange(), graph.AxisRange(0, 1)) }
