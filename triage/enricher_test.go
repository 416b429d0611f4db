package triage

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kwanza/triage/prose"
)

// wordFinder finds each "cancer", takes "despair" for a Negative Mood, and panics at "poison".
type wordFinder struct{}

func (wordFinder) ID() string { return "words" }

func (wordFinder) Find(_ context.Context, sentences []string) ([]Findings, error) {
	found := make([]Findings, len(sentences))
	for i, sentence := range sentences {
		if strings.Contains(sentence, "poison") {
			panic(sentence)
		}
		if before, _, has := strings.Cut(sentence, "cancer"); has {
			found[i].Entities = []Entity{{ID: "T1", Type: "Cancer", Span: prose.Span{End: 6}.Moved(utf8.RuneCountInString(before))}}
		}
		if strings.Contains(sentence, "despair") {
			found[i].Sentiments = []Sentiment{{Domain: "Mood", Sentiment: "Negative", Span: prose.Span{End: len(sentence)}}}
		}
	}
	return found, nil
}

func enrich(t *testing.T, notes ...Note) []Enriched {
	e := Enricher{Finder: wordFinder{}, Policy: NotePolicy{Reviews: []Review{
		{Name: "cancer", Queue: "oncology", Urgency: Normal, Types: []string{"Cancer"}, Assertions: []prose.Assertion{prose.Present}},
		{Name: "mood", Queue: "psychiatry", Urgency: High, Domains: []string{"Mood"}, Sentiments: []string{"Negative"}},
	}}}
	inputs := make([]NoteInput, len(notes))
	for i, note := range notes {
		inputs[i].Note = note
	}
	results, err := e.Enrich(t.Context(), inputs)
	require.NoError(t, err)
	return results
}

func TestTheMostUrgentReviewOfThePatientsOwnFindingsDecides(t *testing.T) {
	for text, queue := range map[string]string{
		"Has cancer.": "oncology", "Has cancer. In despair.": "psychiatry",
		"No cancer.": NoteQueue, "Mother had cancer.": NoteQueue, "Rule out cancer.": NoteQueue, "": NoteQueue,
	} {
		assert.Equal(t, queue, enrich(t, Note{Text: text})[0].Queue, text)
	}
	assert.Equal(t, `review "cancer" matched Cancer (present), at character 4`, enrich(t, Note{Text: "Has cancer."})[0].Reason)
	assert.Empty(t, enrich(t, Note{Text: "Has cancer.", Status: Withdrawn})[0].Entities)
}

func TestARepeatedSentenceKeepsItsOwnPlaceAndContext(t *testing.T) {
	entities := enrich(t, Note{Text: "Diagnoses:\n39° cancer\nFamily History:\n39° cancer"})[0].Entities
	require.Len(t, entities, 2)
	assert.Equal(t, []any{"T1", 15, prose.Patient}, []any{entities[0].ID, entities[0].Start, entities[0].Subject})
	assert.Equal(t, []any{"T2", "cancer", prose.Other}, []any{entities[1].ID, entities[1].Text, entities[1].Subject})
}

func TestANoteThatFailsTheModelGoesToAPersonAlone(t *testing.T) {
	results := enrich(t, Note{Text: "Has cancer."}, Note{Text: "Took poison."}, Note{Text: "Well."})
	assert.Equal(t, []bool{false, true, false}, []bool{results[0].Unread, results[1].Unread, results[2].Unread})
	assert.Equal(t, []Urgency{Normal, High, Low}, []Urgency{results[0].Urgency, results[1].Urgency, results[2].Urgency})
}

func TestAResultInPartsComesOutWhole(t *testing.T) {
	line := rapid.SampledFrom([]string{"No cancer.\n", "In despair.\n", "\x01\x02\x03\"🙂\n", "cancer °C\n"})
	rapid.Check(t, func(r *rapid.T) {
		text, limit := strings.Join(rapid.SliceOfN(line, 0, 300).Draw(r, "lines"), ""), rapid.IntRange(1500, 9000).Draw(r, "limit")
		result := enrich(t, Note{Patient: "p", Text: text})[0]
		parts, err := result.EncodeParts(limit)
		require.NoError(r, err)
		for _, part := range parts {
			require.LessOrEqual(r, len(part), limit)
		}
		joined, err := DecodeEnriched(parts)
		require.NoError(r, err)
		want, _ := result.Encode()
		got, _ := joined.Encode()
		require.Equal(r, string(want), string(got))
		if len(parts) > 1 {
			torn, err := DecodeEnriched(parts[1:])
			require.NoError(r, err)
			require.True(r, torn.Unread)
			require.Empty(r, torn.Entities)
		}
	})
}

func TestANoteNeedsItsPatientAndText(t *testing.T) {
	for event, fault := range map[string]string{
		`{"text": "a"}`: `"patient" is missing`, `{"patient": 7}`: `"text" is missing`,
		`{"patient": 7, "status": "Withdrawn"}`: `needs the "id"`, `{"patient": 7, "text": "", "status": "draft"}`: `"status" must be`,
	} {
		_, err := DecodeNote([]byte(event))
		assert.ErrorContains(t, err, fault)
	}
}

func TestANoteFitsExactlyWhenItsEventDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		note := Note{Patient: "p", Text: rapid.StringMatching(`[a\x00"🙂]{0,20}`).Draw(t, "text")}
		event, err := json.Marshal(note)
		require.NoError(t, err)
		assert.NoError(t, note.CheckSize(len(event)))
		assert.ErrorContains(t, note.CheckSize(len(event)-1), "the limit is")
	})
}

func FuzzPartsGiveAWholeResultOrAnUnreadOne(f *testing.F) {
	f.Add([]byte(`{"text":"No cancer.","entities":[{"id":"T1"}],"part":1,"parts":2}`), []byte(`{"patient":"p","urgency":"low","part":2,"parts":2}`))
	f.Fuzz(func(t *testing.T, first, last []byte) {
		var said Enriched
		if result, err := DecodeEnriched([][]byte{first, last}); err == nil && json.Unmarshal(last, &said, Lenient) == nil {
			assert.Zero(t, result.Parts)
			if said.Parts != 0 && (said.Parts != 2 || !jsontext.Value(first).IsValid(Lenient)) {
				assert.True(t, result.Unread)
				assert.Zero(t, result.Findings)
			}
		}
	})
}

func FuzzDecodeNote(f *testing.F) {
	f.Add([]byte(`{"id": 1, "patient": "a|1", "text": "fever", "version": 2, "status": "FINAL", "meta": {}}`))
	f.Fuzz(func(t *testing.T, event []byte) {
		if note, err := DecodeNote(event); err == nil {
			data, err := (&Enriched{Note: note, Urgency: Low}).Encode()
			require.NoError(t, err)
			again, err := DecodeEnriched([][]byte{data})
			require.NoError(t, err)
			require.Equal(t, note.Key(""), again.Note.Key(""))
		}
	})
}

func TestTheModelAddsOnlyTheCuesThatTheRulesLack(t *testing.T) {
	for cue, want := range map[string]prose.Assertion{"Hakuna": prose.Absent, "No": prose.Present} {
		text := []rune(cue + "; homa")
		found := Findings{
			Entities:  []Entity{{ID: "cue", Span: prose.Span{End: len(cue)}}, {ID: "fever", Span: prose.Span{Start: len(cue) + 2, End: len(text)}}},
			Relations: []Relation{{Type: "Is_negated", Head: "fever", Tail: "cue", Score: 0.9}},
		}
		found.qualify(text, prose.Sentences(text))
		assert.Equal(t, want, found.Entities[1].Assertion, cue)
	}
}
