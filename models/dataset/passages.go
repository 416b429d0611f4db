package dataset

import (
	"slices"

	"kwanza/triage"
	"kwanza/triage/prose"
)

// Passages cuts a document into what a model reads at once: its sentences, but those under
// one sentiment label together. Entities and relations that cross a cut are left out.
func (d *Document) Passages() []Document {
	text := []rune(d.Text)
	spans := prose.Sentences(text)
	for _, sentiment := range d.Sentiments {
		if from, to := touching(spans, sentiment.Span); to-from > 1 {
			spans = slices.Replace(spans, from, to, prose.Span{Start: spans[from].Start, End: spans[to-1].End})
		}
	}
	passages := make([]Document, len(spans))
	for i, span := range spans {
		passages[i] = *d
		passages[i].Text, passages[i].Findings = span.In(text), triage.Findings{}
	}
	for _, sentiment := range d.Sentiments {
		if i, to := touching(spans, sentiment.Span); i < to {
			sentiment.Span = spans[i].Moved(-spans[i].Start)
			passages[i].Sentiments = append(passages[i].Sentiments, sentiment)
		}
	}
	home := map[string]*Document{}
	for _, entity := range d.Entities {
		if i, to := touching(spans, entity.Span); to-i == 1 {
			entity.Span = prose.Span{Start: max(entity.Start, spans[i].Start), End: min(entity.End, spans[i].End)}.Moved(-spans[i].Start)
			passages[i].Entities, home[entity.ID] = append(passages[i].Entities, entity), &passages[i]
		}
	}
	for _, relation := range d.Relations {
		if passage := home[relation.Head]; passage != nil && passage == home[relation.Tail] {
			passage.Relations = append(passage.Relations, relation)
		}
	}
	return passages
}

// touching returns the run of ordered spans that overlap one.
func touching(spans []prose.Span, span prose.Span) (from, to int) {
	from, _ = slices.BinarySearchFunc(spans, span.Start+1, func(s prose.Span, at int) int { return s.End - at })
	to, _ = slices.BinarySearchFunc(spans, span.End, func(s prose.Span, at int) int { return s.Start - at })
	return from, to
}
