package fhir

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"

	"kwanza/triage"
	"kwanza/triage/prose"
)

const (
	derivationURL = "http://hl7.org/fhir/StructureDefinition/derivation-reference"
	sourceURL     = "http://fhir-registry.smarthealthit.org/StructureDefinition/nlp-source"
	polarityURL   = "http://fhir-registry.smarthealthit.org/StructureDefinition/nlp-polarity"

	verificationSystem = "http://terminology.hl7.org/CodeSystem/condition-ver-status"
	// ownSystem has the model's labels, and what else no public terminology names.
	ownSystem = "urn:kwanza:finding"
)

// Resource is a Condition, Procedure or Observation, ready to be marshalled.
type Resource struct {
	Type string `json:"resourceType"`
	ID   string `json:"id"`
	Meta struct {
		Tag []coding `json:"tag"`
	} `json:"meta"`
	Extension         []extension `json:"extension"`
	ModifierExtension []extension `json:"modifierExtension"`

	Status             string       `json:"status,omitzero"`
	VerificationStatus concept      `json:"verificationStatus,omitzero"`
	Code               concept      `json:"code"`
	Subject            reference    `json:"subject"`
	Effective          string       `json:"effectiveDateTime,omitzero"`
	Recorded           string       `json:"recordedDate,omitzero"`
	Value              concept      `json:"valueCodeableConcept,omitzero"`
	BodySite           []concept    `json:"bodySite,omitempty"`
	Note               []annotation `json:"note,omitempty"`
}

type extension struct {
	URL       string      `json:"url"`
	Extension []extension `json:"extension,omitempty"`
	String    string      `json:"valueString,omitzero"`
	Integer   *int        `json:"valueInteger,omitzero"`
	Boolean   *bool       `json:"valueBoolean,omitzero"`
	Reference reference   `json:"valueReference,omitzero"`
}

type annotation struct {
	Text string `json:"text"`
}

// An annotation is Markdown, in which a note's words must stay words.
var plainly = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, "&", `\&`)

// derived returns a resource that says whose it is, and that a model drew it from a stretch of a note.
func derived(result *triage.Enriched, kind, id string, span prose.Span, withdrawn bool) Resource {
	r := Resource{Type: kind, ID: result.Key + "-" + id, Subject: referenceTo(result.Patient)}
	r.Meta.Tag = []coding{{ownSystem, "derived-from-text", "Derived from text by a model"}}
	place := []extension{{URL: "offset", Integer: new(span.Start)}, {URL: "length", Integer: new(span.End - span.Start)}}
	if result.ID != "" {
		place = append([]extension{{URL: "reference", Reference: referenceTo(result.ID)}}, place...)
	}
	r.Extension = []extension{{URL: derivationURL, Extension: place}}
	r.ModifierExtension = []extension{{URL: sourceURL, Extension: []extension{
		{URL: "algorithm", String: "kwanza"}, {URL: "version", String: cmp.Or(result.Model, "unknown")},
	}}}

	status := func(standing string) string {
		if withdrawn || result.Status == triage.Withdrawn {
			return "entered-in-error"
		}
		return standing
	}
	written, _ := firstTime(string(result.WrittenAt))
	switch kind {
	case "Condition":
		r.VerificationStatus.Coding, r.Recorded = []coding{{System: verificationSystem, Code: status("unconfirmed")}}, written
	case "Procedure": // a note names those that are planned as well as those that are done
		r.Status = status("unknown")
	default:
		r.Status, r.Effective = status("preliminary"), written
	}
	return r
}

// referenceTo links to a patient or note that came from a FHIR server by its
// id. It gives any other as an identifier, which is never mistaken for an id.
func referenceTo(name triage.Scalar) reference {
	system, value, scoped := strings.Cut(string(name), "|")
	if !scoped || value == "" {
		system, value = "", string(name)
	}
	if _, kind, _ := link(value).split(); kind == "Patient" || isNote(kind) {
		if system == "" || system == unknownServer {
			return reference{Reference: link(value)}
		}
		if base, _, _ := link(system + "/" + value).split(); base != "" {
			return reference{Reference: link(system + "/" + value)}
		}
	}
	if system == "" || isURI(system) {
		return reference{Identifier: identifier{System: system, Value: value}}
	}
	return reference{Identifier: identifier{Value: value, Assigner: &reference{Display: system}}}
}

func isURI(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.IsAbs() && !strings.ContainsAny(text, " \t\r\n")
}

// oneLine makes text fit for a FHIR code or string.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(letter rune) bool { return letter <= ' ' || unicode.IsSpace(letter) }), " ")
}
