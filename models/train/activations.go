package train

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	onnx "kwanza/models/graph"
	"kwanza/models/network"
)

// scaleInputs is how many messages set the int8 scales.
const scaleInputs = 1024

// sampleInputs picks the inputs that set the int8 scales.
func (r *run) sampleInputs() ([][]int32, error) {
	rng := random(r.Seed, forScales)
	rows, err := r.encode(withNoise(draw(r.Train, min(scaleInputs, 2*len(r.Train)), rng), rng))
	if err != nil {
		return nil, err
	}
	return withLongInputs(batchOf(rows).inputs, r.Window, rng), nil
}

// withLongInputs joins some inputs to fill a window, since a long text reaches positions that short ones never do.
func withLongInputs(inputs [][]int32, window int, rng *rand.Rand) [][]int32 {
	const joined = 32
	samples := slices.Clone(inputs)
	for range joined {
		first, last := inputs[0][0], inputs[0][len(inputs[0])-1]
		long := []int32{first}
		for len(long) < window-1 {
			input := inputs[rng.IntN(len(inputs))]
			long = append(long, input[1:len(input)-1]...)
		}
		samples = append(samples, append(long[:window-1], last))
	}
	return samples
}

// measureActivations runs sample inputs through a checkpoint, to learn the scales that its int8 form needs.
func measureActivations(ctx context.Context, checkpoint *network.Checkpoint, inputs [][]int32) (map[string]*onnx.Activations, error) {
	s, err := newSession(checkpoint, inputs)
	if err != nil {
		return nil, err
	}
	defer s.close()
	var names []string
	exec, err := s.compile(func(o ops, _ []node) (seen []node) {
		names = nil
		o.watch = func(name string, x node) { names, seen = append(names, name), append(seen, graph.Identity(x)) }
		network.Outputs[node](o, o.config)
		return seen
	})
	if err != nil {
		return nil, err
	}
	defer exec.Finalize()

	const rows = 16
	layers := map[string]*onnx.Activations{}
	inputs = slices.SortedStableFunc(slices.Values(inputs), func(a, b []int32) int { return cmp.Compare(len(a), len(b)) })
	for batch := range slices.Chunk(inputs, rows) {
		seen, err := s.call(exec, batch, rows)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for i, name := range names {
			layers[name] = cmp.Or(layers[name], &onnx.Activations{})
			width := checkpoint.Weights[name+".weight"].Shape[1]
			padded := len(seen[i]) / rows / width
			for row, input := range batch {
				for token := range min(len(input), padded) {
					layers[name].Observe(seen[i][(row*padded+token)*width:][:width])
				}
			}
		}
	}
	return layers, nil
}
