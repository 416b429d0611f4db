package broker

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"kwanza/triage"
)

var (
	errNoStream = errors.New("this NATS server has no kwanza streams; run `kwanza serve` against it first")
	// errNoAnswer is no proof that a stream is not there.
	errNoAnswer = errors.New("no stream answers: a cluster is electing a leader, or `kwanza serve` has yet to run against this NATS server")
)

// SendOne publishes a message, and returns once the server has it on disk.
func (b *Broker) SendOne(ctx context.Context, message triage.Message) error {
	_, err := b.Send(ctx, func(yield func(triage.Message, error) bool) { yield(message, nil) })
	return err
}

// Send is [Broker.Publish] for messages.
func (b *Broker) Send(ctx context.Context, messages iter.Seq2[triage.Message, error]) (sent int, err error) {
	return b.Publish(ctx, Messages, func(yield func([]byte, error) bool) {
		for message, err := range messages {
			var data []byte
			if err == nil {
				data, err = json.Marshal(message, triage.Lenient)
			}
			if !yield(data, err) {
				return
			}
		}
	})
}

// Publish sends a lane's events as they come, and returns how many the server has
// on disk. Whatever arrives during one write goes into the next, so a lone
// event does not wait and a file does not pay for a sync a line.
func (b *Broker) Publish(ctx context.Context, lane *Lane, events iter.Seq2[[]byte, error]) (sent int, err error) {
	queue := make(chan *nats.Msg, min(MaxBatch/2, 4*batchBytes/lane.MaxBytes))
	writer, writing := errgroup.WithContext(ctx)
	writer.Go(func() error {
		for first := range queue {
			batch := []*nats.Msg{first}
			for size := len(first.Data); len(queue) > 0 && len(batch) <= cap(queue) && size < batchBytes; size += len(batch[len(batch)-1].Data) {
				batch = append(batch, <-queue)
			}
			if err := b.publish(writing, batch); err != nil {
				return explain(err)
			}
			sent += len(batch)
		}
		return nil
	})
	readErr := enqueue(writing, lane, events, queue)
	close(queue)
	err = cmp.Or(writer.Wait(), readErr)
	return sent, err
}

func enqueue(ctx context.Context, lane *Lane, events iter.Seq2[[]byte, error], queue chan<- *nats.Msg) error {
	for data, err := range events {
		if err != nil {
			return err
		}
		if len(data) > lane.MaxBytes {
			return fmt.Errorf("an event is %d bytes as JSON; the limit is %d", len(data), lane.MaxBytes)
		}
		select {
		case queue <- &nats.Msg{Subject: lane.Subject, Data: data}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// PublishTo is Publish to any subject. One that is not the lane's gets plain publishes, which nothing acknowledges.
func (b *Broker) PublishTo(ctx context.Context, lane *Lane, subject string, events iter.Seq2[[]byte, error]) (sent int, _ error) {
	switch {
	case subject == lane.Subject:
		return b.Publish(ctx, lane, events)
	case strings.HasPrefix(subject, "kwanza.") || strings.HasPrefix(subject, "$") || strings.ContainsAny(subject, "*>"):
		return 0, fmt.Errorf("these events cannot go to %s; name %s, or a subject of your own", subject, lane.Subject)
	}
	for data, err := range events {
		if err == nil {
			err = b.js.Conn().Publish(subject, data)
		}
		if err != nil {
			return sent, err
		}
		sent++
	}
	return sent, b.js.Conn().Flush()
}

// explain says what the server's "nobody is there" means here.
func explain(err error) error {
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return errNoStream
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrNoStreamResponse):
		return errNoAnswer
	}
	return err
}
