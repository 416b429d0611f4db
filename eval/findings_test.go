package eval

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"kwanza/triage"
	"kwanza/triage/prose"
)

func TestFindingsAreScoredStrictlyAndByOverlap(t *testing.T) {
	entity := func(id, kind string, start, end int) triage.Entity {
		return triage.Entity{ID: id, Type: kind, Span: prose.Span{Start: start, End: end}}
	}
	want := triage.Findings{
		Entities:  []triage.Entity{entity("a", "cancer", 0, 11), entity("b", "site", 0, 4), entity("c", "site", 20, 24)},
		Relations: []triage.Relation{{Type: "in", Head: "a", Tail: "b"}},
	}
	got := triage.Findings{
		Entities:  []triage.Entity{entity("1", "cancer", 5, 11), entity("2", "cancer", 0, 4), entity("3", "site", 0, 4), entity("4", "cancer", 20, 24)},
		Relations: []triage.Relation{{Type: "in", Head: "1", Tail: "3"}, {Type: "in", Head: "3", Tail: "1"}},
	}
	var s NoteScores
	s.AddEntities(want, got)
	s.AddRelations(want, got)
	assert.Equal(t, Matches{Wanted: 3, Found: 4, Right: 1, Precision: 0.25, Recall: 1.0 / 3, F1: 2.0 / 7}, s.Entities.Matches)
	assert.Equal(t, 2, s.EntitiesByOverlap.Right, "a true entity is matched once, and only by its own type")
	assert.Equal(t, 1.0, s.Entities.Labels["site"].Precision)
	assert.Equal(t, []int{0, 1}, []int{s.Relations.Right, s.RelationsByOverlap.Right})

	s.AddSentiments([]triage.Sentiment{{Domain: "mood", Sentiment: "bad"}}, []triage.Sentiment{{Domain: "mood", Sentiment: "good"}, {Domain: "work"}})
	assert.Equal(t, []float64{2.0 / 3, 0}, []float64{s.Domains.F1, s.Sentiments.F1})
}
