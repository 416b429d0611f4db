package broker

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/triage"
)

func prepareNotes(t *testing.T, retention triage.Retention) (messages, notes *Streams) {
	messages = prepare(t, triage.DefaultRetention)
	notes, err := messages.PrepareNotes(t.Context(), retention, 0)
	require.NoError(t, err)
	return messages, notes
}

func TestAScanLargerThanAMessageIsOneWholeDeadLetter(t *testing.T) {
	_, s := prepareNotes(t, triage.DefaultRetention)
	scan := triage.Unreadable{Kind: "fhir", Data: bytes.Repeat([]byte("0123456"), 700_000), Cause: errors.New("a PDF")}
	for range 2 {
		require.NoError(t, s.Accept(t.Context(), triage.Delivery{Unreadable: []triage.Unreadable{scan}}))
	}
	letters := 0
	for letter, err := range s.DeadLetters(t.Context()) {
		require.NoError(t, err)
		letters++
		assert.Equal(t, []string{"fhir", "a PDF"}, []string{letter.Kind, letter.Cause})
		assert.True(t, bytes.Equal(scan.Data, letter.Data))
		require.NoError(t, s.Drop(t.Context(), letter))
	}
	assert.Equal(t, 1, letters)
	assert.Zero(t, count(t, s, DeadNoteStream))
}

func TestAResultsPartsAreStoredOnceAndRemovedTogether(t *testing.T) {
	_, s := prepareNotes(t, triage.Retention{MaxAge: time.Hour, MaxEvents: 4})
	record := func(key string) Record {
		return Notes.ResultRecord("q", triage.Low, key, Origin{}, []byte("1"), []byte("2"), []byte("3"))
	}
	_, err := s.Store(t.Context(), record("torn").earlier[:1])
	require.NoError(t, err)
	for range 2 {
		_, err = s.Store(t.Context(), []Record{record("torn"), record("whole")})
		require.NoError(t, err)
	}
	assert.Equal(t, 6, count(t, s, EnrichedStream))
	require.NoError(t, s.Sweep(t.Context(), time.Now()))
	assert.Equal(t, 3, count(t, s, EnrichedStream))
}

func TestNotesCannotUseUpTheDiskOfMessages(t *testing.T) {
	messages, notes := prepareNotes(t, triage.Retention{MaxAge: time.Hour, MaxEvents: 100, MaxBytes: 16e6})
	var err error
	for i := 0; err == nil; i++ {
		require.Less(t, i, 10)
		err = notes.Accept(t.Context(), triage.Delivery{Notes: []triage.Note{{Patient: triage.Scalar(fmt.Sprint(i)), Text: strings.Repeat("a", 1<<20)}}})
	}
	assert.ErrorContains(t, err, "maximum bytes")
	assert.NoError(t, messages.SendOne(t.Context(), triage.Message{Text: "help"}))
}
