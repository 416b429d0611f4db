package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"kwanza/models/native"
	"kwanza/triage"
)

// encoder is the slow reader: a tokenizer and a graph.
type encoder struct {
	tokenizer       *native.Tokenizer
	graph           *native.Encoder
	window, outputs int
}

func newEncoder(folder *Folder, device native.Device) (*encoder, error) {
	tokenizer, graph, err := loadNative(folder.Tokenizer, folder.ONNX, device)
	return &encoder{tokenizer, graph, folder.Encoder.Window, len(folder.Intents) + 1}, err
}

func loadNative(definition, onnx []byte, device native.Device) (*native.Tokenizer, *native.Encoder, error) {
	graph, err := native.NewEncoder(onnx, device)
	if err != nil {
		return nil, nil, err
	}
	tokenizer, err := native.NewTokenizer(definition)
	if err != nil {
		return nil, nil, errors.Join(err, graph.Close())
	}
	return tokenizer, graph, nil
}

// read returns each text's windows, and the logits of each window.
func (e *encoder) read(ctx context.Context, texts []string) ([][]native.Window, [][][]float32, error) {
	windows, err := e.tokenize(ctx, texts)
	if err != nil {
		return nil, nil, err
	}
	defer triage.TimeStage(ctx, "infer")()
	inputs := make([][]int32, 0, len(texts))
	for _, ofText := range windows {
		for _, window := range ofText {
			inputs = append(inputs, window.Tokens)
		}
	}
	flat, err := e.graph.Logits(ctx, inputs)
	if err != nil {
		return nil, nil, err
	}
	for _, row := range flat {
		if len(row) != e.outputs {
			return nil, nil, fmt.Errorf("the graph has %d outputs where %d intents need %d", len(row), e.outputs-1, e.outputs)
		}
		if !finite(row) {
			return nil, nil, errNotANumber
		}
	}
	return windows, regroup(flat, windows), nil
}

var errNotANumber = errors.New("the encoder's output is not a number")

func finite(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) })
}

// regroup cuts flat into runs as long as those of like.
func regroup[T, Like any](flat []T, like [][]Like) [][]T {
	groups := make([][]T, len(like))
	for i := range groups {
		groups[i], flat = flat[:len(like[i])], flat[len(like[i]):]
	}
	return groups
}

func (e *encoder) tokenize(ctx context.Context, texts []string) ([][]native.Window, error) {
	defer triage.TimeStage(ctx, "tokenize")()
	return iter.MapErr(texts, func(text *string) ([]native.Window, error) {
		return e.tokenizer.Windows(triage.ModelText(*text), e.window)
	})
}

func (e *encoder) close() error { return errors.Join(e.graph.Close(), e.tokenizer.Close()) }
