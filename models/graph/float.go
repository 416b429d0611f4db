package graph

import (
	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/compute/dtypes/float16"

	"kwanza/models/network"
)

// Float writes a checkpoint in float32, for texts of up to window tokens. It is
// the yardstick for what int8 costs in accuracy.
func Float(checkpoint *network.Checkpoint, window int) ([]byte, error) {
	b := &builder{}
	return build(b, float{b, checkpoint.Weights, protos.TensorProto_FLOAT}, checkpoint, window)
}

type float struct {
	*builder
	weights network.Weights
	// kind is FLOAT or FLOAT16.
	kind protos.TensorProto_DataType
}

func (f float) element() protos.TensorProto_DataType { return f.kind }

func (f float) floats(data []float32, shape ...int) string {
	if f.kind == protos.TensorProto_FLOAT {
		return constant(f.builder, data, shape...)
	}
	halves := make([]float16.Float16, len(data))
	for i, value := range data {
		halves[i] = float16.FromFloat32(value)
	}
	return constant(f.builder, halves, shape...)
}

func (f float) lookUp() string {
	table := f.weights[network.WordEmbeddings+".weight"]
	return f.node("Gather", f.floats(table.Data, table.Shape...), input)
}

func (f float) multiply(x, name string) string {
	weight := f.weights[name+".weight"].Transposed()
	return f.node("MatMul", x, f.floats(weight.Data, weight.Shape...))
}

// dense leaves its bias apart, for ONNX Runtime to fuse into the operator that follows.
func (f float) dense(x, name string) string {
	bias := f.weights.Bias(name)
	return f.node("Add", f.multiply(x, name), f.floats(bias, len(bias)))
}

func (f float) project(queries, context, name string) []string {
	return []string{f.dense(queries, name+".query"), f.dense(context, name+".key"), f.dense(context, name+".value")}
}
