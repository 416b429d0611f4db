package consumer

import (
	"context"
	"sync"

	"kwanza/consumer/broker"
)

const (
	// suspectAfter deliveries, or starts at one place in the stream, events run alone.
	suspectAfter = 3
	// abandonAfter tries alone that never finished, an event is not run again.
	abandonAfter = 2
)

// quarantine finds an event that kills the process. A delivery count cannot,
// since each death raises the counts of all that were in hand. So a suspect
// runs with nothing beside it, after its attempt is on disk.
type quarantine struct {
	// running is held shared by batches, and exclusively by a suspect.
	running sync.RWMutex
	// suspectUntil is a sequence up to which all events are suspects.
	suspectUntil uint64
}

func (q *quarantine) suspect(d delivery) bool {
	return d.NumDelivered > suspectAfter || d.Sequence.Stream <= q.suspectUntil
}

// checkRestarts covers the embedded server, which dies with the process and may not have saved its delivery counts.
func (c *Consumer) checkRestarts(ctx context.Context) error {
	progress, err := c.streams.Progress(ctx)
	if err != nil || progress.Waiting == 0 {
		return err
	}
	starts, err := c.streams.CountAttempt(ctx, "start."+broker.Origin{Stream: c.streams.Identity, Sequence: progress.Finished}.String())
	if starts > suspectAfter {
		c.suspectUntil = progress.Delivered + workers*pullEvents
		c.log.Warn("started several times at one place in the stream, so the next events run one by one", "starts", starts)
	}
	return err
}

func (c *Consumer) processTogether(ctx context.Context, batch []delivery) {
	c.running.RLock()
	defer c.running.RUnlock()
	c.process(ctx, batch, c.handler.Handle)
}

func (c *Consumer) processAlone(ctx context.Context, d delivery) {
	c.running.Lock()
	defer c.running.Unlock()
	var attempts int
	err := c.retry(ctx, "record an attempt", func(ctx context.Context) (err error) {
		attempts, err = c.streams.CountAttempt(ctx, "event."+c.event(d).Origin.String())
		return err
	})
	if err != nil {
		return
	}
	handle := c.handler.Handle
	if attempts > abandonAfter {
		handle = func(_ context.Context, events []Event) ([]Output, error) {
			return []Output{c.handler.Abandon(events[0])}, nil
		}
	}
	c.process(ctx, []delivery{d}, handle)
}
