package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"kwanza/consumer/broker"
)

// Verdict is what became of the accepted events.
type Verdict struct {
	Messages, Notes, Replies int
	// Doubtful counts the replies that a fault met as they were being sent, and Unsent those of them that the provider never had.
	Doubtful, Unsent int
	// Repeats counts the copies in the stream beyond the first, which senders' retries have made.
	Repeats int
	// Fallbacks counts the results that no model made, as after several kills of whoever held a message.
	Fallbacks int
	// Wrongs is empty if every promise was kept.
	Wrongs []string
}

func (v Verdict) String() string {
	return fmt.Sprintf("%d messages, %d of them stored again; %d notes; %d replies, %d doubtful and %d of those unsent; %d fallbacks; %d wrongs",
		v.Messages, v.Repeats, v.Notes, v.Replies, v.Doubtful, v.Unsent, v.Fallbacks, len(v.Wrongs))
}

func (v *Verdict) wrong(format string, args ...any) {
	v.Wrongs = append(v.Wrongs, fmt.Sprintf(format, args...))
}

// workStreams are in the order that work passes through them.
var workStreams = []string{broker.MessageStream, broker.ResultStream, broker.NoteStream, broker.EnrichedStream, broker.ReplyStream, broker.OutboxStream, broker.SentStream}

// Check waits until no work is left, and then reads all that was stored.
func (t *Trial) Check(ctx context.Context) (v Verdict, _ error) {
	if _, err := t.awaitWhole(ctx); err != nil {
		return v, err
	}
	if err := t.awaitIdle(ctx); err != nil {
		return v, err
	}
	for _, stream := range workStreams {
		if err := t.compareCopies(ctx, stream, &v); err != nil {
			return v, err
		}
	}
	owed, err := t.checkMessages(ctx, &v)
	if err == nil {
		err = errors.Join(t.checkNotes(ctx, &v), t.checkReplies(ctx, owed, &v))
	}
	return v, err
}

// awaitIdle fails only if a backlog has stopped shrinking.
func (t *Trial) awaitIdle(ctx context.Context) error {
	for _, stream := range workStreams {
		for left := ^uint64(0); left > 0; {
			if err := insist(ctx, 5*time.Second, func(ctx context.Context) error {
				backlogs, err := t.broker.Backlogs(ctx, stream)
				var now uint64
				for _, waiting := range backlogs {
					now += waiting
				}
				if err != nil || now >= left {
					return errors.Join(fmt.Errorf("the readers of %s stand still: %v", stream, backlogs), err)
				}
				left = now
				return nil
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// eachStored visits a stream's events on a subject, or all if that is empty.
func (t *Trial) eachStored(ctx context.Context, stream, subject string, visit func(jetstream.Msg) error) error {
	reader, err := t.js.OrderedConsumer(ctx, stream, jetstream.OrderedConsumerConfig{FilterSubjects: []string{cmp.Or(subject, ">")}, InactiveThreshold: 10 * time.Second})
	if err != nil {
		return err
	}
	return eachEvent(ctx, reader, visit)
}
