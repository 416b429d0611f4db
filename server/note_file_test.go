package server

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/triage"
)

func TestIndentedNotesReadAsTheirLinesDo(t *testing.T) {
	read := func(content string) (notes []triage.Note, _ error) {
		for delivery, err := range NoteFile(t.Context(), policyFile(t, content), "", nil) {
			if err != nil {
				return nil, err
			}
			assert.Empty(t, delivery.Unreadable)
			notes = append(notes, delivery.Notes...)
		}
		return notes, nil
	}
	const indented = "{\r\n  \"patient\": 7,\r\n  \"text\": \"Has fever.\"\r\n}\r\n"
	notes, err := read("\uFEFF" + indented + indented)
	require.NoError(t, err)
	assert.Equal(t, []triage.Note{{Patient: "7", Text: "Has fever."}, {Patient: "7", Text: "Has fever."}}, notes)
	_, err = read(indented + indented[:20])
	assert.ErrorContains(t, err, "JSON")
}
