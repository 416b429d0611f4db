package hl7

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"kwanza/triage"
)

const maxOrders = 10_000

// unverified are the values of OBX-11 that come before final.
var unverified = []string{"P", "R", "S", "I"}

// order is one report of an ORU message. A patient's first also has what stands between PID and OBR.
type order struct {
	patient   triage.Scalar
	noPatient error
	orc, obr  segment
	segments  []segment
}

func (r reading) orders() []*order {
	current := &order{noPatient: errors.New("the message has no PID before its results")}
	orders := []*order{current}
	for _, s := range r.segments {
		name := s.name()
		if name == "PID" || (name == "ORC" || name == "OBR") && current.obr != nil {
			current = &order{patient: current.patient, noPatient: current.noPatient}
			orders = append(orders, current)
		}
		switch name {
		case "PID":
			current.patient, current.noPatient = r.patient(s)
		case "ORC":
			current.orc = s
		case "OBR":
			current.obr = s
		case "OBX", "NTE":
			current.segments = append(current.segments, s)
		}
	}
	return slices.DeleteFunc(orders, func(o *order) bool { return o.obr == nil && o.segments == nil })
}

// reports reads an ORU message. An order that cannot be read costs the others nothing.
func (r reading) reports() (err error) {
	orders := r.orders()
	if len(orders) == 0 {
		return errors.New("the message has no OBR or OBX")
	}
	if len(orders) > maxOrders {
		return fmt.Errorf("the message has more than %d orders", maxOrders)
	}
	before := len(r.into.Notes)
	seen := map[[2]triage.Scalar]int{}
	for _, o := range orders {
		id := r.orderID(o)
		key := [2]triage.Scalar{o.patient, id}
		if seen[key]++; id != "" && seen[key] > 1 {
			id += triage.Scalar(fmt.Sprintf("/%d", seen[key]))
		}
		err = cmp.Or(err, r.report(o, id))
	}
	if err == nil && len(r.into.Notes) == before {
		r.skip()
	}
	return err
}

// orderID has the service in it, since the tests of a panel share one number.
func (r reading) orderID(o *order) triage.Scalar {
	number := cmp.Or(r.number(o.obr.field(3)), r.number(o.orc.field(3)), r.number(o.obr.field(2)), r.number(o.orc.field(2)))
	if service := cmp.Or(r.value(o.obr.field(4), 1), r.value(o.obr.field(4), 4), r.value(o.obr.field(4), 2)); number != "" && service != "" {
		number += "/" + service
	}
	return r.noteID(number)
}

func (r reading) report(o *order, id triage.Scalar) error {
	c, result, service := r.content(o.segments), r.code(o.obr, 25), o.obr.field(4)
	note := triage.Note{
		ID:        id,
		Patient:   o.patient,
		Status:    reportStatus(result, c),
		WrittenAt: r.writtenAt(o.obr.field(7), o.obr.field(22)),
		Type:      triage.Scalar(cmp.Or(r.value(service, 2), r.value(service, 5), r.value(service, 1))),
	}
	note.Version = r.version(note.Status, result == "C" || result == "M" || c.has("C", "A", "B"), o.obr.field(22))
	switch {
	case note.Status == triage.Withdrawn:
	case c.text == "":
		return c.err
	case c.has("U"): // "final, and not sent again": what text there is, is not the whole report
		note = supplement(note, c)
	}
	if o.noPatient != nil {
		return o.noPatient
	}
	return r.add(note, c)
}

func reportStatus(result string, c content) triage.Status {
	switch {
	case result == "X" || c.retracted:
		return triage.Withdrawn
	case slices.Contains([]string{"O", "I", "S", "A", "P", "R", "M", "N"}, result), result == "" && c.has(unverified...):
		return triage.Preliminary
	}
	return triage.Final
}
