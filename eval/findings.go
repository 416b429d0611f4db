package eval

import (
	"maps"
	"slices"

	"kwanza/triage"
	"kwanza/triage/prose"
)

// Matches counts findings of one kind against the true ones. Each true one can be matched once.
type Matches struct {
	Wanted    int     `json:"wanted"`
	Found     int     `json:"found"`
	Right     int     `json:"right"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
}

func (m *Matches) add(wanted, found, right int) {
	m.Wanted, m.Found, m.Right = m.Wanted+wanted, m.Found+found, m.Right+right
	m.Precision, m.Recall, m.F1 = share(m.Right, m.Found), share(m.Right, m.Wanted), share(2*m.Right, m.Wanted+m.Found)
}

// Tally is the Matches over all labels, and of each.
type Tally struct {
	Matches
	Labels map[string]*Matches `json:"labels"`
}

// Names returns the labels in order.
func (t Tally) Names() []string { return slices.Sorted(maps.Keys(t.Labels)) }

// item is any finding: a label on one span or two.
type item struct {
	label string
	// detail must agree too.
	detail     [2]string
	head, tail prose.Span
}

func (a item) equals(b item) bool { return a == b }

func (a item) overlaps(b item) bool {
	return a.label == b.label && a.detail == b.detail && a.head.Overlaps(b.head) && a.tail.Overlaps(b.tail)
}

// count pairs off the found with the wanted, by each test in turn.
func (t *Tally) count(wanted, found []item, tests ...func(a, b item) bool) {
	add := func(label string, wanted, found, right int) {
		if t.Labels == nil {
			t.Labels = map[string]*Matches{}
		}
		if t.Labels[label] == nil {
			t.Labels[label] = &Matches{}
		}
		t.add(wanted, found, right)
		t.Labels[label].add(wanted, found, right)
	}
	wanted, found = slices.Clone(wanted), slices.Clone(found)
	for _, test := range tests {
		found = slices.DeleteFunc(found, func(f item) bool {
			i := slices.IndexFunc(wanted, func(w item) bool { return test(w, f) })
			if i >= 0 {
				wanted = slices.Delete(wanted, i, i+1)
				add(f.label, 1, 1, 1)
			}
			return i >= 0
		})
	}
	for _, missed := range wanted {
		add(missed.label, 1, 0, 0)
	}
	for _, wrong := range found {
		add(wrong.label, 0, 1, 0)
	}
}

// NoteScores sums up a model's findings on labelled notes. What they were not labelled for is zero.
type NoteScores struct {
	Documents int `json:"documents"`
	// An entity is right with its type and both edges, or else with its type and any character.
	Entities          Tally `json:"entities,omitzero"`
	EntitiesByOverlap Tally `json:"entities_by_overlap,omitzero"`
	// A relation is right with its type, its direction and both of its entities, which the model must find itself.
	Relations          Tally `json:"relations,omitzero"`
	RelationsByOverlap Tally `json:"relations_by_overlap,omitzero"`
	// Domains are those that the model finds, and Sentiments those of them whose sentiment is right too.
	Domains    Tally `json:"domains_found,omitzero"`
	Sentiments Tally `json:"sentiments_found,omitzero"`
	// Scores are of the sentiments when each true domain is given, as in Ding et al.
	*Scores
}

// AddEntities counts one document's entities.
func (s *NoteScores) AddEntities(want, got triage.Findings) {
	items := func(f triage.Findings) (items []item) {
		for _, e := range f.Entities {
			items = append(items, item{label: e.Type, head: e.Span, tail: e.Span})
		}
		return items
	}
	s.Entities.count(items(want), items(got), item.equals)
	s.EntitiesByOverlap.count(items(want), items(got), item.equals, item.overlaps)
}

// AddRelations counts one document's relations.
func (s *NoteScores) AddRelations(want, got triage.Findings) {
	items := func(f triage.Findings) (items []item) {
		entities := map[string]triage.Entity{}
		for _, e := range f.Entities {
			entities[e.ID] = e
		}
		for _, r := range f.Relations {
			head, tail := entities[r.Head], entities[r.Tail]
			items = append(items, item{r.Type, [2]string{head.Type, tail.Type}, head.Span, tail.Span})
		}
		return items
	}
	s.Relations.count(items(want), items(got), item.equals)
	s.RelationsByOverlap.count(items(want), items(got), item.equals, item.overlaps)
}

// AddSentiments counts the domains and sentiments found in one passage.
func (s *NoteScores) AddSentiments(want, got []triage.Sentiment) {
	items := func(sentiments []triage.Sentiment, withSentiment bool) (items []item) {
		for _, sentiment := range sentiments {
			found := item{label: sentiment.Domain}
			if withSentiment {
				found.detail[0] = sentiment.Sentiment
			}
			if !slices.Contains(items, found) {
				items = append(items, found)
			}
		}
		return items
	}
	s.Domains.count(items(want, false), items(got, false), item.equals)
	s.Sentiments.count(items(want, true), items(got, true), item.equals)
}

// F1 is one figure for a model: the mean over what the notes were labelled for.
func (s NoteScores) F1() float64 {
	var parts Sample
	for _, tally := range []Tally{s.Entities, s.Relations} {
		if tally.Wanted > 0 {
			parts = append(parts, tally.F1)
		}
	}
	if s.Scores != nil {
		parts = append(parts, s.MacroF1)
	}
	if len(parts) == 0 {
		return 0
	}
	return parts.Mean()
}
