package findings_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/desk/findings"
	"kwanza/triage"
	"kwanza/triage/prose"
	"kwanza/triage/terms"
)

type query = findings.Query

func noteOf(patient, written, text string, marks ...func(*result)) *result {
	r := &result{Note: note{Patient: triage.Scalar(patient), ID: triage.Scalar("of " + written), WrittenAt: triage.Scalar(written), Text: text}, AcceptedAt: noon}
	r.Key = r.Note.Key("")
	for _, mark := range marks {
		mark(r)
	}
	return r
}

func spanOf(r *result, text string) prose.Span {
	start := utf8.RuneCountInString(r.Text[:strings.Index(r.Text, text)])
	return prose.Span{Start: start, End: start + utf8.RuneCountInString(text)}
}

func mention(text, kind string, assertion prose.Assertion, subject prose.Subject) func(*result) {
	return func(r *result) {
		r.Entities = append(r.Entities, triage.Entity{Type: kind, Span: spanOf(r, text), Text: text, Context: prose.Context{Assertion: assertion, Subject: subject}})
	}
}

func has(text string) func(*result) { return mention(text, "Condition", prose.Present, prose.Patient) }

func coded(code triage.Code) func(*result) {
	return func(r *result) { r.Entities[len(r.Entities)-1].Code = code }
}

func mood(sentence, sentiment string) func(*result) {
	return func(r *result) {
		r.Sentiments = append(r.Sentiments, triage.Sentiment{Domain: "Mood", Sentiment: sentiment, Span: spanOf(r, sentence)})
	}
}

func day(text string) time.Time {
	date, _ := time.Parse(time.DateOnly, text)
	return date
}

func patientsOf(t *testing.T, index *findings.Index, q query) string {
	var patients []string
	for _, member := range collect(t, index.Cohort(t.Context(), q)) {
		patients = append(patients, member.Patient)
	}
	return strings.Join(patients, " ")
}

func clinic() []*result {
	stroke := func(assertion prose.Assertion, subject prose.Subject) func(*result) {
		return mention("stroke", "Other_disease", assertion, subject)
	}
	return []*result{
		noteOf("amina", "2024-03-31T23:30:00-05:00", "Seen at 39°C. Has had a stroke today. Feels hopeless.",
			stroke(prose.Present, prose.Patient), coded(triage.Code{System: "urn:test", Code: "T:1"}), mood("Feels hopeless.", "Negative")),
		noteOf("amina", "20240105", "Reports Chest  Pain.", has("Chest  Pain")),
		noteOf("baraka", "2024-04-01", "History of stroke. Cheerful.", stroke(prose.Historical, prose.Patient), mood("Cheerful.", "Positive")),
		noteOf("chiku", "last week", "No stroke. Has chest pain.", stroke(prose.Absent, prose.Patient), has("chest pain")),
		noteOf("dalia", "2024-02-01", "Mother had a stroke.", stroke(prose.Present, prose.Other)),
		noteOf("eli", "2024-02-02", "Possible stroke.", stroke(prose.Possible, prose.Patient)),
		noteOf("faraji", "2024-02-03", "Had a stroke.", stroke(prose.Present, prose.Patient)),
		noteOf("faraji", "2024-02-03", "", func(r *result) { r.Status = triage.Withdrawn }),
	}
}

func TestCohortSelectsByPatientsOwnCurrentFindings(t *testing.T) {
	stroke := []string{"stroke"}
	only := func(assertion prose.Assertion) []prose.Assertion { return []prose.Assertion{assertion} }
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(), clinic()...))
		for _, c := range []struct {
			query query
			want  string
		}{
			{query{}, "amina baraka chiku dalia eli"},
			{query{Has: stroke}, "amina baraka"},
			{query{Has: []string{" CHEST pain"}}, "amina chiku"},
			{query{Has: []string{"pain"}}, ""},
			{query{Has: []string{"other disease"}}, "amina baraka"},
			{query{Has: []string{"t:1", "urn:test|T:1"}}, "amina"},
			{query{Has: []string{"urn:other|T:1"}}, ""},
			{query{Has: []string{"stroke", "chest pain"}}, "amina"},
			{query{Has: []string{"gout", "stroke"}}, ""},
			{query{Has: stroke, Assertions: only(prose.Absent)}, "chiku"},
			{query{Lacks: stroke}, "chiku dalia eli"},
			{query{Lacks: []string{"stroke", "chest pain"}}, "dalia eli"},
			{query{Has: stroke, Lacks: []string{"chest pain"}}, "baraka"},
			{query{Lacks: stroke, Assertions: only(prose.Possible)}, "baraka chiku dalia"},
			{query{Lacks: stroke, Assertions: only(prose.Absent)}, "baraka chiku dalia eli"},
			{query{Sentiments: []string{"mood = NEGATIVE"}}, "amina"},
			{query{Sentiments: []string{"Thought Content=Neutral"}}, ""},
			{query{Has: stroke, To: day("2024-03-31")}, "amina"},
			{query{Has: stroke, From: day("2024-04-01")}, "baraka"},
			{query{From: day("2024-06-01"), To: day("2024-06-01")}, "chiku"},
			{query{Lacks: stroke, To: day("2024-01-31")}, "amina"},
		} {
			assert.Equal(t, c.want, patientsOf(t, index, c.query), "%+v", c.query)
		}
	})
}

func TestEvidenceQuotesSentencesInOrderOfDate(t *testing.T) {
	notes := clinic()
	march, january := notes[0], notes[1]
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(), notes...))
		members := collect(t, index.Cohort(t.Context(), query{Has: []string{"stroke", "chest pain"}, Sentiments: []string{"mood=negative"}}))
		require.Len(t, members, 1)
		assert.Equal(t, [][]string{
			{"amina", "no", "has chest pain", "2024-01-05", string(january.ID), "Chest  Pain", "present", "", "Reports Chest Pain.", january.Key},
			{"amina", "no", "has stroke", "2024-03-31", string(march.ID), "stroke", "present", "T:1", "Has had a stroke today.", march.Key},
			{"amina", "no", "mood=negative", "2024-03-31", string(march.ID), "Mood=Negative", "", "", "Feels hopeless.", march.Key},
		}, members[0].Rows())

		members = collect(t, index.Cohort(t.Context(), query{Lacks: []string{"stroke"}}))
		require.Len(t, members, 3)
		assert.Equal(t, "No stroke.", members[0].Evidence[0].Sentence)
		assert.Equal(t, [][]string{{"dalia", "no", "", "", "", "", "", "", "", ""}}, members[1].Rows())
		assert.Len(t, members[1].Rows()[0], len(findings.Columns))
		assert.Equal(t, prose.Possible, members[2].Evidence[0].Assertion)
	})
}

func TestUnreadNoteLeavesLackUnsure(t *testing.T) {
	unread := noteOf("amina", "2024-02-01", "Has gout.", func(r *result) { r.Unread = true })
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(), noteOf("amina", "2024-01-01", "Has fever.", has("fever")), unread))
		members := collect(t, index.Cohort(t.Context(), query{Lacks: []string{"gout"}}))
		assert.Equal(t, []findings.Member{{Patient: "amina", Unsure: true, Evidence: []findings.Evidence{
			{Criterion: "lacks gout", NoteID: string(unread.ID), Key: unread.Key, Date: "2024-02-01", Finding: findings.UnreadNote},
		}}}, members)
		for _, sure := range []query{{Has: []string{"fever"}}, {Lacks: []string{"gout"}, To: day("2024-01-31")}} {
			assert.False(t, collect(t, index.Cohort(t.Context(), sure))[0].Unsure)
		}
	})
}

func TestConceptCoversFortyThousandNarrowerOnes(t *testing.T) {
	var obo strings.Builder
	obo.WriteString("format-version: 1.2\nontology: t\n\n[Term]\nid: T:0\nname: growth\n")
	for i := 1; i <= 40_000; i++ {
		fmt.Fprintf(&obo, "\n[Term]\nid: T:%d\nname: growth kind %d\nis_a: T:%d\n", i, i, i/10)
	}
	path := filepath.Join(t.TempDir(), "growths.obo")
	require.NoError(t, os.WriteFile(path, []byte(obo.String()), 0o600))
	terminology, err := terms.Load(t.Context(), path)
	require.NoError(t, err)
	code, found := terminology.Resolve("T:39999")
	require.True(t, found)

	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(),
			noteOf("amina", "", "Has a lump.", has("lump"), coded(code)),
			noteOf("baraka", "", "Has a growth.", has("growth")),
			noteOf("chiku", "", "Has a cyst.", has("cyst"), coded(triage.Code{System: "urn:other", Code: code.Code}))))
		assert.Equal(t, "amina baraka", patientsOf(t, index, query{Has: []string{"Growth"}, Terminology: terminology}))
		assert.Equal(t, "chiku", patientsOf(t, index, query{Lacks: []string{"growth"}, Terminology: terminology}))
		assert.Equal(t, "amina", patientsOf(t, index, query{Has: []string{"T:39"}, Terminology: terminology}))
		assert.Empty(t, patientsOf(t, index, query{Has: []string{"T:38"}, Terminology: terminology}))
		assert.Equal(t, "baraka", patientsOf(t, index, query{Has: []string{"growth"}}))
	})
}

func TestEndlessSentenceIsQuotedAroundItsFinding(t *testing.T) {
	r := noteOf("amina", "", "")
	var text strings.Builder
	for i := range 20_000 {
		name := fmt.Sprint("sign", i)
		r.Entities = append(r.Entities, triage.Entity{Text: name, Span: prose.Span{End: len(name)}.Moved(text.Len()),
			Context: prose.Context{Assertion: prose.Present, Subject: prose.Patient}})
		text.WriteString(name + " ")
	}
	r.Text = text.String()
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(), r))
		sentence := collect(t, index.Cohort(t.Context(), query{Has: []string{"sign12345"}}))[0].Evidence[0].Sentence
		assert.Contains(t, sentence, "sign12345")
		assert.Less(t, len(sentence), 1100)
	})
}

func TestMistakeInQueryIsNamed(t *testing.T) {
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(), noteOf("amina", "", "Sleeps badly.", func(r *result) {
			r.Sentiments = []triage.Sentiment{{Domain: "Sleep", Sentiment: "Poor"}}
		})))
		assert.Equal(t, "amina", patientsOf(t, index, query{Sentiments: []string{"sleep=poor"}}))
		for want, q := range map[string]query{
			`unknown domain "Mod"; known: appearance, interpersonal, mood, occupation, sleep,`: {Sentiments: []string{"Mod=Negative"}},
			`unknown sentiment "Bad"; known: negative, neutral, poor, positive`:                {Sentiments: []string{"Mood=Bad"}},
			`"Mood" must be a domain and a sentiment`:                                          {Sentiments: []string{"Mood"}},
			`unknown assertion "denied"`:                                                       {Assertions: []prose.Assertion{"denied"}},
			`a concept is empty`:                                                               {Lacks: []string{" "}},
			`the first day, 2024-02-01, is after the last`:                                     {From: day("2024-02-01"), To: day("2024-01-31")},
		} {
			var got error
			for _, err := range index.Cohort(t.Context(), q) {
				got = err
			}
			assert.ErrorContains(t, got, want)
		}
	})
}
