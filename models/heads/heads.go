// Package heads turns one pass of an encoder over a sentence into entities, relations and sentiments.
//
// The encoder gives each token some features. Every question is then a [Candidate]: a span that
// may be an entity, or two entities that may be related. Its answer comes from a small network
// over sums of those features. Training asks the very same candidates.
package heads

import (
	"errors"
	"slices"

	"kwanza/triage"
)

const (
	// Size is the width of the hidden layer that scores a candidate.
	Size = 96
	// Slots is how many stretches of tokens a candidate sums. Each has features of its own.
	Slots = 3
)

// Labels are what a model can find. Wherever they are classes, class 0 is "none" and they follow it.
type Labels struct {
	Entities   []string `json:"entities"`
	Relations  []string `json:"relations"`
	Domains    []string `json:"domains"`
	Sentiments []string `json:"sentiments"`
}

// Layout says where each head's features begin among a token's, and how many there are in all.
type Layout struct {
	Entities, Relations, Domains, Features int
}

// Layout leaves out the heads that have no labels.
func (l Labels) Layout() Layout {
	relations := min(len(l.Entities), 1) * Slots * Size
	domains := relations + min(len(l.Relations), 1)*Slots*Size
	return Layout{0, relations, domains, domains + len(l.Domains)*l.DomainFeatures()}
}

// DomainFeatures counts one domain's: how much it attends to a token, and then the token's logit for each class.
func (l Labels) DomainFeatures() int { return 2 + len(l.Sentiments) }

// Thresholds are the least scores of what is reported.
type Thresholds struct {
	Entity    float64 `json:"entity"`
	Relation  float64 `json:"relation"`
	Sentiment float64 `json:"sentiment"`
}

// Heads are all of a model that comes after the encoder. They are safe for concurrent use.
type Heads struct {
	Labels     Labels
	Thresholds Thresholds
	Scorers
}

// Scorers hold the heads' weights.
type Scorers struct {
	Entities  Scorer `json:"entities"`
	Relations Scorer `json:"relations"`
}

// Check reports weights that do not fit the labels.
func (h *Heads) Check() error {
	l := h.Labels
	if !h.Entities.fits(SpanCues, len(l.Entities)) || !h.Relations.fits(l.PairCues(), len(l.Relations)) || len(l.Domains) > 0 && len(l.Sentiments) == 0 {
		return errors.New("the heads do not fit the labels")
	}
	return nil
}

// Read returns what a window holds, given [Layout.Features] numbers for each of its tokens.
func (h *Heads) Read(w Window, features []float32) (found triage.Findings) {
	layout := h.Labels.Layout()
	tokens := slices.Collect(slices.Chunk(features[:len(w.Input)*layout.Features], layout.Features))
	if len(h.Labels.Entities) > 0 {
		mentions := h.findMentions(w, runningSums(tokens, layout.Entities))
		for i, m := range mentions {
			found.Entities = append(found.Entities, triage.Entity{ID: triage.EntityID(i), Type: h.Labels.Entities[m.Type], Span: w.Span(m.Range), Score: m.score})
		}
		if len(h.Labels.Relations) > 0 && len(mentions) > 1 {
			found.Relations = h.findRelations(mentions, runningSums(tokens, layout.Relations))
		}
	}
	found.Sentiments = h.findSentiments(w, tokens, layout.Domains)
	return found
}
