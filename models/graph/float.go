package graph

import "kwanza/models/network"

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

func (f float) lookUp() string {
	table := f.weights[network.WordEmbeddings+".weight"]
	return f.node("Gather", constant(f.builder, table.Data, table.Shape...), input)
}

func (f float) dense(x string, names ...string) (outputs []string) {
	for _, name := range names {
		weight := f.weights[name+".weight"]
		transposed := f.node("Transpose", constant(f.builder, weight.Data, weight.Shape...))
		outputs = append(outputs, f.node("Add", f.node("MatMul", x, transposed), vector(f.builder, f.weights[name+".bias"].Data...)))
	}
	return outputs
}
