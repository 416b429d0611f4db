package train

import (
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
	first, length := o.config.FirstPosition(), o.tokens.Shape().Dim(1)
	words := graph.Gather(o.weight(network.WordEmbeddings+".weight"), graph.ExpandAxes(o.tokens, -1))
	positions := graph.Slice(o.weight(network.PositionEmbeddings+".weight"), graph.AxisRange(first, first+length))
	segment := graph.Slice(o.weight(network.SegmentEmbeddings+".weight"), graph.AxisRange(0, 1))
	return graph.Add(words, graph.ExpandAxes(graph.Add(positions, segment), 0))
}

func (o ops) Dense(x node, name string) node {
	if o.watch != nil {
		o.watch(name, x)
	}
	return nn.Dense(x, o.weight(name+".weight"), o.weight(name+".bias"), compute.DenseLayoutOutputsInput)
}

func (o ops) Attention(queries, context node, name string) node {
	batch, asking, length := queries.Shape().Dim(0), queries.Shape().Dim(1), context.Shape().Dim(1)
	project := func(x node, part string) node {
		return graph.Reshape(o.Dense(x, name+part), batch, -1, o.config.Heads, o.config.Width/o.config.Heads)
	}
	padding := graph.MulScalar(graph.ConvertDType(graph.LogicalNot(o.mask), dtypes.Float32), -1e4)
	attended, _ := attention.Core(project(queries, ".query"), project(context, ".key"), project(context, ".value"),
		attention.LayoutBSHD, attention.CoreOptions{AttentionMask: graph.Reshape(padding, batch, 1, 1, length)})
	return graph.Reshape(attended, batch, asking, o.config.Width)
}

func (o ops) Norm(x node, name string) node {
	return nn.LayerNorm(x, []int{2}, o.config.Epsilon, o.weight(name+".weight"), o.weight(name+".bias"), nil)
}

func (o ops) Add(a, b node) node  { return graph.Add(a, b) }
func (o ops) Gelu(x node) node    { return activation.Apply(activation.TypeGelu, x) }
func (o ops) Tanh(x node) node    { return graph.Tanh(x) }
func (o ops) Dropout(x node) node { return layers.DropoutStatic(o.scope, x, dropoutRate) }
func (o ops) First(x node) node   { return graph.Slice(x, graph.AxisRange(), graph.AxisRange(0, 1)) }
