package models

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"kwanza/models/native"
	"kwanza/triage"
)

// MinWindow is the shortest window that leaves room for a few words.
const MinWindow = 8

// Model is a loaded intent model. It implements [triage.Classifier].
type Model struct {
	Manifest
	card      triage.Card
	tokenizer *native.Tokenizer
	encoder   *native.Encoder
}

// Open loads a model folder, and proves it against its reference outputs.
func Open(ctx context.Context, dir fs.FS) (*Model, error) {
	folder, err := ReadFolder(dir)
	if err != nil {
		return nil, err
	}
	model, err := New(folder)
	if err != nil {
		return nil, err
	}
	if err := model.checkReferences(ctx); err != nil {
		return nil, errors.Join(err, model.Close())
	}
	return model, nil
}

// New loads a folder that is not yet finished, or whose graph has been swapped, and so checks nothing.
func New(folder *Folder) (*Model, error) {
	encoder, err := native.NewEncoder(folder.ONNX)
	if err != nil {
		return nil, err
	}
	tokenizer, err := native.NewTokenizer(folder.Tokenizer)
	if err != nil {
		return nil, errors.Join(err, encoder.Close())
	}
	card := triage.Card{ID: folder.id(), Intents: folder.Intents, Calibration: folder.Calibration}
	return &Model{folder.Manifest, card, tokenizer, encoder}, nil
}

// Card implements [triage.Classifier].
func (m *Model) Card() triage.Card { return m.card }

// Classify implements [triage.Classifier].
func (m *Model) Classify(ctx context.Context, texts []string) ([]triage.Prediction, error) {
	logits, err := m.Logits(ctx, texts)
	if err != nil {
		return nil, err
	}
	predictions := make([]triage.Prediction, len(texts))
	for i, windows := range logits {
		for _, window := range windows {
			predictions[i] = append(predictions[i], m.Read(window))
		}
	}
	return predictions, nil
}

// Logits returns the encoder's raw output for each window of each text.
func (m *Model) Logits(ctx context.Context, texts []string) ([][][]float32, error) {
	inputs, counts, err := m.tokenize(ctx, texts)
	if err != nil {
		return nil, err
	}
	defer triage.TimeStage(ctx, "infer")()
	flat, err := m.encoder.Logits(ctx, inputs)
	if err != nil {
		return nil, err
	}
	for _, window := range flat {
		if len(window) != len(m.Intents)+1 {
			return nil, fmt.Errorf("the graph has %d outputs where %d intents need %d", len(window), len(m.Intents), len(m.Intents)+1)
		}
		if slices.ContainsFunc(window, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }) {
			return nil, errors.New("the encoder's output is not a number")
		}
	}
	logits := make([][][]float32, len(texts))
	for i, count := range counts {
		logits[i], flat = flat[:count], flat[count:]
	}
	return logits, nil
}

func (m *Model) tokenize(ctx context.Context, texts []string) (inputs [][]int32, counts []int, err error) {
	defer triage.TimeStage(ctx, "tokenize")()
	for _, text := range texts {
		windows, err := m.tokenizer.Windows(triage.Normalize(text), m.Window)
		if err != nil {
			return nil, nil, err
		}
		inputs, counts = append(inputs, windows...), append(counts, len(windows))
	}
	return inputs, counts, nil
}

// Read turns one window's logits into calibrated probabilities.
func (m Manifest) Read(logits []float32) triage.Reading {
	probabilities := Softmax(logits, m.Temperature)
	none := len(m.Intents)
	return triage.Reading{Probabilities: probabilities[:none], Unfamiliar: probabilities[none] >= m.UnfamiliarFrom}
}

// Softmax returns the probabilities of logits divided by a temperature.
func Softmax(logits []float32, temperature float64) []float64 {
	probabilities, largest, sum := make([]float64, len(logits)), slices.Max(logits), 0.0
	for i, logit := range logits {
		probabilities[i] = math.Exp(float64(logit-largest) / temperature)
		sum += probabilities[i]
	}
	for i := range probabilities {
		probabilities[i] /= sum
	}
	return probabilities
}

// Close frees the model. No call may be running.
func (m *Model) Close() error { return errors.Join(m.encoder.Close(), m.tokenizer.Close()) }
