package dataset

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"iter"
	"strconv"
	"strings"
	"time"

	"kwanza/triage"
)

// Nobody is the sender or patient of a row that names none, as it is on the command line.
const Nobody = "cli"

// History reads past messages as [Rows] does, with what the file knows of each: its time, its label, what was decided
// then, and its other cells as Meta. A row without a result's key gets the one that `kwanza triage` gives it.
// If something was decided, a Confidence or Danger that the file lacks is -1.
func History(path string, columns Columns, clock Clock) iter.Seq2[triage.Past, error] {
	columns.kind = ofMessages
	return history(path, columns, clock, func(e *entry, times *timeline, fault error) (past triage.Past, err error) {
		if fault != nil {
			return past, fault
		}
		if past.AcceptedAt, err = times.require(e); err != nil {
			return past, err
		}
		if fault := e.fillPast(&past); fault != nil {
			return past, e.reject(fault)
		}
		return past, nil
	})
}

// history turns each row, or its rejection, into a T.
func history[T any](path string, columns Columns, clock Clock, convert func(*entry, *timeline, error) (T, error)) iter.Seq2[T, error] {
	columns.time = clock.Column
	return func(yield func(T, error) bool) {
		var none T
		if err := clock.check(); err != nil {
			yield(none, err)
			return
		}
		times := newTimeline(path, columns, clock)
		for e, err := range entries(path, columns) {
			item, err := convert(&e, times, err)
			if err != nil {
				item = none
			}
			if _, rejected := errors.AsType[*Rejection](err); !yield(item, err) || err != nil && !rejected {
				return
			}
		}
	}
}

func (e *entry) fillPast(past *triage.Past) (fault error) {
	past.Message, past.Truth.Intent = e.Message, e.Label
	past.From = cmp.Or(past.From, Nobody)
	if past.Key = e.takeKey(); past.Key == "" {
		past.Key = past.Message.Key(strconv.Itoa(e.Line))
	}
	if to := e.takeJSON("to"); to != nil {
		past.To = to
	}
	if e.object != nil {
		e.take("receivedat") // the message has it
	}
	if past.Truth.Urgency, fault = parseUrgency(e.take(trueUrgency)); fault != nil {
		return fault
	}
	if fault = e.fillDecided(&past.Result); fault != nil {
		return fault
	}
	past.Meta, fault = e.rest()
	return fault
}

// fillDecided reads a result's own fields, or an export's predicted_ ones.
func (e *entry) fillDecided(r *triage.Result) error {
	field := func(name string) string { return e.take(predicted + name) }
	if e.result {
		field = func(name string) string { return e.take(name, predicted+name) }
	}
	if fault := takeDecision(r, field); fault != nil {
		return fault
	}
	if r.Intent == "" && r.Urgency == 0 {
		r.Decision = triage.Decision{}
	}
	r.Reason, r.DecidedBy, r.Model, r.Policy = field("reason"), triage.Decider(field("decidedby")), field("model"), field("policy")
	r.Unfamiliar, r.Unsure = strings.EqualFold(field("unfamiliar"), "true"), strings.EqualFold(field("unsure"), "true")
	r.ProcessedAt = processedAt(field("processedat"))
	if intents := e.others["intents"]; e.result && intents != nil && json.Unmarshal(intents, &r.Intents, triage.Lenient) != nil {
		return errors.New(`its "intents" are not those of a result`)
	}
	return nil
}

// processedAt is only passed on, so one that a spreadsheet has respelled is dropped.
func processedAt(cell string) (at time.Time) {
	if cell != "" {
		at, _ = time.Parse(time.RFC3339, cell)
	}
	return at
}
