package graph

import (
	"math"

	"github.com/gomlx/compute-onnx/support/protos"

	"kwanza/models/network"
)

// Range is what each channel of a dense layer's input spanned on sample texts.
type Range struct {
	Min, Max []float32
}

// Int8 writes a checkpoint with 8-bit weights and activations, for texts of up
// to window tokens. ranges has an entry for each dense layer.
func Int8(checkpoint *network.Checkpoint, window int, ranges map[string]Range) ([]byte, error) {
	b := &builder{}
	return build(b, quantized{b, checkpoint.Weights, ranges}, checkpoint, window)
}

type quantized struct {
	*builder
	weights network.Weights
	ranges  map[string]Range
}

func (q quantized) lookUp() string {
	table := q.weights[network.WordEmbeddings+".weight"]
	values, scales := make([]int8, len(table.Data)), make([]float32, table.Shape[0])
	for row := range scales {
		scales[row] = quantize(table.Row(row), values[row*table.Shape[1]:], 1)
	}
	rows := q.node("Gather", constant(q.builder, values, table.Shape...), input)
	floats := q.nodeWith("", "Cast", []string{rows}, intAttribute("to", int(protos.TensorProto_FLOAT)))
	return q.node("Mul", floats, q.node("Gather", constant(q.builder, scales, len(scales), 1), input))
}

func (q quantized) dense(x string, names ...string) (outputs []string) {
	span := q.ranges[names[0]]
	steps, inverse := make([]float32, len(span.Max)), make([]float32, len(span.Max))
	var widest float32
	for i := range steps {
		steps[i] = float32(math.Sqrt(float64(max(span.Max[i], -span.Min[i], 1e-3))))
		widest = max(widest, steps[i])
	}
	for i := range steps {
		steps[i] *= widest / 127
		inverse[i] = 1 / steps[i]
	}
	one, zero := constant(q.builder, []float32{1}), constant(q.builder, []uint8{128})
	bytes := q.node("QuantizeLinear", q.node("Mul", x, vector(q.builder, inverse...)), one, zero)
	for _, name := range names {
		weight := q.weights[name+".weight"]
		outs, ins := weight.Shape[0], weight.Shape[1]
		values, scales, row := make([]int8, outs*ins), make([]float32, outs), make([]float32, ins)
		for out := range outs {
			for i, w := range weight.Row(out) {
				row[i] = w * steps[i]
			}
			scales[out] = quantize(row, values[out:], outs)
		}
		outputs = append(outputs, q.nodeWith(microsoft, "MatMulIntegerToFloat", []string{
			bytes, constant(q.builder, values, ins, outs), one, vector(q.builder, scales...),
			zero, "", vector(q.builder, q.weights[name+".bias"].Data...),
		}))
	}
	return outputs
}

// quantize rounds values into every stride-th place of into, and returns the size of one step.
func quantize(values []float32, into []int8, stride int) float32 {
	largest := float32(1e-12)
	for _, v := range values {
		largest = max(largest, v, -v)
	}
	step := largest / 127
	for i, v := range values {
		into[i*stride] = int8(math.RoundToEven(float64(v / step)))
	}
	return step
}
