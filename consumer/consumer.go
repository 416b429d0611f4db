// Package consumer is the one pull loop: it takes events from JetStream in
// batches, has a handler make a record of each, stores those, and only then
// acknowledges.
//
//	waiting ──pull──> held ──record stored or found──> finished
//	   ^               │
//	   └───────────────┘ the worker dies, or there is no room for a dead letter
package consumer

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

const (
	// workers overlap, so that the cores infer one batch while the other is fetched or stored.
	workers = 2
	// A pull takes about pullTime's worth of events. Large pulls share a disk sync and fill
	// the encoder's batches; small ones bound memory, and the wait for a first result.
	leastPull, mostPull, pullTime = 256, broker.MaxBatch, 2 * time.Second
	// NotesPerPull keeps two pulls of the largest notes under what the server will queue for a client.
	NotesPerPull = 12
	// batchBytes keeps a run of long texts from delaying the results of those before them.
	batchBytes = 256 << 10
	// drainTime is how long a shutdown waits for the events in hand.
	drainTime = 20 * time.Second
)

// Event is an input, as its stream holds it.
type Event struct {
	Data   []byte
	Origin broker.Origin
}

// Handler makes records of events. It is safe for concurrent use. One that is a [Screener] too is read ahead for.
type Handler interface {
	// Handle returns one Output per event, in order. It fails only when ctx ends.
	Handle(ctx context.Context, events []Event) ([]Output, error)
	// Harmless reports whether an event is settled without any work that could kill the process.
	Harmless(event Event) bool
	// Abandon returns the Output for an event that has killed the process, without the work that did.
	Abandon(event Event) Output
}

// Output is an event's record, and what telemetry may say of it.
type Output struct {
	Record                         broker.Record
	Key, Queue, Urgency, DecidedBy string
	// Dead, if set, makes the event a dead letter. It must quote nothing from the event.
	Dead error
}

// Consumer runs a Handler over a lane's events.
type Consumer struct {
	*Reader
	handler   relay
	telemetry *Telemetry
	// deadRetry is how long an undecodable event waits when its dead letter finds no room.
	deadRetry time.Duration
	// deadRefused is when a dead letter last found no room, in Unix seconds.
	deadRefused atomic.Int64
	// pace is how many events the next pull may take.
	pace atomic.Int64
	// Before, if set, has the cores first.
	Before *Consumer
	quarantine
	ahead
}

// New returns a Consumer that has yet to Run.
func New(streams *broker.Streams, handler Handler, telemetry *Telemetry, log *slog.Logger) *Consumer {
	c := &Consumer{Reader: NewReader(streams, log), telemetry: telemetry, deadRetry: 30 * time.Second}
	c.id, c.suspects = rand.Text(), newSuspects()
	c.handler.begin(handler)
	if c.pace.Store(leastPull); streams.Lane == broker.Notes {
		c.pace.Store(NotesPerPull)
	}
	return c
}

// Run works until ctx ends, and then finishes the events in hand. It outlasts any outage of the server.
func (c *Consumer) Run(ctx context.Context) {
	draining, stop := Outlasting(ctx, drainTime)
	defer stop()

	if c.Retry(ctx, "check for a crash loop", c.checkRestarts) != nil {
		return
	}
	var group sync.WaitGroup
	group.Go(func() { c.readAhead(ctx) })
	for range workers {
		group.Go(func() {
			for ctx.Err() == nil {
				var pulled []delivery
				_ = c.Retry(ctx, "pull", func(ctx context.Context) (err error) { // fails only when ctx ends
					pulled, err = pull(ctx, c.streams.Events, int(c.pace.Load()), c.streams.EnsureConsumer)
					return err
				})
				start := time.Now()
				c.work(draining, pulled)
				if len(pulled) >= leastPull {
					c.pace.Store(min(max(int64(len(pulled))*int64(pullTime)/int64(time.Since(start)+1), leastPull), mostPull))
				}
			}
		})
	}
	group.Wait()
}

// Outlasting returns a context that ends a while after ctx, for the work that is in hand by then.
func Outlasting(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	draining, stop := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })
	return draining, stop
}

// awaitTurn returns when routine work may take its next step.
func (c *Consumer) awaitTurn() {
	// The wait is bounded, so that notes still move under a backlog of messages, on a small share of the cores.
	const patience, glance = 250 * time.Millisecond, 5 * time.Millisecond
	for waited := time.Duration(0); c.Before != nil && c.Before.pulse.busy() && waited < patience; waited += glance {
		time.Sleep(glance)
	}
	c.giveWay()
}

// work settles what one pull brought. If ctx ends first, the server delivers the rest again.
func (c *Consumer) work(ctx context.Context, pulled []delivery) {
	if len(pulled) == 0 {
		return
	}
	hand, end := c.pulse.begin()
	defer end()
	ctx = triage.GivingWay(ctx, func() { hand.await(c.awaitTurn) })
	defer keepHeld(pulled)()
	pulled = slices.DeleteFunc(slices.Clone(pulled), c.storedEarly)
	var batch, doubted []delivery
	size := 0
	for i, d := range pulled {
		if c.doubted(d) {
			doubted = append(doubted, d)
		} else {
			batch, size = append(batch, d), size+len(d.Data())
		}
		if len(batch) > 0 && (size >= batchBytes || i == len(pulled)-1) {
			c.processTogether(ctx, hand, batch)
			batch, size = nil, 0
		}
	}
	for few := range slices.Chunk(doubted, likelyEvents) { // suspects get a turn between these
		c.processEachAlone(ctx, hand, few)
	}
}

func (c *Consumer) event(d delivery) Event {
	return Event{d.Data(), broker.Origin{Stream: c.streams.Identity, Sequence: d.Sequence.Stream, Time: d.Timestamp}}
}
