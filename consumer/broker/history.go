package broker

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Stored is an event as a stream holds it.
type Stored struct {
	jetstream.Msg
	*jetstream.MsgMetadata
}

// read yields a stream's events without moving any durable consumer. It ends
// at the stream's end or, if follow is set, with an error when ctx does.
func (b *Broker) read(ctx context.Context, stream string, config jetstream.OrderedConsumerConfig, follow bool) iter.Seq2[Stored, error] {
	return func(yield func(Stored, error) bool) {
		config.InactiveThreshold = 10 * time.Second
		consumer, err := b.js.OrderedConsumer(ctx, stream, config)
		if err != nil {
			yield(Stored{}, explain(err))
			return
		}
		if !follow && consumer.CachedInfo().NumPending == 0 {
			return
		}
		events, err := consumer.Messages()
		if err != nil {
			yield(Stored{}, err)
			return
		}
		defer events.Stop()
		for {
			var event Stored
			if event.Msg, err = events.Next(jetstream.NextContext(ctx)); err == nil {
				event.MsgMetadata, err = event.Metadata()
			}
			if !yield(event, err) || err != nil || (!follow && event.NumPending == 0) {
				return
			}
		}
	}
}

// Unfinished yields the messages from the oldest that triage has not finished, and then each new one. It ends only with an error.
func (s *Streams) Unfinished(ctx context.Context) iter.Seq2[Stored, error] {
	progress, err := s.Progress(ctx)
	if err != nil {
		return func(yield func(Stored, error) bool) { yield(Stored{}, err) }
	}
	config := jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: progress.Finished + 1}
	return s.read(ctx, MessageStream, config, true)
}

// FromStart makes Results go back as far as there are any.
const FromStart = ^uint64(0)

// Results yields the JSON of results under a [ResultFilter], starting back
// results from the end of the stream. If follow is set it waits for more until ctx ends.
func (b *Broker) Results(ctx context.Context, filter string, back uint64, follow bool) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		stream, err := b.js.Stream(ctx, ResultStream)
		if err != nil {
			yield(nil, explain(err))
			return
		}
		last := stream.CachedInfo().State.LastSeq
		config := jetstream.OrderedConsumerConfig{
			FilterSubjects: []string{filter},
			DeliverPolicy:  jetstream.DeliverByStartSequencePolicy, OptStartSeq: last - min(back, last) + 1,
		}
		for event, err := range b.read(ctx, ResultStream, config, follow) {
			if errors.Is(err, context.Canceled) {
				return
			} else if err != nil {
				yield(nil, err)
			} else if !yield(event.Data(), nil) {
				return
			}
		}
	}
}
