package fhir

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"kwanza/gateway"
	"kwanza/triage"
)

const (
	// unknownServer scopes the ids of resources that do not say where they are from.
	unknownServer = "fhir"
	// uriSystem is FHIR's system for a value that is unique by itself.
	uriSystem = "urn:ietf:rfc:3986"
)

// source names the server that a resource's own id and relative links belong to.
func (r *reader) source(e *entry, doc document) string {
	if r.server != nil {
		return cmp.Or(e.base, r.server.String())
	}
	declared, _, _ := strings.Cut(doc.Meta.Source, "#") // what follows differs with each request
	return cmp.Or(e.base, declared, unknownServer)
}

// name returns "server|Type/id", or "" for a link that means nothing outside its resource.
func (l link) name(source string) triage.Scalar {
	if base, kind, id := l.split(); kind != "" {
		return gateway.Scoped(cmp.Or(base, source), kind+"/"+id)
	}
	if strings.HasPrefix(string(l), "urn:") {
		return gateway.Scoped(uriSystem, string(l))
	}
	_, search, _ := strings.Cut(string(l), "?")
	query, _ := url.ParseQuery(search) // returns the part that it could read
	if system, value, found := strings.Cut(query.Get("identifier"), "|"); found {
		return identifier{System: system, Value: value}.name(source)
	}
	return identifier{Value: query.Get("identifier")}.name(source)
}

func (i identifier) name(source string) triage.Scalar {
	if i.Value == "" {
		return ""
	}
	if i.System == "" && i.Assigner != nil && (i.Assigner.Reference != "" || i.Assigner.Display != "") {
		source += "/" + cmp.Or(string(i.Assigner.Reference), i.Assigner.Display)
	}
	return gateway.Scoped(cmp.Or(i.System, source), i.Value)
}

func (i identifier) isRecordNumber() bool {
	return i.Type != nil && slices.ContainsFunc(i.Type.Coding, func(c coding) bool { return c.Code == "MR" })
}

// preferred names the record number among some identifiers, or else the first.
func preferred(identifiers []identifier, source string) triage.Scalar {
	identifiers = slices.DeleteFunc(slices.Clone(identifiers), func(i identifier) bool { return i.Value == "" })
	if len(identifiers) == 0 {
		return ""
	}
	return identifiers[max(0, slices.IndexFunc(identifiers, identifier.isRecordNumber))].name(source)
}

// noteID returns "" for a resource that has no identity.
func (r *reader) noteID(e *entry, doc document) triage.Scalar {
	source := r.source(e, doc)
	if e.ID != "" {
		return gateway.Scoped(source, e.Kind+"/"+string(e.ID))
	}
	if _, kind, _ := e.address.split(); kind != "" {
		return e.address.name(source)
	}
	return cmp.Or(doc.MasterIdentifier.name(source), preferred(doc.Identifier, source), e.address.name(source))
}

// targetID returns the id of the note that another points at.
func (r *reader) targetID(e *entry, doc document, target reference) (triage.Scalar, error) {
	if strings.HasPrefix(string(target.Reference), "urn:") {
		found, err := e.resolve(target.Reference)
		if err != nil {
			return "", err
		}
		if found != nil {
			var other document
			err := decode(found.resource, &other)
			return r.noteID(found, other), err
		}
	}
	source := r.source(e, doc)
	return cmp.Or(target.Reference.name(source), target.Identifier.name(source)), nil
}

// patient names a note's subject. A patient of the configured server goes by
// their id there, even where the Patient is at hand: a later notification
// will come without it, and must reach the same person.
func (r *reader) patient(e *entry, doc document) (triage.Scalar, error) {
	subject, source := doc.Subject, r.source(e, doc)
	found, err := e.resolve(subject.Reference)
	if err != nil {
		return "", err
	}
	base, kind, _ := subject.Reference.split()
	if found != nil {
		base, kind = cmp.Or(base, found.base, e.base), found.Kind
	}
	if kind = cmp.Or(kind, subject.Type, "Patient"); kind != "Patient" {
		return "", errors.New("the subject is not a Patient")
	}
	name := subject.Reference.name(cmp.Or(base, source))
	if _, literal, _ := subject.Reference.split(); found != nil && (literal == "" || r.server == nil || base != r.server.String()) {
		var person struct {
			Identifier []identifier `json:"identifier"`
		}
		if err := decode(found.resource, &person); err != nil {
			return "", err
		}
		name = cmp.Or(preferred(person.Identifier, cmp.Or(base, source)), name)
	}
	if name = cmp.Or(subject.Identifier.name(source), name); name == "" {
		return "", errors.New("the resource names no patient in its subject")
	}
	if max(len(name), len(source)) > gateway.MaxNameBytes {
		return "", fmt.Errorf("the name of the patient or server is longer than %d bytes", gateway.MaxNameBytes)
	}
	return name, nil
}
