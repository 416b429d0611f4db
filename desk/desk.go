// Package desk turns results into tickets, hands them to agents the most urgent first, and escalates those
// that wait too long. All that it knows is in SQL, so any number of replicas can run it.
//
//	results ─────> Receive ─┐                      ┌─> Replies  ─> kwanza.out.sms
//	the outbox ──> Record  ─┼─> tickets ─> Dispatch┼─> Feedback ─> kwanza.in.feedback
//	kwanza.sent ─> Track   ─┘    ^    ^            └─> Alerts   ─> a webhook
//	                        agents    Tend
//
// A method that takes an account checks its rights, masks what it may not see, and writes the audit.
// A ticket in a queue that an agent does not serve is [accounts.ErrNotFound] to them.
package desk

import (
	"errors"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"kwanza/desk/accounts"
	"kwanza/desk/store"
	"kwanza/triage"
)

// ErrConflict matches each error that says why a ticket, as it now stands, does not allow something.
var ErrConflict = errors.New("conflict")

type conflict string

func (c conflict) Error() string      { return string(c) }
func (conflict) Is(target error) bool { return target == ErrConflict }

// The conflicts. Their words are fit to show.
const (
	ErrNoneWaits  conflict = "no ticket is waiting"
	ErrAtCapacity conflict = "you hold as many tickets as you may; close or release one"
	ErrTaken      conflict = "someone else holds this ticket"
	ErrNotHeld    conflict = "you do not hold this ticket; take it first"
	ErrUnread     conflict = "a message has come that you have not seen; read it first"
	ErrClosed     conflict = "this ticket is closed"
	ErrOpen       conflict = "this person has another ticket, which is open"
)

// Settings say how a desk works, and what it is connected to.
type Settings struct {
	// Lease is how long a ticket stays with an agent who has gone silent.
	Lease time.Duration
	// Deadlines say how long a person may wait for an answer.
	Deadlines  map[triage.Urgency]time.Duration
	Escalation Escalation
	Canned     []Canned
	// Tracked says that [Desk.Track] hears of every reply that is sent. One that it does not hear of in time is then no answer.
	Tracked bool
	// Numbers are the roles that see phone numbers.
	Numbers []accounts.Role
	// Policy returns the one in use, which a roll-out changes.
	Policy func() Policy

	// Couriers publish what leaves the desk. Without one for Alerts, none is made.
	Couriers map[Outlet]Courier
	// Announce tells other replicas of a change. They then call [Desk.Changed].
	Announce func()
	// Person gives every spelling of a number the same one.
	Person func(number string) string
	// Now is the clock. Default: the machine's.
	Now func() time.Time
}

// Policy is what a desk knows of the model and the policy that decide messages.
type Policy struct {
	// Router finds the queue of a message that an agent raises. Without one, its ticket stays where it is.
	Router triage.Router
	// Queues are the routes', and Intents the model's.
	Queues, Intents []string
}

// Desk is safe for concurrent use, also by several processes on one database.
type Desk struct {
	db       *store.DB
	settings Settings
	// writing lets one change of this replica's ask for the lock at a time. Were the replica
	// paused with several in line, each in turn would get the lock and hold up the others.
	writing *semaphore.Weighted
	// watchers is a set of chan struct{}, each with room for one signal.
	mu       sync.Mutex
	watchers map[chan struct{}]bool
}

// New returns the desk that db holds.
func New(db *store.DB, settings Settings) *Desk {
	if settings.Now == nil {
		settings.Now = time.Now
	}
	if settings.Person == nil {
		settings.Person = strings.TrimSpace
	}
	if settings.Policy == nil {
		settings.Policy = func() Policy { return Policy{} }
	}
	if settings.Announce == nil {
		settings.Announce = func() {}
	}
	return &Desk{db: db, settings: settings, writing: semaphore.NewWeighted(1), watchers: map[chan struct{}]bool{}}
}

// Settings returns those that the desk was made with.
func (d *Desk) Settings() Settings { return d.settings }

// Now is the time by which waits and deadlines are to be shown.
func (d *Desk) Now() time.Time { return rounded(d.settings.Now()) }
