// Package graph writes a network as ONNX, tuned for ONNX Runtime.
//
// A graph takes "tokens", int32 [batch, tokens], and gives "logits". Those for a
// CPU have no padding mask: the texts of a batch must be equally long, which wastes no
// work and keeps each text's answer independent of the others.
package graph

import (
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"

	"kwanza/models/network"
)

const (
	input  = "tokens"
	output = "logits"
	// mostPadding is how far a padded row may reach past the window.
	mostPadding = 4
)

// precision is how a graph holds and multiplies its large matrices.
type precision interface {
	// lookUp returns the input tokens' rows of the word embeddings.
	lookUp() string
	// floats adds a constant of type element, which is what passes between operators.
	floats(data []float32, shape ...int) string
	element() protos.TensorProto_DataType
	dense(x, name string) string
	// project returns the inputs of a layer's MultiHeadAttention.
	project(queries, context, name string) []string
}

// ops implements [network.Ops].
type ops struct {
	*builder
	precision
	config  network.Config
	weights network.Weights
	window  int
}

func build(b *builder, p precision, checkpoint *network.Checkpoint, window int) ([]byte, error) {
	o := ops{b, p, checkpoint.Config, checkpoint.Weights, window}
	return b.finish(network.Intents[string](o, checkpoint.Config))
}

func (o ops) Embed() string {
	segment := o.weights[network.SegmentEmbeddings+".weight"].Row(0)
	var table []float32
	for position := range o.window {
		row := slices.Clone(o.weights[network.PositionEmbeddings+".weight"].Row(o.config.FirstPosition() + position))
		for i := range row {
			row[i] += segment[i]
		}
		table = append(table, row...)
	}
	table = append(table, make([]float32, mostPadding*o.config.Width)...)
	length := o.nodeWith("", "Shape", []string{input}, intAttribute("start", 1))
	positions := o.node("Slice", o.floats(table, len(table)/o.config.Width, o.config.Width), vector[int64](o.builder, 0), length)
	sum := o.Add(o.lookUp(), positions)
	// ONNX Runtime cannot infer this shape, and without it neither fuses later operators nor reuses their buffers.
	o.graph.ValueInfo = append(o.graph.ValueInfo, valueInfo(sum, o.element(), "batch", "tokens", o.config.Width))
	return sum
}

func (o ops) Dense(x, name string) string { return o.dense(x, name) }

func (o ops) Attention(queries, context, name string) string {
	return o.nodeWith(microsoft, "MultiHeadAttention", o.project(queries, context, name), intAttribute("num_heads", o.config.Heads))
}

func (o ops) Norm(x, name string) string {
	scale, shift := o.floats(o.weights[name+".weight"].Data, o.config.Width), o.floats(o.weights[name+".bias"].Data, o.config.Width)
	return o.nodeWith("", "LayerNormalization", []string{x, scale, shift}, floatAttribute("epsilon", o.config.Epsilon))
}

func (o ops) Add(a, b string) string  { return o.node("Add", a, b) }
func (o ops) Gelu(x string) string    { return o.node("Gelu", x) }
func (o ops) Tanh(x string) string    { return o.node("Tanh", x) }
func (o ops) Dropout(x string) string { return x }

func (o ops) First(x string) string {
	return o.nodeWith("", "Gather", []string{x, vector[int64](o.builder, 0)}, intAttribute("axis", 1))
}
