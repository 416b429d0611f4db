package train

import (
	"cmp"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"kwanza/models"
	"kwanza/models/dataset"
	"kwanza/models/heads"
	"kwanza/triage"
)

// lesson is one window of a labelled passage.
type lesson struct {
	heads.Window
	// Document is the passage, less the entities and relations that the window lacks.
	dataset.Document
	mentions []heads.Mention
	// related holds a class for the indexes of two mentions, head first.
	related map[[2]int]int
}

// labelsOf lists what some documents teach.
func labelsOf(documents []dataset.Document) (l heads.Labels) {
	for _, d := range documents {
		for _, e := range d.Entities {
			l.Entities = withLabel(l.Entities, e.Type)
		}
		for _, r := range d.Relations {
			l.Relations = withLabel(l.Relations, r.Type)
		}
		for _, s := range d.Sentiments {
			l.Domains, l.Sentiments = withLabel(l.Domains, s.Domain), withLabel(l.Sentiments, s.Sentiment)
		}
	}
	return l
}

func withLabel(sorted []string, label string) []string {
	if i, found := slices.BinarySearch(sorted, label); !found {
		return slices.Insert(sorted, i, label)
	}
	return sorted
}

func passagesOf(documents []dataset.Document) []dataset.Document {
	return slices.Concat(iter.Map(documents, (*dataset.Document).Passages)...)
}

func (r *noteRun) lessonsOf(passages []dataset.Document) ([]lesson, error) {
	lessons, err := iter.MapErr(passages, func(passage *dataset.Document) ([]lesson, error) {
		windows, err := models.SentenceWindows(r.tokenizer, passage.Text, r.Window)
		return column(windows, func(w heads.Window) lesson { return newLesson(w, *passage, r.labels) }), err
	})
	return slices.Concat(lessons...), err
}

func newLesson(w heads.Window, passage dataset.Document, labels heads.Labels) lesson {
	l := lesson{Window: w, Document: passage, related: map[[2]int]int{}}
	l.Entities, l.Relations = nil, nil
	place := map[string]int{}
	for _, entity := range slices.SortedStableFunc(slices.Values(passage.Entities), func(a, b triage.Entity) int { return cmp.Compare(a.Start, b.Start) }) {
		tokens, inside := w.Cover(entity.Span)
		if kind := slices.Index(labels.Entities, entity.Type); inside && kind >= 0 {
			// A span has one class, so a second entity on it gives its relations to the first.
			i := slices.IndexFunc(l.mentions, func(m heads.Mention) bool { return m.Range == tokens })
			if i < 0 {
				i, l.mentions = len(l.mentions), append(l.mentions, heads.Mention{Range: tokens, Type: kind})
			}
			place[entity.ID], l.Entities = i, append(l.Entities, entity)
		}
	}
	for _, relation := range passage.Relations {
		head, hasHead := place[relation.Head]
		if tail, hasTail := place[relation.Tail]; hasHead && hasTail {
			l.related[[2]int{head, tail}], l.Relations = 1+slices.Index(labels.Relations, relation.Type), append(l.Relations, relation)
		}
	}
	return l
}

// question is a candidate and its true class.
type question struct {
	heads.Candidate
	class int
}

func (l lesson) spanQuestions() []question {
	if !l.HasEntities {
		return nil
	}
	return column(l.Spans(), func(c heads.Candidate) question {
		if i := slices.IndexFunc(l.mentions, func(m heads.Mention) bool { return m.Range == c.Ranges[heads.Slots-1] }); i >= 0 {
			return question{c, 1 + l.mentions[i].Type}
		}
		return question{c, 0}
	})
}

// pairQuestions are about the true entities, the nearest first.
func (l lesson) pairQuestions(labels heads.Labels) (questions []question) {
	if !l.HasRelations {
		return nil
	}
	pairs, ends := labels.Pairs(l.mentions)
	for i, pair := range pairs {
		questions = append(questions, question{pair, l.related[ends[i]]})
	}
	gap := func(q question) int { return q.Ranges[heads.Slots-1].To - q.Ranges[heads.Slots-1].From }
	slices.SortStableFunc(questions, func(a, b question) int { return gap(a) - gap(b) })
	return questions
}
