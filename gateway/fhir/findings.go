package fhir

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kwanza/triage"
	"kwanza/triage/prose"
)

// What the labels mean, in lower case. The starter's come first, and then
// those of public corpora. Any other label gives an Observation that claims
// no more than that the note mentions it.
var (
	diseases   = []string{"cancer", "other_disease", "disease", "disease_disorder"}
	symptoms   = []string{"condition", "sign_symptom", "symptom"}
	procedures = []string{"procedure", "therapeutic_procedure", "diagnostic_procedure"}
	// A modifier is no finding. It is noted on the one that it describes.
	modifiers = []string{
		"anatomic_location", "differential_consideration", "icd", "negation_cue", "qualifier_modifier",
		"remission_condition", "temporal_constraint", "negation", "qualifier", "temporal",
	}
)

// Resources returns a resource for each finding and sentiment of a result. The
// same result always gives the same ids, so writing it as withdrawn marks what
// was written before as entered in error.
func Resources(result *triage.Enriched, withdrawn bool) []Resource {
	var resources []Resource
	for i, m := range mentionsOf(result.Findings) {
		if !m.is(modifiers) {
			resource := derived(result, m.resourceType(), fmt.Sprintf("e%d", i+1), m.Span, withdrawn)
			m.describe(&resource)
			resources = append(resources, resource)
		}
	}
	for i, sentiment := range result.Sentiments {
		resource := derived(result, "Observation", fmt.Sprintf("s%d", i+1), sentiment.Span, withdrawn)
		resource.Code = ownConcept("sentiment/"+sentiment.Domain, "Sentiment of a sentence on "+sentiment.Domain)
		resource.Value = ownConcept(sentiment.Sentiment, sentiment.Sentiment)
		resources = append(resources, resource)
	}
	return resources
}

// mention is an entity with those that its relations lead to.
type mention struct {
	triage.Entity
	sites, details []triage.Entity
}

func mentionsOf(findings triage.Findings) []*mention {
	mentions, byID := make([]*mention, len(findings.Entities)), map[string]*mention{}
	for i, entity := range findings.Entities {
		mentions[i] = &mention{Entity: entity}
		byID[entity.ID] = mentions[i]
	}
	for _, relation := range findings.Relations {
		head, tail := byID[relation.Head], byID[relation.Tail]
		if head == nil || tail == nil {
			continue
		}
		if relation.Type == "Is_located" {
			head.sites = append(head.sites, tail.Entity)
		}
		if relation.Type == "Modified_by" || tail.is(modifiers) {
			head.details = append(head.details, tail.Entity)
		}
		// The stage of a mother's cancer is not the patient's either.
		if relation.Type == "Modified_by" && !head.isOwn() && tail.isOwn() {
			tail.Context = head.Context
		}
	}
	return mentions
}

func (m *mention) is(labels []string) bool { return slices.Contains(labels, strings.ToLower(m.Type)) }

// isOwn reports whether the note says that the patient has or had it.
func (m *mention) isOwn() bool {
	return m.Subject == prose.Patient && (m.Assertion == prose.Present || m.Assertion == prose.Historical)
}

func (m *mention) resourceType() string {
	switch {
	case m.isOwn() && m.is(diseases):
		return "Condition"
	case m.isOwn() && m.is(procedures):
		return "Procedure"
	}
	return "Observation"
}

// describe puts a concept in the resource's code only if it is the patient's
// own. Whoever selects by code, and heeds no status or extension, then never
// meets a denied, possible or family finding.
func (m *mention) describe(r *Resource) {
	named, assertion := conceptOf(m.Entity), string(cmp.Or(m.Assertion, prose.Possible))
	switch {
	case r.Type != "Observation":
		r.Code = named
		for _, site := range m.sites {
			r.BodySite = append(r.BodySite, conceptOf(site))
		}
	case m.isOwn() && m.is(symptoms):
		r.Code, r.Value = named, ownConcept(assertion, assertion)
	case m.isOwn():
		r.Code, r.Value = ownConcept("mention/"+m.Type, "Mentioned in a note: "+m.Type), named
	case m.Subject == prose.Patient && m.Assertion == prose.Absent:
		r.Code, r.Value = ownConcept("denied", "Denied or absent finding"), named
	case m.Subject == prose.Patient:
		r.Code, r.Value = ownConcept("considered", "Possible finding, not established"), named
	default:
		r.Code, r.Value = ownConcept("other-person/"+assertion, "Finding of a family member or other person: "+assertion), named
	}
	if m.isOwn() || m.Assertion == prose.Absent {
		r.ModifierExtension = append(r.ModifierExtension, extension{URL: polarityURL, Boolean: new(m.isOwn())})
	}
	if m.Assertion == prose.Historical {
		r.Note = append(r.Note, annotation{"The note gives this as history."})
	}
	for _, detail := range m.details {
		r.Note = append(r.Note, annotation{"Described as: " + plainly.Replace(oneLine(detail.Text))})
	}
}

func conceptOf(entity triage.Entity) concept {
	named := concept{Text: cmp.Or(oneLine(entity.Text), oneLine(entity.Type), "unknown")}
	if code := entity.Code; code.Code != "" && isURI(code.System) {
		named.Coding = []coding{{code.System, oneLine(code.Code), oneLine(code.Display)}}
	}
	return named
}

func ownConcept(code, text string) concept {
	return concept{Coding: []coding{{System: ownSystem, Code: oneLine(code)}}, Text: oneLine(text)}
}
