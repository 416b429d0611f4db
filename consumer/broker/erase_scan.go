package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"kwanza/triage"
)

// Everything yields each event of every stream that people's words or numbers could reach. It ends after an error.
func (b *Broker) Everything(ctx context.Context) iter.Seq2[Stored, error] {
	return func(yield func(Stored, error) bool) {
		for _, stream := range slices.Concat(erasingOrder, []string{SentStream, stateStream}) {
			for event, err := range b.scan(ctx, stream, 1) {
				if err != nil {
					yield(event, fmt.Errorf("search %s: %w", stream, err))
					return
				} else if !yield(event, nil) {
					return
				}
			}
		}
	}
}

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

// identity is "" if there is no such stream.
func (b *Broker) identity(ctx context.Context, name string) (string, error) {
	stream, err := b.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return stream.CachedInfo().Config.Metadata[identityKey], nil
}

// AnyKey is [Stored.Key] for an event of any stream. That of an input is the key of its result or dead letter.
func (s Stored) AnyKey() string {
	place := Origin{Sequence: s.Sequence.Stream, Time: s.Timestamp}.Place()
	switch s.Stream {
	case MessageStream:
		message, _ := triage.DecodeMessage(s.Data()) // a dead letter has the key of an empty message
		return message.Key(place)
	case NoteStream:
		if note, err := triage.DecodeNote(s.Data()); err == nil {
			return note.Key(place)
		}
	case ReplyStream:
		if reply, err := triage.DecodeReply(s.Data()); err == nil {
			return reply.Key()
		}
	case FeedbackStream:
		if feedback, err := triage.DecodeFeedback(s.Data()); err == nil {
			return feedback.Key
		}
	default:
		if isPart(s.Subject()) {
			return keyIn(strings.TrimSuffix(s.Subject(), "."+s.Key()))
		}
		return s.Key()
	}
	return triage.Message{}.Key(place)
}
