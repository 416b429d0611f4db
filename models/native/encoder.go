package native

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ort "github.com/yalue/onnxruntime_go"
	"golang.org/x/sync/errgroup"

	"kwanza/triage"
)

// Encoder runs a graph from package graph. It is safe for concurrent use.
type Encoder struct {
	session *ort.DynamicAdvancedSession
	plan    func(inputs [][]int32, workers int) []batch
	// workers has a slot for each batch that may run at once, over all callers.
	workers chan struct{}
}

// NewEncoder loads an ONNX graph that was written for the device.
func NewEncoder(onnx []byte, device Device) (*Encoder, error) {
	if err := StartRuntime(device); err != nil {
		return nil, err
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy()
	backend := backends[device]
	var session *ort.DynamicAdvancedSession
	err = errors.Join(
		// A batch a core beats all cores on one batch: nothing waits at the end of each operator.
		options.SetIntraOpNumThreads(1),
		options.SetInterOpNumThreads(1),
		backend.configure(options),
	)
	if err == nil {
		session, err = ort.NewDynamicAdvancedSessionWithONNXData(onnx, []string{"tokens"}, []string{"logits"}, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", backend.cannotLoad, err)
	}
	return &Encoder{session, backend.plan, make(chan struct{}, backend.workers())}, nil
}

// Logits returns the graph's output for each input, in order.
func (e *Encoder) Logits(ctx context.Context, inputs [][]int32) ([][]float32, error) {
	logits := make([][]float32, len(inputs))
	return logits, e.Each(ctx, inputs, func(i int, output []float32) error {
		logits[i] = slices.Clone(output)
		return nil
	})
}

// Each lends each input's output to use, on the worker that computed it.
func (e *Encoder) Each(ctx context.Context, inputs [][]int32, use func(input int, output []float32) error) error {
	group, running := errgroup.WithContext(ctx)
	for _, b := range e.plan(inputs, cap(e.workers)) {
		if triage.GiveWay(ctx); running.Err() != nil {
			break
		}
		e.workers <- struct{}{}
		group.Go(func() error {
			defer func() { <-e.workers }()
			return e.run(inputs, b, use)
		})
	}
	return errors.Join(group.Wait(), ctx.Err())
}

func (e *Encoder) run(inputs [][]int32, b batch, use func(int, []float32) error) error {
	const padding = -1
	tokens := slices.Repeat([]int32{padding}, b.rows*b.length)
	for row := range b.rows {
		copy(tokens[row*b.length:], inputs[b.inputs[row%len(b.inputs)]])
	}
	input, err := ort.NewTensor(ort.NewShape(int64(b.rows), int64(b.length)), tokens)
	if err != nil {
		return err
	}
	defer input.Destroy()
	outputs := []ort.Value{nil}
	if err := e.session.Run([]ort.Value{input}, outputs); err != nil {
		// The runtime's own message can quote token ids, which spell the text.
		return fmt.Errorf("ONNX Runtime failed on a batch of %d inputs of %d tokens", b.rows, b.length)
	}
	defer outputs[0].Destroy()
	output, ok := outputs[0].(*ort.Tensor[float32])
	if !ok {
		return errors.New("the graph's logits are not float32")
	}
	width := len(output.GetData()) / b.rows
	for row, i := range b.inputs {
		if err := use(i, output.GetData()[row*width:(row+1)*width]); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the graph. No call may be running.
func (e *Encoder) Close() error { return e.session.Destroy() }
