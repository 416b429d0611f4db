package models

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// Tolerance is how far a reference's logits may lie from the stored ones, on
// average. Processors round differently, and int8 magnifies that, at worst to the
// 0.2 that lies between two quantizations of one model. Another text's logits are off by 0.9 or more.
const Tolerance = 0.3

// referenceTexts are the same for every model, so that a folder holds none of its users' messages.
var referenceTexts = []string{
	"Habari, naomba msaada tafadhali.",
	"I would like to know when you open tomorrow morning",
	"Niaje, nimetuma 250 jana but sijapata reply 🙂",
	"Ça ne marche pas!",
}

// Reference is a text and the logits of its first window, as they were when the model was made.
type Reference struct {
	Text   string    `json:"text"`
	Logits []float32 `json:"logits"`
}

// ComputeReferences returns the references to store with this model.
func (m *Model) ComputeReferences(ctx context.Context) ([]Reference, error) {
	return computeReferences(ctx, referenceTexts, m.references)
}

func (m *Model) references(ctx context.Context, texts []string) ([][][]float32, error) {
	_, logits, err := m.encoder.read(ctx, texts)
	return logits, err
}

// probe returns some outputs for each window of each text.
type probe func(ctx context.Context, texts []string) ([][][]float32, error)

func computeReferences(ctx context.Context, texts []string, read probe) ([]Reference, error) {
	logits, err := read(ctx, texts)
	if err != nil {
		return nil, err
	}
	references := make([]Reference, len(texts))
	for i, windows := range logits {
		references[i] = Reference{Text: texts[i], Logits: slices.Concat(windows[:min(1, len(windows))]...)}
	}
	return references, nil
}

func checkReferences(ctx context.Context, references []Reference, read probe) error {
	var texts []string
	for _, want := range references {
		texts = append(texts, want.Text)
	}
	got, err := computeReferences(ctx, texts, read)
	if err != nil {
		return err
	}
	for i, want := range references {
		if gap := meanGap(got[i].Logits, want.Logits); !(gap <= Tolerance) {
			return fmt.Errorf("reference %d is off by %.2f, past the tolerance of %.2f: %s was edited, or this processor or ONNX Runtime computes differently",
				i+1, gap, Tolerance, ManifestFile)
		}
	}
	return nil
}

func meanGap(a, b []float32) float64 {
	if len(a) != len(b) {
		return math.Inf(1)
	}
	var sum float64
	for i := range a {
		sum += math.Abs(float64(a[i] - b[i]))
	}
	return sum / float64(len(a))
}
