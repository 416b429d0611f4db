package dataset

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	"kwanza/triage"
)

// entry is a row with all of its cells. A JSON object's cells are its scalars, and its keys their header.
type entry struct {
	Row
	*header
	cells []string
	// object is the line of a JSON file, valid until the next entry, and others its keys that no message has.
	object []byte
	others map[string]jsontext.Value
	// ordinal counts the rows from 1.
	ordinal int
	// fault is why it was rejected, if it was.
	fault error
}

// takeAt returns a cell and empties it, so that what no one takes is left for [entry.rest].
func (e *entry) takeAt(column int) string {
	cell := cellAt(e.cells, column)
	if cell != "" {
		e.cells[column] = ""
	}
	return strings.TrimSpace(unguard(cell))
}

// take is takeAt for the column with the earliest of some folded names.
func (e *entry) take(names ...string) string { return e.takeAt(e.first(names...)) }

// takeJSON is take for a field that is passed on, and nil for an empty cell.
func (e *entry) takeJSON(name string) jsontext.Value {
	if cell := e.take(name); cell != "" {
		return quote(cell)
	}
	return nil
}

// takeKey leaves a key that is not a result's, such as another helpdesk's own.
func (e *entry) takeKey() string {
	key := strings.ToLower(strings.TrimSpace(cellAt(e.cells, e.first("key"))))
	if !triage.IsKey(key) {
		return ""
	}
	e.take("key")
	return key
}

// rest returns a JSON line's own meta, or else the cells that are left, joined to the object in a column "meta".
func (e *entry) rest() (jsontext.Value, error) {
	if len(e.Meta) > 0 && e.Meta.Kind() != 'n' {
		return e.Meta, nil
	}
	var own jsontext.Value
	if cell := jsontext.Value(cellAt(e.cells, e.first("meta"))); cell.Kind() == '{' && cell.IsValid(triage.Lenient) {
		own = jsontext.Value(e.take("meta"))
	}
	var fields map[string]jsontext.Value
	for i, name := range e.names {
		if name == "" || i == e.text || i == e.label || i == e.id || i == e.from {
			continue
		}
		if cell := e.takeAt(i); cell != "" && fields[name] == nil {
			if fields == nil {
				fields = map[string]jsontext.Value{}
			}
			fields[name] = quote(cell)
		}
	}
	if fields == nil {
		return own, nil
	}
	if own != nil {
		if err := json.Unmarshal(own, &fields, triage.Lenient); err != nil {
			return nil, triage.DescribeJSONError(err)
		}
	}
	return json.Marshal(fields, triage.Lenient, json.Deterministic(true))
}

func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // it fails on a broken byte, but has replaced it
	return quoted
}

func (e *entry) reject(fault error) *Rejection { return &Rejection{e.Place, fault.Error()} }
