package broker

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// scan yields a stream's events from a sequence to where it ends now, and none if there is no such stream.
//
// A reader may be on a node that lags. It then stops short, or waits for ever for events that it was promised
// and that have been removed. So each has a term, and the leader says whether another must go on.
func (b *Broker) scan(ctx context.Context, name string, from uint64) iter.Seq2[Stored, error] {
	const firstTerm, longestTerm = 2 * time.Second, 16 * time.Second
	return func(yield func(Stored, error) bool) {
		stream, err := b.js.Stream(ctx, name)
		for term := firstTerm; err == nil; {
			var next *jetstream.RawStreamMsg
			last := stream.CachedInfo().State.LastSeq
			if next, err = stream.GetMsg(ctx, from, jetstream.WithGetMsgSubject(">")); err != nil || next.Sequence > last {
				break
			}
			reading, cancel := context.WithTimeout(ctx, term)
			config := jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: next.Sequence, MaxResetAttempts: 1}
			var event Stored
			for event, err = range b.read(reading, name, config, false) {
				if err != nil || event.Sequence.Stream > last {
					break
				}
				if from = event.Sequence.Stream + 1; !yield(event, nil) {
					cancel()
					return
				}
			}
			switch {
			case from > next.Sequence:
				term, err = firstTerm, ctx.Err()
			case term < longestTerm:
				<-reading.Done()
				term, err = 2*term, ctx.Err()
			default:
				err = cmp.Or(err, errors.New("no node gives its events"))
			}
			cancel()
		}
		if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) && !errors.Is(err, jetstream.ErrMsgNotFound) {
			yield(Stored{}, err)
		}
	}
}
