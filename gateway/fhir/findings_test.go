package fhir

import (
	"encoding/json/v2"
	"testing"

	models "github.com/samply/golang-fhir-models/fhir-models/fhir"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/triage"
	"kwanza/triage/prose"
)

func entity(label, text string, assertion prose.Assertion) triage.Entity {
	return triage.Entity{ID: text, Type: label, Text: text, Span: prose.Span{End: len(text)}, Context: prose.Context{Assertion: assertion, Subject: prose.Patient}}
}

func sample() *triage.Enriched {
	result := &triage.Enriched{Key: "k", Model: "starter"}
	result.Note = triage.Note{ID: "https://north.test|DocumentReference/d1", Patient: "North Clinic|77", WrittenAt: "2026-03-01"}
	result.Entities = []triage.Entity{
		entity("Cancer", "melanoma", prose.Present),
		entity("Anatomic_location", "back", prose.Present),
		entity("Stage", "stage II", prose.Present),
		entity("Procedure", "excision", prose.Historical),
		entity("Condition", "fever", prose.Present),
		entity("Other_disease", "stroke", prose.Absent),
		entity("My own\tlabel", "aspirin", prose.Present),
	}
	result.Entities[0].Code = triage.Code{System: "http://snomed.info/sct", Code: "372244006", Display: "Malignant melanoma"}
	result.Relations = []triage.Relation{{Type: "Is_located", Head: "melanoma", Tail: "back"}, {Type: "Modified_by", Head: "melanoma", Tail: "stage II"}}
	result.Sentiments = []triage.Sentiment{{Domain: "Mood", Sentiment: "Negative", Span: prose.Span{Start: 3, End: 9}}}
	return result
}

// through returns a resource as a FHIR library writes it again, having checked that it lost nothing.
func through[T any](t *testing.T, resource Resource, unmarshal func([]byte) (T, error)) T {
	data, err := json.Marshal(resource)
	require.NoError(t, err)
	parsed, err := unmarshal(data)
	require.NoError(t, err)
	again, err := json.Marshal(parsed)
	require.NoError(t, err)
	assert.JSONEq(t, string(data), string(again))
	return parsed
}

func TestFHIRLibraryReadsEveryResource(t *testing.T) {
	var got []string
	for _, withdrawn := range []bool{false, true} {
		for _, r := range Resources(sample(), withdrawn) {
			var status string
			switch r.Type {
			case "Condition":
				status = *through(t, r, models.UnmarshalCondition).VerificationStatus.Coding[0].Code
			case "Procedure":
				status = through(t, r, models.UnmarshalProcedure).Status.Code()
			default:
				status = through(t, r, models.UnmarshalObservation).Status.Code()
			}
			assert.Equal(t, derivationURL, r.Extension[0].URL)
			assert.Equal(t, sourceURL, r.ModifierExtension[0].URL)
			if assert.Equal(t, withdrawn, status == "entered-in-error"); !withdrawn {
				got = append(got, r.ID+" "+r.Type+" "+status+": "+r.Code.Text+"; "+r.Value.Text)
			}
		}
	}
	assert.Equal(t, []string{
		"k-e1 Condition unconfirmed: melanoma; ",
		"k-e3 Observation preliminary: Mentioned in a note: Stage; stage II",
		"k-e4 Procedure unknown: excision; ",
		"k-e5 Observation preliminary: fever; present",
		"k-e6 Observation preliminary: Denied or absent finding; stroke",
		"k-e7 Observation preliminary: Mentioned in a note: My own label; aspirin",
		"k-s1 Observation preliminary: Sentiment of a sentence on Mood; Negative",
	}, got)
	assert.Equal(t, []concept{{Text: "back"}}, Resources(sample(), false)[0].BodySite)
}

func TestWithdrawalHasTheSameIDs(t *testing.T) {
	standing, withdrawn := Resources(sample(), false), Resources(sample(), true)
	require.Len(t, withdrawn, len(standing))
	for i, r := range standing {
		assert.Equal(t, r.Type+r.ID, withdrawn[i].Type+withdrawn[i].ID)
	}
}

func TestOnlyThePatientsOwnFindingIsAResourcesCode(t *testing.T) {
	for _, label := range []string{"Cancer", "Other_disease", "Condition", "Procedure", "Drug"} {
		for _, context := range [][2]string{{"absent", "patient"}, {"possible", "patient"}, {"present", "other"}, {"historical", "other"}, {"absent", "other"}, {}} {
			result := sample()
			result.Entities, result.Sentiments = result.Entities[:3], nil
			result.Entities[0].Type, result.Entities[0].Assertion, result.Entities[0].Subject = label, prose.Assertion(context[0]), prose.Subject(context[1])
			resources := Resources(result, false)
			require.Len(t, resources, 2, "the finding and its stage")
			for _, r := range resources {
				assert.Equal(t, "Observation", r.Type)
				assert.Regexp(t, `^(denied|considered|other-person/\w+)$`, r.Code.Coding[0].Code)
			}
		}
	}
}

func TestRecordNumberIsNeverTakenForAnID(t *testing.T) {
	for patient, want := range map[triage.Scalar]reference{
		"https://north.test/r4|Patient/77": {Reference: "https://north.test/r4/Patient/77"},
		"fhir|Patient/77":                  {Reference: "Patient/77"},
		"https://north.test/Patient|77":    {Identifier: identifier{System: "https://north.test/Patient", Value: "77"}},
		"NORTH|77":                         {Identifier: identifier{Value: "77", Assigner: &reference{Display: "NORTH"}}},
		"77":                               {Identifier: identifier{Value: "77"}},
	} {
		assert.Equal(t, want, referenceTo(patient))
	}
}
