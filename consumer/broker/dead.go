package broker

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"kwanza/triage"
)

// ErrStillDead refuses to resend a letter that cannot be decoded.
var ErrStillDead = errors.New("still undecodable")

// DeadLetter is an event that could not be decoded.
type DeadLetter struct {
	Key   string    `json:"key"`
	Kind  string    `json:"kind"`
	Time  time.Time `json:"time"`
	Cause string    `json:"cause"`
	// Data is the event as it was received.
	Data     []byte `json:"data"`
	sequence uint64
}

// DeadLetters yields the dead letters that there are now, oldest first.
func (b *Broker) DeadLetters(ctx context.Context) iter.Seq2[DeadLetter, error] {
	return func(yield func(DeadLetter, error) bool) {
		for event, err := range b.read(ctx, DeadStream, jetstream.OrderedConsumerConfig{}, false) {
			if err != nil {
				yield(DeadLetter{}, err)
				return
			}
			kind, key, _ := strings.Cut(strings.TrimPrefix(event.Subject(), deadPrefix), ".")
			letter := DeadLetter{key, kind, event.Timestamp.UTC(), event.Headers().Get(causeHeader), event.Data(), event.Sequence.Stream}
			if !yield(letter, nil) {
				return
			}
		}
	}
}

// Resend publishes a dead letter's Data as a new event, and removes the letter.
func (b *Broker) Resend(ctx context.Context, letter DeadLetter) error {
	// Otherwise it would only die again, and a slip in the mending would replace the only copy.
	if _, err := triage.DecodeMessage(letter.Data); err != nil {
		return fmt.Errorf("%s is %w: %w", letter.Key, ErrStillDead, err)
	}
	// Publish first: a crash before the removal leaves a spare letter, but loses nothing.
	if err := b.Requeue(ctx, [][]byte{letter.Data}); err != nil {
		return fmt.Errorf("resend %s: %w", letter.Key, explain(err))
	}
	return b.Drop(ctx, letter)
}

// Requeue publishes events again as they were received, at most MaxBatch.
func (b *Broker) Requeue(ctx context.Context, events [][]byte) error {
	batch := make([]*nats.Msg, len(events))
	for i, data := range events {
		batch[i] = &nats.Msg{Subject: MessageSubject, Data: data}
	}
	return b.publish(ctx, batch)
}

// Drop removes a dead letter for good.
func (b *Broker) Drop(ctx context.Context, letter DeadLetter) error {
	stream, err := b.js.Stream(ctx, DeadStream)
	if err != nil {
		return explain(err)
	}
	return stream.DeleteMsg(ctx, letter.sequence)
}
