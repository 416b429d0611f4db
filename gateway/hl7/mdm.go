package hl7

import (
	"cmp"
	"errors"
	"slices"

	"kwanza/gateway"
	"kwanza/triage"
)

// The MDM events come in pairs: a notice, and the same with the document's content.
var (
	notices      = []string{"T01", "T03", "T05", "T07", "T09"}
	addenda      = []string{"T05", "T06"}
	edits        = []string{"T07", "T08"}
	replacements = []string{"T09", "T10"}
)

const cancellation = "T11"

// document reads an MDM message.
func (r reading) document() error {
	if len(r.all("PID")) > 1 || len(r.all("TXA")) > 1 {
		return errors.New("an MDM message must have one PID and one TXA; two messages may have run together")
	}
	patient, err := r.patient(r.first("PID"))
	if err != nil {
		return err
	}
	_, event := r.kind()
	txa, c := r.first("TXA"), r.content(r.segments)
	note := triage.Note{
		ID:        r.noteID(r.number(txa.field(12))),
		Patient:   patient,
		Status:    r.documentStatus(event, txa, c),
		WrittenAt: r.writtenAt(txa.field(4), txa.field(6), txa.field(7)),
		Type:      triage.Scalar(cmp.Or(r.value(txa.field(2), 2), r.value(txa.field(2), 1))),
	}
	amended := slices.Contains(edits, event) || slices.Contains(replacements, event) || c.has("C")
	note.Version = r.version(note.Status, amended, r.first("EVN").field(2), txa.field(8), r.part(txa.field(22), 15))

	parent := r.noteID(r.number(txa.field(13)))
	hasParent := parent != "" && parent != note.ID
	if hasParent && slices.Contains(replacements, event) {
		note.Replaces = parent
	}
	if !hasParent && slices.Contains(addenda, event) { // sent under its parent's number
		note = supplement(note, c)
	}

	before := len(r.into.Notes)
	switch {
	case note.Status == triage.Withdrawn || c.hasBody && c.text != "":
		err = r.add(note, c)
	case c.err == nil && slices.Contains(notices, event):
		r.skip()
	default:
		err = cmp.Or(c.err, errors.New("the document has no text in OBX-5"))
	}
	// The parent is obsolete, whether or not its replacement can be read.
	if note.Replaces != "" && len(r.into.Notes) == before {
		err = cmp.Or(err, r.add(gateway.Withdrawal(patient, parent), content{}))
	}
	return err
}

func (r reading) documentStatus(event string, txa segment, c content) triage.Status {
	completion, availability := r.code(txa, 17), r.code(txa, 19)
	switch {
	case event == cancellation || availability == "CA" || availability == "OB" || completion == "CA" || c.retracted:
		return triage.Withdrawn
	case slices.Contains([]string{"DI", "DO", "IN", "IP", "PA", "PR"}, completion), completion == "" && c.has(unverified...):
		return triage.Preliminary
	}
	return triage.Final
}
