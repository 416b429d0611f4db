package broker

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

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
