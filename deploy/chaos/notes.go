package chaos

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"kwanza/consumer/broker"
	"kwanza/desk/store"
	"kwanza/triage"
)

const (
	// A note comes for each noteShare messages. One in longShare has a result in parts, which a fault can come between.
	noteShare, longShare = 100, 250
	sentence             = "No fever but has cough.\n"
	longNote             = 9000 // sentences
)

func (t *Trial) publishNote(ctx context.Context) error {
	number := t.notes.next()
	note := triage.Note{ID: triage.Scalar(strconv.FormatInt(number, 10)), Patient: triage.Scalar(fmt.Sprint("patient-", number%people)), Text: sentence}
	if (number+1)%longShare == 0 {
		note.Text = strings.Repeat(sentence, longNote)
	}
	err := insist(ctx, 5*time.Second, func(ctx context.Context) error {
		return t.broker.Accept(ctx, triage.Delivery{Notes: []triage.Note{note}})
	})
	if err != nil {
		return fmt.Errorf("publish a note: %w", err)
	}
	t.notes.accepted.Add(1)
	return nil
}

// checkNotes follows each to one result, and to one whole and current entry of the index.
func (t *Trial) checkNotes(ctx context.Context, v *Verdict) error {
	v.Notes = int(t.notes.accepted.Load())
	results, unread := map[string]int{}, map[string]bool{}
	if err := t.eachStored(ctx, broker.EnrichedStream, broker.Notes.Filter("", 0, ""), func(event jetstream.Msg) error {
		var result triage.Enriched
		err := json.Unmarshal(event.Data(), &result)
		results[string(result.ID)]++
		if unread[string(result.ID)] = result.Unread; result.Unread {
			v.Fallbacks++
		}
		return err
	}); err != nil {
		return err
	}
	type entry struct {
		id     string
		unread bool
	}
	entries, err := store.Select(ctx, t.db, func(e *entry) []any { return []any{&e.id, &e.unread} }, `SELECT note_id, unread FROM note_results WHERE is_current`)
	if err != nil {
		return err
	}
	places := map[string]int{}
	for _, e := range entries {
		if places[e.id]++; e.unread && !unread[e.id] {
			v.wrong("note %s has lost a part of its result", e.id)
		}
	}
	for number := range v.Notes {
		if id := strconv.Itoa(number); results[id] != 1 || places[id] != 1 {
			v.wrong("note %s has %d results and %d places in the index", id, results[id], places[id])
		}
	}
	return nil
}
