package hl7

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwanza/gateway"
	"kwanza/triage"
)

// Assigning authorities that say what kind of number it is, and not whose.
var anonymous = []string{"MR", "MRN", "PI", "PID", "ID", "EPI", "NPI", "EHR", "EMR", "HIS", "HOSP", "HOSPITAL", "LOCAL", "L"}

// patient names the person of a PID by their record number, or else by their first id.
func (m *message) patient(pid segment) (triage.Scalar, error) {
	ids := append(strings.Split(pid.field(3), m.repetition), pid.field(2))
	ids = slices.DeleteFunc(ids, func(id string) bool { return m.value(id, 1) == "" })
	if len(ids) == 0 {
		return "", errors.New("the message names no patient in PID-3")
	}
	id := ids[max(0, slices.IndexFunc(ids, func(id string) bool { return m.value(id, 5) == "MR" || m.value(id, 5) == "MRN" }))]
	if len(id) > gateway.MaxNameBytes {
		return "", fmt.Errorf("PID-3 is longer than %d bytes", gateway.MaxNameBytes)
	}
	system := m.designator(m.part(id, 4), m.subcomponent)
	if system == "" {
		system = cmp.Or(m.designator(m.part(id, 6), m.subcomponent), m.facility())
	} else if slices.Contains(anonymous, strings.ToUpper(system)) {
		system = m.facility() + "/" + system
	}
	return gateway.Scoped(system, m.value(id, 1)), nil
}

// designator names an organization or system, as FHIR would where it has a universal id.
func (m *message) designator(field, delimiter string) string {
	parts := segment(strings.SplitN(field, delimiter, 4))
	local, universal := m.value(parts.field(0), 1), m.value(parts.field(1), 1)
	prefix, isURI := map[string]string{"ISO": "urn:oid:", "UUID": "urn:uuid:", "GUID": "urn:uuid:", "URI": ""}[m.code(parts, 2)]
	if isURI && universal != "" {
		return prefix + strings.TrimPrefix(universal, prefix)
	}
	return strings.Trim(local+"/"+universal, "/")
}

func (m *message) application() string { return m.designator(m.header.field(3), m.component) }

func (m *message) facility() string {
	return cmp.Or(m.designator(m.header.field(4), m.component), m.application(), "hl7")
}

// number reads the number of a document or order, with the namespace that follows it.
func (m *message) number(field string) string {
	return m.unescape(strings.TrimRight(strings.TrimSpace(field), m.component))
}

// noteID scopes a number by its sender, since no two agree on theirs. It returns "" for none.
func (m *message) noteID(number string) triage.Scalar {
	if number == "" {
		return ""
	}
	return gateway.Scoped(strings.TrimSuffix(m.facility()+"/"+m.application(), "/"), number)
}
