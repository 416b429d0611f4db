package triage

import "context"

// Classifier is an intent model. It is safe for concurrent use.
type Classifier interface {
	// Card describes the model, and never changes.
	Card() Card
	// Screen is the quick reader's opinion of a text. It takes microseconds.
	Screen(text string) Prediction
	// Classify is the whole model's opinion: one Prediction per text, in order.
	// A text's Prediction does not depend on the other texts.
	Classify(ctx context.Context, texts []string) ([]Prediction, error)
}

// Card is what a policy needs to know about a model.
type Card struct {
	// ID names the model in results, and changes when its answers could.
	ID      string
	Intents []string
	Evidence
}

// Evidence holds a model's scores on labelled messages that it was not trained on.
type Evidence struct {
	// Tuning messages chose the model's settings, and place the gate.
	Tuning []Scored `json:"tuning"`
	// Calibration messages place the danger threshold, and nothing else.
	Calibration []Scored `json:"calibration"`
}

// Scored is a labelled message without its text.
type Scored struct {
	// Intent is the true one, as an index into Card.Intents.
	Intent        int       `json:"intent"`
	Probabilities []float64 `json:"probabilities"`
	// Screen holds the screen's own probabilities, if a gate could settle the message.
	Screen []float64 `json:"screen,omitzero"`
}

// Prediction has one Reading for each window of a text, and none for an empty text.
type Prediction []Reading

// Reading is what a model makes of one window.
type Reading struct {
	// Probabilities follow Card.Intents. What they leave of 1 is the chance that no intent fits.
	Probabilities []float64
	// Unfamiliar marks text unlike the model's training data.
	Unfamiliar bool
	// By is ByScreen or ByEncoder.
	By Decider
}
