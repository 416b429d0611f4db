package queue

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"kwanza/triage"
)

const (
	// usualDraws is how many arrivals are drawn under a Load. Near a load of 1, waits take that long to settle.
	usualDraws = 1_000_000
	// usualAnswers is how many messages are answered at their real times, so that no one draw of handling times decides.
	usualAnswers = 50_000
)

// Choice is where a candidate put a message. Without an Urgency, it comes after all that have one.
type Choice struct {
	Urgency triage.Urgency
	Queue   string
}

// Traffic is the messages of a period, and what some candidates made of each. It keeps 16 bytes a message.
type Traffic struct {
	orders   []string
	messages []message
	untimed  int
	kinds    []kind
	// places finds a kind by its key.
	places map[string]int32
	key    []byte
}

type message struct {
	at float64
	// handling is drawn for each simulation.
	handling float32
	kind     int32
}

// kind is all that is known of a message but its time. Many messages share one.
type kind struct {
	truth   triage.Urgency
	choices []Choice
}

// effort is the urgency that decides how long a message takes.
func (k kind) effort() triage.Urgency { return cmp.Or(k.truth, k.choices[0].Urgency) }

// NewTraffic takes the names of the candidates, each of which puts the messages in an order.
func NewTraffic(orders ...string) *Traffic {
	return &Traffic{orders: slices.Clone(orders), places: map[string]int32{}}
}

// Add counts a message, in any order of time, with one choice for each candidate. Its time and its
// true urgency are zero if unknown. The caller may use choices again.
func (t *Traffic) Add(at time.Time, truth triage.Urgency, choices []Choice) {
	t.key = append(t.key[:0], byte(truth))
	for _, choice := range choices {
		t.key = binary.AppendUvarint(append(t.key, byte(choice.Urgency)), uint64(len(choice.Queue)))
		t.key = append(t.key, choice.Queue...)
	}
	place, known := t.places[string(t.key)]
	if !known {
		place = int32(len(t.kinds))
		t.places[string(t.key)] = place
		t.kinds = append(t.kinds, kind{truth, slices.Clone(choices)})
	}
	if at.IsZero() {
		t.untimed++
	}
	t.messages = append(t.messages, message{at: float64(at.Unix()) + float64(at.Nanosecond())/1e9, kind: place})
}

func (t *Traffic) check(plan Plan) error {
	switch {
	case len(t.messages) == 0:
		return errors.New("waiting times need at least one message")
	case len(t.orders) == 0 || slices.ContainsFunc(t.kinds, func(k kind) bool { return len(k.choices) != len(t.orders) }):
		return errors.New("waiting times need a candidate, and one choice from each for every message")
	case t.untimed > 0 && plan.Load == 0:
		return fmt.Errorf("%d of %d messages have no time of arrival; give them one, or draw arrivals at random with --load 0.95",
			t.untimed, len(t.messages))
	}
	return plan.check()
}

// rounds is how often the period is answered, each time from an empty line.
func (t *Traffic) rounds(plan Plan) int {
	if plan.Load > 0 {
		return 1
	}
	return (cmp.Or(plan.Draws, usualAnswers)-1)/len(t.messages) + 1
}

// arrivals returns each round's messages in order of time, each with the time that it takes under every order.
func (t *Traffic) arrivals(plan Plan) (arrivals []message) {
	random := rand.New(rand.NewPCG(plan.Seed, 0))
	if plan.Load > 0 {
		arrivals = t.draw(plan, random)
	} else {
		arrivals = slices.Clone(t.messages)
		slices.SortStableFunc(arrivals, func(a, b message) int { return cmp.Compare(a.at, b.at) })
		arrivals = slices.Repeat(arrivals, t.rounds(plan))
	}
	for i, m := range arrivals {
		arrivals[i].handling = float32(random.ExpFloat64() * plan.Handling.mean(t.kinds[m.kind].effort()))
	}
	return arrivals
}

// draw picks messages at random, as a Poisson process.
func (t *Traffic) draw(plan Plan, random *rand.Rand) []message {
	agents := plan.Staffing.total()
	meanGap := t.work(t.messages, plan.Handling) / float64(len(t.messages)) / (plan.Load * agents.mean())
	now := float64(time.Date(2025, time.January, 1, 0, 0, 0, 0, plan.Zone).Unix()) // any midnight would do
	drawn := make([]message, max(cmp.Or(plan.Draws, usualDraws), len(t.messages)))
	for i := range drawn {
		now += random.ExpFloat64() * meanGap
		drawn[i] = message{at: now, kind: t.messages[random.IntN(len(t.messages))].kind}
	}
	return drawn
}

// work is the time that messages are expected to take.
func (t *Traffic) work(messages []message, handling Handling) (seconds float64) {
	for _, m := range messages {
		seconds += handling.mean(t.kinds[m.kind].effort())
	}
	return seconds
}

// load is the work that a round of arrivals brings, over the agents' time from the first to the last.
func (t *Traffic) load(arrivals []message, plan Plan) float64 {
	arrivals = arrivals[:len(arrivals)/t.rounds(plan)]
	agents := plan.Staffing.total()
	seconds := agents.agentSeconds(arrivals[0].at, arrivals[len(arrivals)-1].at, plan.Zone)
	if seconds == 0 {
		return 0
	}
	return t.work(arrivals, plan.Handling) / seconds
}
