package broker

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"iter"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"kwanza/triage"
)

var errNoStream = errors.New("this NATS server has no kwanza streams; run `kwanza serve` against it first")

// SendOne publishes a message, and returns once the server has it on disk.
func (b *Broker) SendOne(ctx context.Context, message triage.Message) error {
	_, err := b.Send(ctx, func(yield func(triage.Message, error) bool) { yield(message, nil) })
	return err
}

// Send publishes messages as they come, and returns how many the server has
// on disk. Whatever arrives during one write goes into the next, so a lone
// message does not wait and a file does not pay for a sync a line.
func (b *Broker) Send(ctx context.Context, messages iter.Seq2[triage.Message, error]) (sent int, err error) {
	queue := make(chan *nats.Msg, MaxBatch/2)
	writer, writing := errgroup.WithContext(ctx)
	writer.Go(func() error {
		for first := range queue {
			batch := []*nats.Msg{first}
			for range len(queue) {
				batch = append(batch, <-queue)
			}
			if err := b.publish(writing, batch); err != nil {
				return explain(err)
			}
			sent += len(batch)
		}
		return nil
	})
	readErr := enqueue(writing, messages, queue)
	close(queue)
	err = cmp.Or(writer.Wait(), readErr)
	return sent, err
}

func enqueue(ctx context.Context, messages iter.Seq2[triage.Message, error], queue chan<- *nats.Msg) error {
	for message, err := range messages {
		if err != nil {
			return err
		}
		data, err := json.Marshal(message, triage.Lenient)
		if err != nil {
			return err
		}
		if len(data) > triage.MaxMessageBytes {
			return fmt.Errorf("a message is %d bytes as JSON; the limit is %d", len(data), triage.MaxMessageBytes)
		}
		select {
		case queue <- &nats.Msg{Subject: MessageSubject, Data: data}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// explain says what the server's "nobody is there" means here.
func explain(err error) error {
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, jetstream.ErrStreamNotFound) {
		return errNoStream
	}
	return err
}
