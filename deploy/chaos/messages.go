package chaos

import (
	"context"
	"encoding/json/v2"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"kwanza/consumer/broker"
	"kwanza/desk/store"
)

// checkMessages follows each to one result and one place in a ticket. It returns the people who are owed a reply.
func (t *Trial) checkMessages(ctx context.Context, v *Verdict) (owed map[string]bool, _ error) {
	messages, err := t.js.Stream(ctx, broker.MessageStream)
	if err != nil {
		return nil, err
	}
	v.Messages = int(t.messages.accepted.Load())
	v.Repeats = int(messages.CachedInfo().State.LastSeq) - v.Messages
	results, places := make([]int, v.Messages), make([]int, v.Messages)
	numbers, owed, err := t.countResults(ctx, results, v)
	if err != nil {
		return nil, err
	}
	if err := t.countPlaces(ctx, numbers, places, v); err != nil {
		return nil, err
	}
	for number := range v.Messages {
		if results[number] != 1 || places[number] != 1 {
			v.wrong("message %d has %d results and %d places in tickets", number, results[number], places[number])
		}
	}
	return owed, nil
}

// countResults returns each key's message.
func (t *Trial) countResults(ctx context.Context, counts []int, v *Verdict) (numbers map[string]int, owed map[string]bool, _ error) {
	numbers, owed = map[string]int{}, map[string]bool{}
	return numbers, owed, t.eachStored(ctx, broker.ResultStream, "", func(event jetstream.Msg) error {
		var result struct {
			ID        string `json:"id"`
			From      string `json:"from"`
			Gateway   string `json:"gateway"`
			Key       string `json:"key"`
			DecidedBy string `json:"decided_by"`
			Reply     string `json:"reply"`
		}
		err := json.Unmarshal(event.Data(), &result)
		number, badID := strconv.Atoi(result.ID)
		if err != nil || badID != nil || number >= len(counts) || result.From != sender(int64(number)) || !strings.HasSuffix(event.Subject(), "."+result.Key) {
			v.wrong("%s is the result of no message that was sent", event.Subject())
		} else if counts[number], numbers[result.Key] = counts[number]+1, number; result.DecidedBy == "fallback" {
			v.Fallbacks++
		}
		if result.Reply != "" && result.Gateway != "" {
			owed[result.From] = true
		}
		return nil
	})
}

// countPlaces also holds each ticket to its own count of messages.
func (t *Trial) countPlaces(ctx context.Context, numbers map[string]int, counts []int, v *Verdict) error {
	type place struct{ key, person string }
	places, err := store.Select(ctx, t.db, func(p *place) []any { return []any{&p.key, &p.person} },
		`SELECT e.key, t.person FROM ticket_entries e JOIN tickets t ON t.id = e.ticket WHERE e.nth > 0`)
	if err != nil {
		return err
	}
	for _, p := range places {
		if number, known := numbers[p.key]; !known {
			v.wrong("a ticket has message %s, which has no result", p.key)
		} else if counts[number]++; p.person != sender(int64(number)) {
			v.wrong("message %d is in another person's ticket", number)
		}
	}
	miscounted, err := store.Column[int64](ctx, t.db, `
		SELECT t.id FROM tickets t LEFT JOIN ticket_entries e ON e.ticket = t.id AND e.nth > 0
		GROUP BY t.id HAVING COUNT(e.key) <> t.messages OR COUNT(DISTINCT e.nth) <> t.messages`)
	for _, ticket := range miscounted {
		v.wrong("ticket %d does not hold the messages that it counts", ticket)
	}
	return err
}
