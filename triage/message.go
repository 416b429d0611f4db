package triage

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"
	"slices"
	"strings"
)

// MaxMessageBytes limits a message's JSON.
const MaxMessageBytes = 64 << 10

// Message is the event on kwanza.in.sms.
type Message struct {
	ID   Scalar `json:"id,omitzero"`
	From Scalar `json:"from"`
	Text string `json:"text"`
	// These four are passed on and never relied on, so any spelling will do.
	To         jsontext.Value `json:"to,omitzero"`
	Gateway    jsontext.Value `json:"gateway,omitzero"`
	Language   jsontext.Value `json:"language,omitzero"`
	ReceivedAt jsontext.Value `json:"received_at,omitzero"`
	// Run asks for a fresh result for a message that already has one.
	Run Scalar `json:"run,omitzero"`
	// ReplayOf is set on a message that was republished from history.
	ReplayOf *Original      `json:"replay_of,omitzero"`
	Meta     jsontext.Value `json:"meta,omitzero"`
}

// DecodeMessage reads an event. Its errors name the fault and quote nothing
// from the event, so they are safe in logs and headers.
func DecodeMessage(data []byte) (Message, error) {
	if err := checkSize(data, MaxMessageBytes); err != nil {
		return Message{}, err
	}
	var event struct {
		Message
		From *Scalar `json:"from"` // empty for a withheld number
		Text *Scalar `json:"text"`
	}
	if err := json.Unmarshal(data, &event, Lenient); err != nil {
		return Message{}, DescribeJSONError(err)
	}
	switch {
	case event.Text == nil:
		return Message{}, errors.New(`"text" is missing`)
	case event.From == nil:
		return Message{}, errors.New(`"from" is missing`)
	}
	event.Message.From, event.Message.Text = *event.From, string(*event.Text)
	return event.Message, nil
}

// Key names the message's result. A publisher's retry has the same key; a
// reused id with other text has another. For a message without an id, origin
// stands in: its place in a stream or file.
func (m Message) Key(origin string) string {
	if m.ID != "" {
		origin = ""
	}
	return keyOf(string(m.From), string(m.ID), origin, m.Text, string(m.Run))
}

// MetaField returns a top-level scalar of Meta as text, or "" if there is none. Its name may be in another case, as a table's header often is.
func (m Message) MetaField(name string) string {
	var fields map[string]jsontext.Value
	if json.Unmarshal(m.Meta, &fields, Lenient) != nil {
		return ""
	}
	if field, exact := fields[name]; exact {
		return TextOf(field)
	}
	for _, other := range slices.Sorted(maps.Keys(fields)) {
		if strings.EqualFold(other, name) {
			return TextOf(fields[other])
		}
	}
	return ""
}
