package broker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"kwanza/triage"
)

// erasedTopic is the ledger that keeps a provider's inbox from bringing back what was erased.
const erasedTopic = "erased"

// erasingOrder puts each input before its result, or it would be decided again. And it puts what is
// known only by a key or a name before the events that tell those, so that a second try still finds it.
var erasingOrder = []string{
	FeedbackStream, recentStream, ReplyStream, OutboxStream, DeadReplyStream,
	NoteStream, DeadNoteStream, EnrichedStream, MessageStream, DeadStream, ResultStream,
}

// Erase removes the trail, and whatever workers add to it meanwhile. It returns how many events that were.
// Each costs the server a rewrite of its block file.
func (t *Trail) Erase(ctx context.Context) (erased int, _ error) {
	for {
		if err := t.Follow(ctx); err != nil {
			return erased, err
		}
		if err := errors.Join(t.noteSenders(ctx), t.cancelReplies(ctx)); err != nil || len(t.found) == 0 {
			return erased, err
		}
		unfinished := false
		for _, stream := range erasingOrder {
			wanted, err := t.stillWanted(ctx, stream)
			if err != nil {
				return erased, err
			}
			for _, sequence := range slices.Sorted(maps.Keys(t.found[stream])) {
				if wanted[sequence] {
					wanted[sequence], err = t.awaitHands(ctx, stream, sequence)
				}
				if err == nil {
					err = t.broker.shred(ctx, stream, sequence)
				}
				if err != nil {
					return erased, fmt.Errorf("erase event %d of %s: %w", sequence, stream, err)
				}
				erased, unfinished = erased+1, unfinished || wanted[sequence]
			}
			delete(t.found, stream)
		}
		// Reading ahead takes an event without a trace, and a worker may have pulled one just as it went.
		if unfinished && !Pause(ctx, min(t.Patience, AckWait)) {
			return erased, ctx.Err()
		}
	}
}

// shred removes an event, and overwrites it in the server's file. A consumer that waited for its ack stops waiting.
func (b *Broker) shred(ctx context.Context, name string, sequence uint64) error {
	stream, err := b.js.Stream(ctx, name)
	if err != nil {
		return err
	}
	if err = stream.SecureDeleteMsg(ctx, sequence); err != nil {
		if _, lookup := stream.GetMsg(ctx, sequence); errors.Is(lookup, jetstream.ErrMsgNotFound) { // the janitor came first
			return nil
		}
	}
	return err
}

// cancelReplies stops those that a sender has already pulled, and holds until their turn comes.
func (t *Trail) cancelReplies(ctx context.Context) error {
	for key := range t.replies {
		progress, err := t.broker.OpenProgress(ctx)
		if err == nil {
			_, err = progress.Update(ctx, key, func(p *triage.Progress) bool {
				waits := p.State == "" || p.State == triage.Waiting
				p.Key, p.State, p.Cause, p.UpdatedAt = key, triage.Failed, "the person was erased", time.Now().UTC()
				return waits
			})
		}
		if err != nil {
			return fmt.Errorf("cancel reply %s: %w", key, err)
		}
		delete(t.replies, key)
	}
	return nil
}

func (t *Trail) noteSenders(ctx context.Context) error {
	erased, err := t.broker.OpenErased(ctx)
	if errors.Is(err, errNoStream) { // then no inbox has been read either
		return nil
	}
	for sender := range t.senders {
		if _, until := t.people.Sender(sender); err == nil {
			_, err = erased.Update(ctx, sender, func(noted *time.Time) bool {
				later := until.After(*noted)
				*noted = until
				return later
			})
		}
	}
	return err
}

// OpenErased returns the ledger of when each sender was last erased. Like the others, it holds no number.
func (b *Broker) OpenErased(ctx context.Context) (*Ledger[time.Time], error) {
	return OpenLedger[time.Time](ctx, b, Recent, erasedTopic)
}

// Erasures returns the ids of those that these streams have been through.
func (b *Broker) Erasures(ctx context.Context) (ids []string, _ error) {
	done, err := OpenLedger[string](ctx, b, Lasting, "erasure")
	if errors.Is(err, errNoStream) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for id, err := range done.All(ctx) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// MarkErasure records that an erasure is complete. Streams that have no ledgers yet stay unmarked, and so get it once more.
func (b *Broker) MarkErasure(ctx context.Context, id string) error {
	done, err := OpenLedger[string](ctx, b, Lasting, "erasure")
	if errors.Is(err, errNoStream) {
		return nil
	} else if err != nil {
		return err
	}
	return done.PutAll(ctx, map[string]string{id: id})
}
