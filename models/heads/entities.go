package heads

import (
	"cmp"
	"slices"
)

// SpanCues are a span's possible lengths in tokens. A longer entity is never found.
const SpanCues = 24

// lengthCues spares each span a slice of its own.
var lengthCues = func() (cues [SpanCues]int) {
	for i := range cues {
		cues[i] = i
	}
	return cues
}()

// Mention is an entity among a window's tokens.
type Mention struct {
	Range
	// Type indexes [Labels.Entities].
	Type  int
	score float64
}

// Spans returns every stretch of whole words, the shortest first. The last of a candidate's ranges is the span itself.
func (w Window) Spans() (candidates []Candidate) {
	for length := 1; length <= SpanCues; length++ {
		for from, to := 1, 1+length; to < len(w.tokens); from, to = from+1, to+1 {
			if w.tokens[from].opens && w.tokens[to-1].closes {
				candidates = append(candidates, Candidate{[Slots]Range{{from, from + 1}, {to - 1, to}, {from, to}}, lengthCues[length-1 : length]})
			}
		}
	}
	return candidates
}

// findMentions takes the surest spans first, and returns them in the order of the text.
func (h *Heads) findMentions(w Window, running sums) (kept []Mention) {
	var all []Mention
	spans := w.Spans()
	h.Entities.answer(spans, running, h.Thresholds.Entity, func(span, label int, probability float64) {
		all = append(all, Mention{spans[span].Ranges[Slots-1], label, probability})
	})
	slices.SortStableFunc(all, func(a, b Mention) int { return cmp.Compare(b.score, a.score) })
	for _, m := range all {
		if !slices.ContainsFunc(kept, m.yieldsTo) {
			kept = append(kept, m)
		}
	}
	slices.SortFunc(kept, func(a, b Mention) int { return cmp.Or(a.From-b.From, b.To-a.To) })
	return kept
}

// yieldsTo tells a second guess at an entity's edges from an entity within another. Guesses share one probability between them.
func (m Mention) yieldsTo(surer Mention) bool {
	const bothReal = 1.2
	nested := m.holds(surer.Range) || surer.holds(m.Range)
	return m.overlaps(surer.Range) && (!nested || m.Type == surer.Type && m.score+surer.score < bothReal)
}
