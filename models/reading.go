package models

import (
	"slices"

	"kwanza/triage"
)

// Scores are what the readers make of one window, before calibration.
type Scores struct {
	Screen []float32
	// Known is the share of the window's n-grams that the screen knows.
	Known float64
	// Encoder is nil if the screen read alone.
	Encoder []float32
}

// Read turns one window's scores into calibrated probabilities.
func (m *Manifest) Read(scores Scores) triage.Reading {
	gibberish := scores.Known < m.Screen.FamiliarFrom
	if scores.Encoder == nil {
		probabilities := Softmax(scores.Screen, m.Screen.Weight)
		return triage.Reading{Probabilities: probabilities, Unfamiliar: gibberish || Fit(probabilities) < m.Screen.FitsFrom, By: triage.ByScreen}
	}
	e, blended := m.Encoder, make([]float32, len(m.Intents))
	copy(blended, e.Blend.Offsets)
	for i := range blended {
		blended[i] += float32(e.Blend.Screen)*scores.Screen[i] + float32(e.Blend.Encoder)*scores.Encoder[i]
	}
	probabilities, none := Softmax(blended, 1), e.None(scores.Encoder)
	for i := range probabilities {
		probabilities[i] *= 1 - none
	}
	unfamiliar := none >= e.UnfamiliarFrom || e.NoNoise && gibberish || Fit(probabilities) < e.FitsFrom
	return triage.Reading{Probabilities: probabilities, Unfamiliar: unfamiliar, By: triage.ByEncoder}
}

// Fit is the probability of the two likeliest intents. Doubt between two leaves
// it high, while a text on a subject that no intent covers scatters it over many.
func Fit(probabilities []float64) float64 {
	first, second := triage.TopTwo(probabilities)
	return first + second
}

// None is the probability that no intent fits.
func (e *EncoderSettings) None(logits []float32) float64 {
	return Softmax(logits, e.Weight)[len(logits)-1]
}

// Softmax returns the probabilities of logits times a weight.
func Softmax(logits []float32, weight float64) []float64 {
	probabilities, largest, sum := make([]float64, len(logits)), slices.Max(logits), 0.0
	for i, logit := range logits {
		probabilities[i] = exp(float64(logit-largest) * weight)
		sum += probabilities[i]
	}
	inverse := 1 / sum
	for i := range probabilities {
		probabilities[i] *= inverse
	}
	return probabilities
}

// exp is for x of zero or less, and right to six decimals. [math.Exp] would take a fifth of the screen's time.
func exp(x float64) float64 {
	if x < -32 {
		return 0
	}
	x /= 64
	y := 1 + x*(1+x*(1.0/2+x*(1.0/6+x*(1.0/24))))
	y *= y
	y *= y
	y *= y
	y *= y
	y *= y
	return y * y
}
