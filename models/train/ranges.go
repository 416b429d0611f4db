package train

import (
	"cmp"
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	onnx "kwanza/models/graph"
	"kwanza/models/network"
)

// measureRanges runs sample inputs through a checkpoint, to learn the scales that its int8 form needs.
func measureRanges(ctx context.Context, checkpoint *network.Checkpoint, inputs [][]int32) (map[string]onnx.Range, error) {
	s, err := newSession(checkpoint, inputs, 0)
	if err != nil {
		return nil, err
	}
	defer s.close()
	var names []string
	exec, err := s.compile(func(o ops, _ []node) (extremes []node) {
		names = nil
		o.watch = func(name string, x node) {
			real := graph.Slice(o.mask, graph.AxisRange(), graph.AxisRange(0, x.Shape().Dim(1)))
			x = graph.Mul(x, graph.ExpandAxes(graph.ConvertDType(real, x.DType()), -1))
			names, extremes = append(names, name), append(extremes, graph.ReduceMin(x, 0, 1), graph.ReduceMax(x, 0, 1))
		}
		intentLogits(o)
		return extremes
	})
	if err != nil {
		return nil, err
	}
	defer exec.Finalize()

	ranges := map[string]onnx.Range{}
	inputs = slices.SortedStableFunc(slices.Values(inputs), func(a, b []int32) int { return cmp.Compare(len(a), len(b)) })
	for rows := range slices.Chunk(inputs, scoreRows) {
		extremes, err := s.call(exec, rows, scoreRows)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for i, name := range names {
			span := onnx.Range{Min: extremes[2*i], Max: extremes[2*i+1]}
			for c := range ranges[name].Min {
				span.Min[c], span.Max[c] = min(span.Min[c], ranges[name].Min[c]), max(span.Max[c], ranges[name].Max[c])
			}
			ranges[name] = span
		}
	}
	return ranges, nil
}
