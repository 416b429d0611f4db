package graph

import (
	"github.com/gomlx/compute-onnx/support/protos"

	"kwanza/models/network"
)

// Float writes a checkpoint in float32, for texts of up to window tokens. It is
// the yardstick for what int8 costs in accuracy.
func Float(checkpoint *network.Checkpoint, window int) ([]byte, error) {
	b := &builder{}
	return build(b, float{b, checkpoint.Weights}, checkpoint, window)
}

type float struct {
	*builder
	weights network.Weights
}

func (float) element() protos.TensorProto_DataType { return protos.TensorProto_FLOAT }

func (f float) floats(data []float32, shape ...int) string {
	return constant(f.builder, data, shape...)
}

func (f float) lookUp() string {
	table := f.weights[network.WordEmbeddings+".weight"]
	return f.node("Gather", f.floats(table.Data, table.Shape...), input)
}

func (f float) dense(x, name string) string {
	weight, bias := f.weights[name+".weight"].Transposed(), f.weights[name+".bias"]
	return f.node("Add", f.node("MatMul", x, f.floats(weight.Data, weight.Shape...)), f.floats(bias.Data, bias.Shape...))
}

func (f float) project(queries, context, name string) []string {
	return []string{f.dense(queries, name+".query"), f.dense(context, name+".key"), f.dense(context, name+".value")}
}
