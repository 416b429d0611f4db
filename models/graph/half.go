package graph

import (
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/compute/dtypes/float16"

	"kwanza/models/network"
)

// Half writes a checkpoint in float16 for a GPU, for texts of up to window tokens.
// A GPU wants large batches, so this graph takes rows that end in padding: tokens of -1.
func Half(checkpoint *network.Checkpoint, window int) ([]byte, error) {
	b := &builder{}
	present := b.cast(b.node("GreaterOrEqual", input, constant(b, []int32{0})), protos.TensorProto_INT32)
	lengths := b.nodeWith("", "ReduceSum", []string{present, vector[int64](b, 1)}, intAttribute("keepdims", 0))
	return build(b, half{b, checkpoint.Weights, lengths}, checkpoint, window)
}

type half struct {
	*builder
	weights network.Weights
	lengths string
}

func (half) element() protos.TensorProto_DataType { return protos.TensorProto_FLOAT16 }

func (h half) floats(data []float32, shape ...int) string {
	halves := make([]float16.Float16, len(data))
	for i, value := range data {
		halves[i] = float16.FromFloat32(value)
	}
	return constant(h.builder, halves, shape...)
}

func (h half) lookUp() string {
	table := h.weights[network.WordEmbeddings+".weight"]
	return h.node("Gather", h.floats(table.Data, table.Shape...), input)
}

func (h half) multiply(x, name string) string {
	weight := h.weights[name+".weight"].Transposed()
	return h.node("MatMul", x, h.floats(weight.Data, weight.Shape...))
}

// dense leaves its bias apart, for ONNX Runtime to fuse into the operator that follows.
func (h half) dense(x, name string) string {
	bias := h.weights[name+".bias"]
	return h.node("Add", h.multiply(x, name), h.floats(bias.Data, bias.Shape...))
}

func (h half) project(queries, context, name string) []string {
	bias := slices.Concat(h.weights[name+".query.bias"].Data, h.weights[name+".key.bias"].Data, h.weights[name+".value.bias"].Data)
	return []string{
		h.multiply(queries, name+".query"), h.multiply(context, name+".key"), h.multiply(context, name+".value"),
		h.floats(bias, len(bias)), h.lengths,
	}
}
