package consumer

import (
	"context"
	"time"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

// deadRetry is how long an undecodable event waits when its dead letter finds no room.
const deadRetry = 30 * time.Second

type handle func(context.Context, []Event) ([]Output, error)

// process is the one place where events are settled.
func (c *Consumer) process(ctx context.Context, batch []delivery, handle handle) {
	events := make([]Event, len(batch))
	for i, d := range batch {
		events[i] = c.event(d)
	}
	trace := c.telemetry.begin(batch)
	ctx = triage.RecordStages(ctx, &trace.stages)
	defer trace.end(ctx)
	outputs, err := handle(ctx, events)
	if err != nil {
		return
	}
	trace.describe(outputs)
	var results, dead []broker.Record
	for _, output := range outputs {
		if output.Record.Dead() {
			dead = append(dead, output.Record)
		} else {
			results = append(results, output.Record)
		}
	}

	// Store first: a crash before the ack repeats work but loses none, and the repeat finds its record stored.
	endStore := triage.TimeStage(ctx, "store")
	err = c.retry(ctx, "store results", func(ctx context.Context) (err error) {
		results, err = c.store(ctx, results)
		return err
	})
	if err != nil {
		return
	}
	// Dead letters get one try, since waiting for room would hold up readable messages.
	dead, deadErr := c.store(ctx, dead)
	endStore()
	if deadErr != nil {
		c.log.Warn("cannot store dead letters, so their events wait; see `kwanza dead`", "error", deadErr)
		c.deadRefused.Store(time.Now().Unix())
		dead = nil
	}
	trace.count(ctx, append(results, dead...))
	for i, d := range batch {
		if deadErr != nil && outputs[i].Record.Dead() {
			_ = d.NakWithDelay(deadRetry)
		} else {
			_ = d.Ack() // if it is lost, the event comes again
		}
	}
}

// DeadLettersWait reports whether undecodable events are waiting for room. While they do, the janitor cannot get past them.
func (c *Consumer) DeadLettersWait() bool {
	return time.Since(time.Unix(c.deadRefused.Load(), 0)) < 2*deadRetry
}

// store returns the records that were new or, after an error, those to try again.
func (c *Consumer) store(ctx context.Context, records []broker.Record) ([]broker.Record, error) {
	added, err := c.streams.Store(ctx, records)
	if err != nil {
		return records, err
	}
	return added, nil
}
