package graph

import (
	"fmt"
	"math"
	"regexp"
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
	values, scales := make([]int8, len(table.Data)), make([]float32, table.Shape[0])
	for row := range scales {
		scales[row] = quantize(table.Row(row), values[row*table.Shape[1]:], 1)
	}
	rows := q.node("Gather", constant(q.builder, values, table.Shape...), input)
	floats := q.nodeWith("", "Cast", []string{rows}, intAttribute("to", int(protos.TensorProto_FLOAT)))
	return q.node("Mul", floats, q.node("Gather", constant(q.builder, scales, len(scales), 1), input))
}

func (q quantized) dense(x string, names ...string) (outputs []string) {
	if K.Only != "" && !regexp.MustCompile(K.Only).MatchString(names[0]) {
		return float{q.builder, q.weights}.dense(x, names...)
	}
	seen := q.activations[names[0]]
	var weights []network.Tensor
	for _, name := range names {
		weights = append(weights, q.weights[name+".weight"])
	}
	gelu := weights[0].Shape[1] > weights[0].Shape[0] && names[0] != network.Classifier
	headroom := K.Headroom
	if gelu {
		headroom = K.GeluHeadroom
		for i := range seen.channels {
			seen.channels[i].least = -0.17
		}
	}
	steps, alpha := seen.steps(weights, headroom)
	if K.Log {
		fmt.Println(names[0], alpha, slices.Min(steps), slices.Max(steps))
	}
	inverse, zeros := make([]float32, len(steps)), make([]float32, len(steps))
	for i, c := range seen.channels {
		inverse[i] = 1 / steps[i]
		if K.Shift {
			zeros[i] = float32(math.Round(-(c.least + c.most) / 2 / float64(steps[i])))
			if gelu {
				zeros[i] = float32(math.Ceil(0.17/float64(steps[i]))) - 128
			}
		}
	}
	one, zero := constant(q.builder, []float32{1}), constant(q.builder, []uint8{128})
	x = q.node("Mul", x, vector(q.builder, inverse...))
	if K.Shift {
		x = q.node("Add", x, vector(q.builder, zeros...))
	}
	bytes := q.node("QuantizeLinear", x, one, zero)
	for n, weight := range weights {
		outs, ins := weight.Shape[0], weight.Shape[1]
		values, scales, row := make([]int8, outs*ins), make([]float32, outs), make([]float32, ins)
		bias := slices.Clone(q.weights[names[n]+".bias"].Data)
		for out := range outs {
			for i, w := range weight.Row(out) {
				row[i] = w * steps[i]
			}
			scales[out] = quantize(row, values[out:], outs)
			var shift float64
			for i := range row {
				rounded := float64(values[i*outs+out]) * float64(scales[out])
				shift -= rounded * float64(zeros[i])
				if K.Bias {
					shift += (float64(row[i]) - rounded) * seen.mean(i) / float64(steps[i])
				}
			}
			bias[out] += float32(shift)
		}
		outputs = append(outputs, q.nodeWith(microsoft, "MatMulIntegerToFloat", []string{
			bytes, constant(q.builder, values, ins, outs), one, vector(q.builder, scales...),
			zero, "", vector(q.builder, bias...),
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
	for i := 1; K.Pairs && stride > 1 && i < len(values); i += 2 {
		largest = max(largest, values[i-1]+values[i], -values[i-1]-values[i])
	}
	step := largest / 127
	for i, v := range values {
		into[i*stride] = int8(math.RoundToEven(float64(v / step)))
	}
	return step
}
