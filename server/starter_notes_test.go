package server

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/models/dataset"
	"kwanza/models/starter"
	"kwanza/triage"
	"kwanza/triage/prose"
)

func TestTheStarterForNotes(t *testing.T) {
	engine, err := LoadNotes(t.Context(), Choices{}, slog.Default())
	require.NoError(t, err)
	defer engine.Close()
	enrich := func(text string) triage.Enriched {
		results, err := engine.Enrich(t.Context(), []triage.NoteInput{{Note: triage.Note{Text: text}}})
		require.NoError(t, err)
		return results[0]
	}

	t.Run("is small, and has the papers' labels", func(t *testing.T) {
		labels := engine.Model.Labels
		assert.LessOrEqual(t, sizeOf(t, starter.NoteModel()), int64(30e6))
		assert.Equal(t, []int{13, 6, 7}, []int{len(labels.Entities), len(labels.Relations), len(labels.Domains)})
		assert.True(t, starter.Is(engine.Model.ID()))
		corpus, err := dataset.Documents("../models/starter/notes/data")
		require.NoError(t, err)
		assert.Empty(t, corpus.Rejected)
	})

	t.Run("takes only the patient's own findings for theirs", func(t *testing.T) {
		lines := []string{"The patient is negative for stroke.", "Blood Transfusion: No", "no chest pain but has fever", "Mother had breast cancer.", "Family History:\nBreast cancer"}
		for _, notes := range [][]string{lines, {strings.Join(lines, "\n")}} {
			var all, own []string
			for _, note := range notes {
				for _, e := range enrich(note).Entities {
					if all = append(all, e.Text); e.Assertion == prose.Present && e.Subject == prose.Patient {
						own = append(own, e.Text)
					}
				}
			}
			assert.Equal(t, []string{"fever"}, own)
			assert.Subset(t, all, []string{"stroke", "Blood Transfusion", "chest pain", "breast cancer", "Breast cancer"})
		}
	})

	t.Run("routes the demo's notes", func(t *testing.T) {
		var queues []string
		for _, note := range starter.SampleNotes() {
			queues = append(queues, enrich(note).Queue)
		}
		assert.Equal(t, []string{"oncology", "psychiatry", triage.NoteQueue}, queues)
	})
}
