package desk_test

import (
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kwanza/desk"
	"kwanza/desk/accounts"
	"kwanza/desk/store"
	"kwanza/desk/store/storetest"
	"kwanza/triage"
)

const (
	emergency, high, normal, low = triage.Emergency, triage.High, triage.Normal, triage.Low
	lease                        = 2 * time.Minute
	mother, neighbour, staff     = "+254712345678", "+254722000111", "+254733999888"
)

var (
	morning   = time.Date(2027, 3, 10, 8, 0, 0, 0, time.UTC)
	deadlines = map[triage.Urgency]time.Duration{emergency: 5 * time.Minute, high: 30 * time.Minute, normal: 4 * time.Hour, low: 24 * time.Hour}

	amina, baraka = agent("Amina"), agent("Baraka")
	chief         = &accounts.Account{Name: "Chief", Roles: []accounts.Role{accounts.Supervisor}, Capacity: 3}
)

func agent(name string, queues ...string) *accounts.Account {
	return &accounts.Account{Name: name, Roles: []accounts.Role{accounts.Agent}, Queues: queues, Capacity: 3}
}

// world is a desk with a clock to move, and couriers that keep what they are given.
type world struct {
	*desk.Desk
	t       require.TestingT
	ctx     context.Context
	db      *store.DB
	elapsed atomic.Int64
	results atomic.Int64

	mu     sync.Mutex
	sent   map[desk.Outlet][]string
	outage error
	// tracked is for replicas that are made from then on.
	tracked bool
}

func each(t *testing.T, test func(*testing.T, *world)) {
	storetest.Each(t, func(t *testing.T, db *store.DB) { test(t, newWorld(t.Context(), t, db)) })
}

func newWorld(ctx context.Context, t require.TestingT, db *store.DB) *world {
	w := &world{t: t, ctx: ctx, db: db, sent: map[desk.Outlet][]string{}}
	w.Desk = w.replica()
	return w
}

// replica returns another desk on the same database, as after a restart.
func (w *world) replica() *desk.Desk {
	couriers := map[desk.Outlet]desk.Courier{}
	for _, outlet := range []desk.Outlet{desk.Replies, desk.Feedback, desk.Alerts} {
		couriers[outlet] = func(_ context.Context, _ string, event []byte) error {
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.outage == nil {
				w.sent[outlet] = append(w.sent[outlet], string(event))
			}
			return w.outage
		}
	}
	return desk.New(w.db, desk.Settings{
		Tracked: w.tracked,
		Lease:   lease, Deadlines: deadlines, Numbers: []accounts.Role{accounts.Supervisor},
		Policy: func() desk.Policy {
			return desk.Policy{Router: onCall{}, Queues: []string{"general", "on-call", "billing"}}
		},
		Escalation: desk.Escalation{From: high, Staff: []string{staff}}, Couriers: couriers,
		Now: func() time.Time { return morning.Add(time.Duration(w.elapsed.Load())) },
		Canned: []desk.Canned{
			{Name: "Hours", Intents: []string{"hours"}, Text: triage.Wording{{Text: "We open at 8."}}},
			{Name: "Go now", Intents: []string{"bleeding"}, Text: triage.Wording{{Language: "sw", Text: "Nenda sasa."}, {Language: "en", Text: "Go now."}}},
		},
	})
}

// onCall routes emergencies there, those from Lamu to billing, and all else to general.
type onCall struct{}

func (onCall) Route(result *triage.Result) string {
	switch {
	case result.Urgency != emergency:
		return "general"
	case result.MetaField("county") == "Lamu":
		return "billing"
	}
	return "on-call"
}

// pass moves the clock, and lets the desk see it.
func (w *world) pass(d time.Duration) {
	w.elapsed.Add(int64(d))
	require.NoError(w.t, w.Tend(w.ctx))
}

// result makes one that was accepted just now. An emergency is routed to on-call.
func (w *world) result(from string, urgency triage.Urgency, text string) *triage.Result {
	r := &triage.Result{
		Message: triage.Message{From: triage.Scalar(from), Text: text}, Key: fmt.Sprintf("%032x", w.results.Add(1)), Queue: "general", AcceptedAt: w.Now(),
		Decision: triage.Decision{Urgency: urgency, Intent: "hours", Reason: "its intent is " + urgency.String()},
	}
	if urgency == emergency {
		r.Queue, r.Intent = "on-call", "bleeding"
	}
	return r
}

// receive returns the ticket of the last result.
func (w *world) receive(results ...*triage.Result) int64 {
	require.NoError(w.t, w.Receive(w.ctx, results...))
	return column[int64](w, `SELECT ticket FROM ticket_entries WHERE key = $1`, results[len(results)-1].Key)[0]
}

func (w *world) write(from string, urgency triage.Urgency) int64 {
	return w.receive(w.result(from, urgency, "habari"))
}

func column[Value any](w *world, query string, args ...any) []Value {
	values, err := store.Column[Value](w.ctx, w.db, query, args...)
	require.NoError(w.t, err)
	return values
}

func (w *world) must(ticket *desk.Ticket, err error) *desk.Ticket {
	require.NoError(w.t, err)
	return ticket
}

func (w *world) read(id int64) *desk.Conversation {
	conversation, err := w.Conversation(w.ctx, chief, id, 0)
	require.NoError(w.t, err)
	return conversation
}

func (w *world) entries(id int64, kind desk.Kind) (entries []desk.Entry) {
	for _, entry := range w.read(id).Entries {
		if entry.Kind == kind {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (w *world) list(who *accounts.Account, listing desk.Listing) (ids []int64) {
	page, err := w.List(w.ctx, who, listing)
	require.NoError(w.t, err)
	for _, ticket := range page.Tickets {
		ids = append(ids, ticket.ID)
	}
	return ids
}

func draft(text string) desk.Draft { return desk.Draft{Token: rand.Text(), Text: text} }

// answer claims a ticket, and replies to all of it.
func (w *world) answer(who *accounts.Account, id int64) {
	w.must(w.Reply(w.ctx, who, id, w.must(w.Claim(w.ctx, who, id)).Messages, draft("pole")))
}

func (w *world) close(who *accounts.Account, id int64) {
	w.must(w.Close(w.ctx, who, id, w.read(id).Messages))
}

// published dispatches an outlet, and returns all that has ever left by it.
func published[Event any](w *world, outlet desk.Outlet) []Event {
	require.NoError(w.t, w.Dispatch(w.ctx, outlet))
	events := make([]Event, len(w.sent[outlet]))
	for i, event := range w.sent[outlet] {
		require.NoError(w.t, json.Unmarshal([]byte(event), &events[i]))
	}
	return events
}

// report gives a provider's word on the last reply.
func (w *world) report(state triage.State) {
	replies := published[triage.Reply](w, desk.Replies)
	require.NoError(w.t, w.Track(w.ctx, triage.Progress{Key: replies[len(replies)-1].Key(), State: state, UpdatedAt: w.Now()}))
}

// enrol stores an account whose owner can sign in.
func (w *world) enrol(account *accounts.Account) {
	directory := accounts.NewDirectory(w.db)
	_, link, err := directory.Add(w.ctx, accounts.Operator, *account)
	require.NoError(w.t, err)
	_, err = directory.SetPassword(w.ctx, link, "", "a few words will do", "")
	require.NoError(w.t, err)
}

func refusal(_ any, err error) error { return err }

func (w *world) exec(statement string, args ...any) {
	require.NoError(w.t, refusal(w.db.Exec(w.ctx, statement, args...)))
}
