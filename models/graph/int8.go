package graph

import (
	"slices"
	"strings"

	"github.com/gomlx/compute-onnx/support/protos"

	"kwanza/models/network"
)

// Int8 writes a checkpoint with 8-bit weights and activations, for texts of up
// to window tokens. activations has an entry for each dense layer.
func Int8(checkpoint *network.Checkpoint, window int, activations map[string]*Activations) ([]byte, error) {
	b := &builder{}
	return build(b, quantized{b, checkpoint.Weights, activations, map[string]bool{}}, checkpoint, window)
}

type quantized struct {
	*builder
	weights     network.Weights
	activations map[string]*Activations
	// prescaled are the layers whose input needs only rounding.
	prescaled map[string]bool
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
	floats := q.cast(rows, protos.TensorProto_FLOAT)
	return q.node("Mul", floats, q.node("Gather", constant(q.builder, steps, len(steps), 1), input))
}

func (quantized) element() protos.TensorProto_DataType { return protos.TensorProto_FLOAT }

func (q quantized) floats(data []float32, shape ...int) string {
	return constant(q.builder, data, shape...)
}

func (q quantized) dense(x, name string) string { return q.multiply(q.round(x, name), name, nil) }

// project rounds its input once for all three layers. Attention only averages
// values, so these come out already scaled and shifted for the layer after it.
func (q quantized) project(queries, context, name string) []string {
	shared := q.round(context, name+".key")
	asking := shared
	if queries != context {
		asking = q.round(queries, name+".query")
	}
	next := strings.TrimSuffix(name, "self") + "output.dense"
	q.prescaled[next] = true
	return []string{
		q.multiply(asking, name+".query", nil), q.multiply(shared, name+".key", nil),
		q.multiply(shared, name+".value", q.activations[next].scales()),
	}
}

// rounded is a layer's input as bytes.
type rounded struct {
	bytes, zero string
	scales      []scale
}

// round uses steps that are fixed here, and never taken from a batch.
func (q quantized) round(x, name string) rounded {
	r := rounded{zero: constant(q.builder, []uint8{128}), scales: q.activations[name].scales()}
	var inverses, shifts []float32
	for _, s := range r.scales {
		inverses, shifts = append(inverses, 1/s.step), append(shifts, s.shift)
	}
	point := r.zero
	switch {
	case q.prescaled[name]:
	case slices.Min(shifts) == slices.Max(shifts): // a shared shift fits in the zero point, and saves a pass
		x, point = q.node("Mul", x, vector(q.builder, inverses...)), constant(q.builder, []uint8{uint8(128 + shifts[0])})
	default:
		x = q.node("Add", q.node("Mul", x, vector(q.builder, inverses...)), vector(q.builder, shifts...))
	}
	r.bytes = q.node("QuantizeLinear", x, constant(q.builder, []float32{1}), point)
	return r
}

// multiply applies a layer. If into is given, the outputs are mapped by those scales.
func (q quantized) multiply(x rounded, name string, into []scale) string {
	values, steps, bias := roundLayer(q.weights[name+".weight"], q.weights.Bias(name), x.scales)
	for i, s := range into {
		steps[i], bias[i] = steps[i]/s.step, bias[i]/s.step+s.shift
	}
	return q.nodeWith(microsoft, "MatMulIntegerToFloat", []string{
		x.bytes, constant(q.builder, values, len(x.scales), len(steps)), constant(q.builder, []float32{1}), vector(q.builder, steps...),
		x.zero, "", vector(q.builder, bias...),
	})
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
