package graph

import (
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"

	"kwanza/models/network"
)

// Int8 writes a checkpoint with 8-bit weights and activations, for texts of up
// to window tokens. activations has an entry for each dense layer.
func Int8(checkpoint *network.Checkpoint, window int, activations map[string]*Activations) ([]byte, error) {
	b := &builder{}
	return build(b, quantized{b, checkpoint.Weights, activations}, checkpoint, window)
}

type quantized struct {
	*builder
	weights     network.Weights
	activations map[string]*Activations
}

func (q quantized) lookUp() string {
	table := q.weights[network.WordEmbeddings+".weight"]
	values, steps := make([]int8, 0, len(table.Data)), make([]float32, table.Shape[0])
	for row := range steps {
		steps[row] = rowStep(table.Row(row))
		for _, value := range table.Row(row) {
			values = append(values, round(value, steps[row]))
		}
	}
	rows := q.node("Gather", constant(q.builder, values, table.Shape...), input)
	floats := q.nodeWith("", "Cast", []string{rows}, intAttribute("to", int(protos.TensorProto_FLOAT)))
	return q.node("Mul", floats, q.node("Gather", constant(q.builder, steps, len(steps), 1), input))
}

// dense rounds x once for all the layers, at steps that are fixed here and never taken from a batch.
func (q quantized) dense(x string, names ...string) (outputs []string) {
	scales := q.activations[names[0]].scales()
	var inverses, shifts []float32
	for _, s := range scales {
		inverses, shifts = append(inverses, 1/s.step), append(shifts, s.shift)
	}
	one, zero := constant(q.builder, []float32{1}), constant(q.builder, []uint8{128})
	x = q.node("Add", q.node("Mul", x, vector(q.builder, inverses...)), vector(q.builder, shifts...))
	bytes := q.node("QuantizeLinear", x, one, zero)
	for _, name := range names {
		values, steps, bias := roundLayer(q.weights[name+".weight"], q.weights[name+".bias"].Data, scales)
		outputs = append(outputs, q.nodeWith(microsoft, "MatMulIntegerToFloat", []string{
			bytes, constant(q.builder, values, len(scales), len(steps)), one, vector(q.builder, steps...),
			zero, "", vector(q.builder, bias...),
		}))
	}
	return outputs
}

// roundLayer returns a layer's weights as [inputs, outputs], a step for each output,
// and a bias that undoes the inputs' shifts and what rounding costs on the mean input.
func roundLayer(weight network.Tensor, bias []float32, inputs []scale) (values []int8, steps, corrected []float32) {
	outputs := len(bias)
	values, steps, corrected = make([]int8, len(weight.Data)), make([]float32, outputs), slices.Clone(bias)
	scaled := make([]float32, len(inputs))
	for out := range outputs {
		for i, w := range weight.Row(out) {
			scaled[i] = w * inputs[i].step
		}
		steps[out] = weightStep(scaled)
		var lost float64
		for i, w := range scaled {
			value := round(w, steps[out])
			values[i*outputs+out] = value
			rounded := float32(value) * steps[out]
			lost += float64((w-rounded)*inputs[i].mean) - float64(rounded*inputs[i].shift)
		}
		corrected[out] += float32(lost)
	}
	return values, steps, corrected
}
