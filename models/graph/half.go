package graph

import (
	"errors"
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"

	"kwanza/models/network"
)

// Half writes a checkpoint in float16 for a GPU, for texts of up to window tokens.
// A GPU wants large batches, so this graph takes rows that end in padding: tokens of -1.
func Half(checkpoint *network.Checkpoint, window int) ([]byte, error) {
	if checkpoint.Config.IsT5() {
		return nil, errors.New("a T5 encoder's activations overflow fp16, so it runs on the CPU only")
	}
	b := &builder{}
	present := b.cast(b.node("GreaterOrEqual", input, constant(b, []int32{0})), protos.TensorProto_INT32)
	lengths := b.nodeWith("", "ReduceSum", []string{present, vector[int64](b, 1)}, intAttribute("keepdims", 0))
	return build(b, half{float{b, checkpoint.Weights, protos.TensorProto_FLOAT16}, lengths}, checkpoint, window)
}

type half struct {
	float
	lengths string
}

// project leaves the biases to the attention operator, which adds them as it transposes.
func (h half) project(queries, context, name string) []string {
	bias := slices.Concat(h.weights[name+".query.bias"].Data, h.weights[name+".key.bias"].Data, h.weights[name+".value.bias"].Data)
	return []string{
		h.multiply(queries, name+".query"), h.multiply(context, name+".key"), h.multiply(context, name+".value"),
		h.floats(bias, len(bias)), h.lengths,
	}
}
