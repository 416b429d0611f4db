package desk

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kwanza/desk/accounts"
	"kwanza/triage"
)

// longestIntent is in bytes. An agent may name an intent that the model has yet to learn.
const longestIntent = 100

var errUrgency = accounts.Invalid("the urgency must be emergency, high, normal or low")

// Lower makes a ticket less urgent because things have changed, and so publishes no feedback.
// It is [ErrUnread] unless seen is the ticket's Messages.
func (d *Desk) Lower(ctx context.Context, who *accounts.Account, id int64, seen int, urgency triage.Urgency) (*Ticket, error) {
	return d.actOn(ctx, who, "lower", id, func(_ context.Context, c *change, t *Ticket) error {
		switch err := c.maySettle(t, who, seen); {
		case !slices.Contains(triage.Urgencies, urgency):
			return errUrgency
		case err != nil || urgency == t.Urgency:
			return err
		case urgency > t.Urgency:
			return accounts.Invalid("that is above the ticket's urgency; to raise it, correct a message")
		}
		c.tell(t, who.Name, "lowered it from %s to %s", t.Urgency, urgency)
		c.lower(t, urgency)
		return nil
	})
}

func (c *change) lower(t *Ticket, urgency triage.Urgency) {
	t.Urgency = urgency
	t.extend(c.now, c.Deadlines[urgency])
}

// Correct says what one of a ticket's messages really was, and publishes that as feedback. A greater urgency
// raises an open ticket, which then needs an answer and follows the routes. A lesser one lowers it as far as its other messages allow.
func (d *Desk) Correct(ctx context.Context, who *accounts.Account, id int64, key string, truth triage.Truth) (*Ticket, error) {
	truth.Intent = strings.TrimSpace(truth.Intent)
	return d.actOn(ctx, who, "correct", id, func(ctx context.Context, c *change, t *Ticket) error {
		if err := checkTruth(truth); err != nil {
			return err
		}
		if err := c.mayChange(t, who); err != nil && t.State != Closed {
			return err
		}
		message, err := c.message(ctx, t, key)
		if err != nil || truth.Or(message.Truth) == message.Truth {
			return err
		}
		if err := c.amend(ctx, message, truth); err != nil {
			return err
		}
		c.post(Feedback, key, t.ID, triage.Feedback{Key: key, Truth: truth, By: triage.Scalar(who.Name)})
		c.tell(t, who.Name, "marked a message as %s", strings.Trim(truth.Intent+", "+truth.Urgency.String(), ", "))
		if t.Cause == key {
			t.explain(&message.Entry)
		}
		if truth.Urgency == 0 || t.State == Closed {
			return nil
		}
		return c.reconsider(ctx, t, message)
	})
}

func checkTruth(truth triage.Truth) error {
	switch {
	case truth == triage.Truth{}:
		return accounts.Invalid("a correction needs an intent or an urgency")
	case truth.Urgency != 0 && !slices.Contains(triage.Urgencies, truth.Urgency):
		return errUrgency
	case len(truth.Intent) > longestIntent || !utf8.ValidString(truth.Intent) || strings.ContainsFunc(truth.Intent, unicode.IsControl):
		return accounts.Invalid("an intent is a name of up to %d bytes, on one line", longestIntent)
	}
	return nil
}

func (c *change) message(ctx context.Context, t *Ticket, key string) (*body, error) {
	if triage.IsKey(key) {
		found, err := selectEntries(ctx, c.tx, `key = $1 AND ticket = $2 AND nth > 0`, key, t.ID)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			return &found[0], nil
		}
	}
	return nil, fmt.Errorf("that message of ticket %d: %w", t.ID, accounts.ErrNotFound)
}

// amend stores a message's truth, by which it is counted from then on.
func (c *change) amend(ctx context.Context, message *body, truth triage.Truth) error {
	c.count(message, -1)
	message.Truth = truth.Or(message.Truth)
	c.count(message, 1)
	encoded, err := message.encode()
	if err == nil {
		_, err = c.tx.Exec(ctx, `UPDATE ticket_entries SET urgency = $2, body = $3 WHERE key = $1`, message.Key, int(message.Settled().Urgency), encoded)
	}
	return err
}

// reconsider brings an open ticket in line with a message whose urgency has been corrected.
func (c *change) reconsider(ctx context.Context, t *Ticket, message *body) error {
	if urgency := message.Truth.Urgency; urgency > t.Urgency {
		t.raise(urgency, c.now, c.Deadlines[urgency])
		t.explain(&message.Entry)
		return c.follow(ctx, t, c.reroute(t, &message.Entry), urgency, true)
	}
	greatest, err := selectEntries(ctx, c.tx, `ticket = $1 AND `+gravestMessage, t.ID)
	if err != nil {
		return err
	}
	if urgency := greatest[0].Settled().Urgency; urgency < t.Urgency {
		c.lower(t, urgency)
	}
	if greatest[0].Settled().Urgency == t.Urgency {
		t.explain(&greatest[0].Entry)
	}
	return nil
}

// reroute returns the queue of a message that an agent has raised. As with one that a
// rule raises, the routine intent that the model ranked first has no say in it.
func (c *change) reroute(t *Ticket, message *Entry) string {
	router := c.Policy().Router
	if router == nil {
		return t.Queue
	}
	meta, _ := json.Marshal(message.Meta, triage.Lenient) // a map of strings cannot fail
	return router.Route(&triage.Result{
		Message:  triage.Message{Meta: meta},
		Decision: triage.Decision{Urgency: message.Truth.Urgency, Intent: cmp.Or(message.Truth.Intent, message.Decision.DangerIntent)},
	})
}
