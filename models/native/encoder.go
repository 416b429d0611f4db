package native

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	ort "github.com/yalue/onnxruntime_go"
	"golang.org/x/sync/errgroup"
)

// Encoder runs a graph from package graph. It is safe for concurrent use.
type Encoder struct {
	session *ort.DynamicAdvancedSession
	// cores has a slot for each batch that may run at once, over all callers.
	cores chan struct{}
}

// NewEncoder loads an ONNX graph.
func NewEncoder(onnx []byte) (*Encoder, error) {
	if err := StartRuntime(); err != nil {
		return nil, err
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy()
	err = errors.Join(
		// A batch a core beats all cores on one batch: nothing waits at the end of each operator.
		options.SetIntraOpNumThreads(1),
		options.SetInterOpNumThreads(1),
		// These fused operators are slower than their parts.
		options.AddSessionConfigEntry("optimization.disable_specified_optimizers", "SkipLayerNormFusion;BiasGeluFusion;EmbedLayerNormFusion"),
		// A memory plan is kept for each input shape, and there are thousands.
		options.SetMemPattern(false),
	)
	if err != nil {
		return nil, err
	}
	session, err := ort.NewDynamicAdvancedSessionWithONNXData(onnx, []string{"tokens"}, []string{"logits"}, options)
	if err != nil {
		return nil, fmt.Errorf("load the ONNX graph: %w", err)
	}
	return &Encoder{session, make(chan struct{}, runtime.GOMAXPROCS(0))}, nil
}

// Logits returns the graph's output for each input, in order.
func (e *Encoder) Logits(ctx context.Context, inputs [][]int32) ([][]float32, error) {
	logits := make([][]float32, len(inputs))
	group, running := errgroup.WithContext(ctx)
	for _, batch := range planBatches(inputs, cap(e.cores)) {
		if running.Err() != nil {
			break
		}
		e.cores <- struct{}{}
		group.Go(func() error {
			defer func() { <-e.cores }()
			return e.run(inputs, batch, logits)
		})
	}
	return logits, errors.Join(group.Wait(), ctx.Err())
}

func (e *Encoder) run(inputs [][]int32, batch []int, logits [][]float32) error {
	length := len(inputs[batch[0]])
	tokens := make([]int32, 0, len(batch)*length)
	for _, i := range batch {
		tokens = append(tokens, inputs[i]...)
	}
	input, err := ort.NewTensor(ort.NewShape(int64(len(batch)), int64(length)), tokens)
	if err != nil {
		return err
	}
	defer input.Destroy()
	outputs := []ort.Value{nil}
	if err := e.session.Run([]ort.Value{input}, outputs); err != nil {
		// The runtime's own message can quote token ids, which spell the text.
		return fmt.Errorf("ONNX Runtime failed on a batch of %d inputs of %d tokens", len(batch), length)
	}
	defer outputs[0].Destroy()
	output, ok := outputs[0].(*ort.Tensor[float32])
	if !ok {
		return errors.New("the graph's logits are not float32")
	}
	all := slices.Clone(output.GetData())
	width := len(all) / len(batch)
	for row, i := range batch {
		logits[i] = all[row*width : (row+1)*width]
	}
	return nil
}

// Close frees the graph. No call may be running.
func (e *Encoder) Close() error { return e.session.Destroy() }
