// Package fhir reads clinical notes from FHIR R4 in JSON, from files and over
// HTTP, and writes their findings as resources.
package fhir

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"

	"kwanza/triage"
)

// maxFailures is how many fetches in a row may find the server unavailable
// before one Read stops waiting for it.
const maxFailures = 5

// counted are the resource types that are counted by name. A sender cannot add to them.
var counted = strings.Fields(`AllergyIntolerance Appointment Binary Bundle CarePlan CareTeam Claim Composition Condition Coverage Device
	DiagnosticReport Encounter ExplanationOfBenefit Goal ImagingStudy Immunization Location Media Medication MedicationAdministration
	MedicationRequest MedicationStatement MessageHeader Observation OperationOutcome Organization Parameters Patient Practitioner
	PractitionerRole Procedure Provenance QuestionnaireResponse ServiceRequest Specimen SubscriptionStatus Task`)

// Read yields a delivery for each resource of its input: one resource, a Bundle
// or NDJSON. The server, if not nil, is asked for what the input only points
// at, and a note that needs it while it is down is unreadable. An error means
// that the rest of the input was not read, and is the last thing yielded.
func Read(ctx context.Context, data io.Reader, server *Client) iter.Seq2[triage.Delivery, error] {
	return func(yield func(triage.Delivery, error) bool) {
		(&reader{server: server}).read(ctx, data, yield)
	}
}

type reader struct {
	server   *Client
	failures int
	outage   error
	// values counts those at the top of the input, and last is the latest Bundle among them.
	values int
	last   *bundle
}

func (r *reader) read(ctx context.Context, data io.Reader, yield func(triage.Delivery, error) bool) {
	emit := func(delivery triage.Delivery) bool {
		if ctx.Err() != nil { // which is no fault of the resource
			yield(triage.Delivery{}, ctx.Err())
			return false
		}
		return yield(delivery, nil)
	}
	for value, err := range values(data) {
		if err != nil {
			yield(triage.Delivery{}, fmt.Errorf("read FHIR, after %d resources: %w", r.values, err))
			return
		}
		r.values++
		if !r.visit(ctx, newEntry(value, ""), 0, emit) {
			return
		}
	}
	if r.values == 0 {
		emit(unreadable(nil, fmt.Errorf("%w: the input is empty", errNotFHIR)))
	}
}

// visit reports whether to go on.
func (r *reader) visit(ctx context.Context, e *entry, depth int, emit func(triage.Delivery) bool) bool {
	if e.Kind != "Bundle" {
		return emit(r.deliver(ctx, e))
	}
	b, err := newBundle(e.resource)
	if depth == maxBundleDepth {
		err = fmt.Errorf("more than %d Bundles lie within each other", maxBundleDepth)
	}
	if err != nil {
		return emit(unreadable(e.resource, err))
	}
	if depth == 0 {
		r.last = b
	}
	if len(b.entries) == 0 {
		return emit(skipped("Bundle"))
	}
	for _, inner := range b.entries {
		if !r.visit(ctx, inner, depth+1, emit) {
			return false
		}
	}
	return true
}

func (r *reader) deliver(ctx context.Context, e *entry) triage.Delivery {
	var notes []triage.Note
	var err error
	switch _, kind, _ := e.address.split(); {
	case e.fault != nil:
		return unreadable(e.bundle.source, e.fault)
	case e.resource == nil && !isNote(kind):
		return skipped(kind)
	case e.resource == nil:
		notes, err = r.fetchNotes(ctx, e)
	case e.Kind == "":
		err = cmp.Or(decode(e.resource, new(head)), fmt.Errorf("%w: it has no resourceType", errNotFHIR))
	case isNote(e.Kind):
		notes, err = r.notes(ctx, e)
	}
	if err == nil && len(notes) == 0 {
		return skipped(e.Kind)
	}
	var delivery triage.Delivery
	if err != nil {
		delivery = unreadable(e.letter(), err)
	}
	delivery.Notes = notes
	return delivery
}

// fetchNotes reads an entry that only names its resource, as an id-only notification's do.
func (r *reader) fetchNotes(ctx context.Context, e *entry) ([]triage.Note, error) {
	if e.deleted {
		return nil, errors.New("a note was deleted, but the notice names no patient, so its findings still stand; mark it entered-in-error instead")
	}
	_, data, err := r.fetch(ctx, e, e.address, jsonType)
	if err != nil {
		return nil, fmt.Errorf("fetch the note: %w", err)
	}
	fetched := newEntry(data, e.address)
	if _, kind, _ := e.address.split(); fetched.Kind != kind {
		return nil, fmt.Errorf("fetch the note: the FHIR server did not answer with a %s", kind)
	}
	e.Kind = fetched.Kind
	return r.notes(ctx, fetched)
}

// fetch gets an address as it is meant in an entry, whose own server may not be the configured one.
func (r *reader) fetch(ctx context.Context, from *entry, address link, accept string) (contentType string, data []byte, err error) {
	if r.server == nil {
		return "", nil, errors.New("no FHIR server is configured")
	}
	if r.failures == maxFailures {
		return "", nil, r.outage
	}
	target, base := string(address), cmp.Or(from.base, r.server.String())
	if strings.HasPrefix(target, "/") && base == r.server.String() && strings.HasPrefix(target, r.server.base.Path+"/") {
		target = base + strings.TrimPrefix(target, r.server.base.Path)
	} else if first, _, _ := strings.Cut(target, "/"); !strings.Contains(first, ":") {
		target = base + "/" + strings.TrimPrefix(target, "/")
	}
	contentType, data, err = r.server.do(ctx, http.MethodGet, target, accept, nil)
	if errors.Is(err, errUnavailable) {
		r.failures, r.outage = r.failures+1, err
	} else {
		r.failures = 0
	}
	return contentType, data, err
}

func isNote(kind string) bool { return kind == "DocumentReference" || kind == "DiagnosticReport" }

func skipped(kind string) triage.Delivery {
	if !slices.Contains(counted, kind) {
		kind = "other"
	}
	return triage.Delivery{Skipped: []string{kind}}
}

func unreadable(data []byte, cause error) triage.Delivery {
	return triage.Delivery{Unreadable: []triage.Unreadable{{Kind: "fhir", Data: bytes.Clone(data), Cause: cause}}}
}
