package hl7

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"kwanza/gateway"
	"kwanza/triage"
)

var timestamp = regexp.MustCompile(`^(\d{8}(?:\d\d){0,3})(\.\d{1,9})?([+-]\d{4})?$`)

// time reads a timestamp of a day or finer, and returns zero for anything
// else. One without an offset has that of MSH-7. If that has none either, it
// is read as UTC and is not exact.
func (m *message) time(field string) (at time.Time, exact bool) {
	parts := timestamp.FindStringSubmatch(m.value(field, 1))
	if parts == nil {
		return time.Time{}, false
	}
	digits, fraction, offset := parts[1], parts[2], parts[3]
	if sent := timestamp.FindStringSubmatch(m.value(m.header.field(7), 1)); sent != nil {
		offset = cmp.Or(offset, sent[3])
	}
	at, _ = time.Parse("20060102150405-0700", (digits + "000000")[:14]+fraction+cmp.Or(offset, "+0000"))
	return at, offset != "" && len(digits) > len("20060102")
}

// writtenAt spells the first field that holds a time. It gives the date alone sooner than invent a zone.
func (m *message) writtenAt(fields ...string) triage.Scalar {
	for _, field := range append(fields, m.header.field(7)) {
		switch at, exact := m.time(field); {
		case at.IsZero():
		case exact:
			return triage.Scalar(at.Format(time.RFC3339))
		default:
			return triage.Scalar(at.Format(time.DateOnly))
		}
	}
	return ""
}

// version goes by the latest of the times at which the record says that it
// changed. MSH-7 counts only where those will not do, since an interface
// engine may stamp it afresh on a resend.
func (m *message) version(status triage.Status, amended bool, changes ...string) triage.Scalar {
	var changed time.Time
	for _, field := range changes {
		for repetition := range strings.SplitSeq(field, m.repetition) {
			if at, _ := m.time(repetition); at.After(changed) {
				changed = at
			}
		}
	}
	sent, _ := m.time(m.header.field(7))
	// Many senders leave the record's times as they were when they cancel or correct it.
	if changed.IsZero() || status == triage.Withdrawn && sent.After(changed) {
		changed = sent
	}
	version := gateway.Version(changed, status, amended)
	if amended {
		version += triage.Scalar("-" + gateway.Stamp(sent))
	}
	return version
}
