package config

import (
	"bytes"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/triage"
	"kwanza/triage/prose"
)

var clinic = Vocabulary{
	Entities: []string{"Cancer"}, Domains: []string{"Thought Content"}, Sentiments: []string{"Negative"},
	Concept: func(name string) []triage.Code {
		return map[string][]triage.Code{"lymphoma": {{System: "s", Code: "1", Display: "lymphoma"}, {System: "s", Code: "2"}}}[name]
	},
}

func notePolicy(t *testing.T, file string) (triage.NotePolicy, error) {
	c, err := Parse("k.yaml", []byte(file))
	require.NoError(t, err)
	return c.NotePolicy(clinic)
}

func TestReviewsTakeTheModelsSpellingAndNarrowerConcepts(t *testing.T) {
	policy, err := notePolicy(t, `notes:
  reviews:
    - {name: a, queue: q, urgency: high, domain: thought content, sentiment: NEGATIVE}
    - {name: b, queue: q, urgency: normal, concept: lymphoma}`)
	require.NoError(t, err)
	assert.Equal(t, []triage.Review{
		{Name: "a", Queue: "q", Urgency: triage.High, Domains: clinic.Domains, Sentiments: clinic.Sentiments},
		{Name: "b", Queue: "q", Urgency: triage.Normal, Assertions: []prose.Assertion{prose.Present},
			Concepts: map[triage.Code]bool{{System: "s", Code: "1"}: true, {System: "s", Code: "2"}: true}},
	}, policy.Reviews)
}

func TestMistakesInReviewsAreAllNamedByLine(t *testing.T) {
	_, err := notePolicy(t, `notes:
  reviews:
    - {name: a, queue: q, urgency: high, domain: Thougt Content}
    - {name: b, queue: q, urgency: high, concept: limphoma, assertion: maybe}
    - {name: c, queue: q, urgency: high}
ehr: {write_findings: on}`)
	assert.EqualError(t, err, `k.yaml:3: the model for notes has no domain "Thougt Content"; did you mean "Thought Content"?
k.yaml:4: unknown assertion "maybe"; use present, absent, possible or historical
k.yaml:4: no terminology under notes has the concept "limphoma"
k.yaml:5: a review asks either for a domain and its sentiment, or for an entity or concept and its assertion
k.yaml:6: write_findings needs a fhir_server`)
}

func TestTheTemplatesReviewsWorkOnceUncommented(t *testing.T) {
	var file bytes.Buffer
	require.NoError(t, WriteNoteTemplate(&file, "my model", clinic))
	policy, err := notePolicy(t, regexp.MustCompile(`(?m)^    # `).ReplaceAllString(file.String(), "    "))
	require.NoError(t, err)
	assert.Len(t, policy.Reviews, 2)
}
