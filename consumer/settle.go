package consumer

import (
	"context"
	"time"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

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
	var waiting []delivery
	for i, d := range batch {
		if deadErr != nil && outputs[i].Record.Dead() {
			waiting = append(waiting, d)
		} else {
			_ = d.Ack() // if it is lost, the event comes again
		}
	}
	c.postpone(ctx, waiting)
}

// postpone keeps events whose dead letters found no room. Those that have waited before move
// to the stream's end: the janitor cannot get past them, and the stream would fill behind them.
func (c *Consumer) postpone(ctx context.Context, waiting []delivery) {
	var again [][]byte
	for _, d := range waiting {
		if d.NumDelivered > 1 {
			again = append(again, d.Data())
		}
	}
	// Publish first: a crash before the ack makes a spare dead letter, but loses none.
	moved := len(again) > 0 && c.streams.Requeue(ctx, again) == nil
	for _, d := range waiting {
		if moved && d.NumDelivered > 1 {
			_ = d.Ack()
		} else {
			_ = d.NakWithDelay(c.deadRetry)
		}
	}
}

// DeadLettersWait reports whether undecodable events are waiting for room.
func (c *Consumer) DeadLettersWait() bool {
	return time.Since(time.Unix(c.deadRefused.Load(), 0)) < time.Minute
}

// store returns the records that were new or, after an error, those to try again.
func (c *Consumer) store(ctx context.Context, records []broker.Record) ([]broker.Record, error) {
	added, err := c.streams.Store(ctx, records)
	if err != nil {
		return records, err
	}
	return added, nil
}
