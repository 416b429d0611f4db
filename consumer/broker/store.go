package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"kwanza/triage"
)

// MaxBatch is the most that the server takes in one atomic batch.
const MaxBatch = 1000

// Store makes sure that each record's key has exactly one record on disk, and
// returns those that it added. They must be all results or all dead letters,
// and at most MaxBatch. After an error, call it again: nothing is stored twice.
func (b *Broker) Store(ctx context.Context, records []Record) (added []Record, _ error) {
	for _, batch := range b.inBatches(records) {
		some, err := b.storeBatch(ctx, batch)
		if err != nil {
			return nil, err
		}
		added = append(added, some...)
	}
	return added, nil
}

// batchBytes keeps a batch within the room that the janitor leaves, and the time that the server allows.
const batchBytes = 8 << 20

// inBatches gives a record with parts a batch of its own, which keeps them together. A cluster may
// store some of a batch and not all, so there the last part waits until the others are stored.
func (b *Broker) inBatches(records []Record) (batches [][]Record) {
	room := 0
	for _, record := range records {
		switch {
		case record.earlier != nil && b.clustered:
			batches, room = append(batches, record.earlier, []Record{record}), 0
		case record.earlier != nil:
			batches, room = append(batches, append(slices.Clone(record.earlier), record)), 0
		case len(record.Data) < room:
			batches[len(batches)-1], room = append(batches[len(batches)-1], record), room-len(record.Data)
		default:
			batches, room = append(batches, []Record{record}), batchBytes-len(record.Data)
		}
	}
	return batches
}

func (b *Broker) storeBatch(ctx context.Context, records []Record) (added []Record, _ error) {
	seen := map[string]bool{}
	records = slices.DeleteFunc(slices.Clone(records), func(r Record) bool {
		repeated := seen[r.guard()]
		seen[r.guard()] = true
		return repeated
	})
	for len(records) > 0 {
		var refused []Record
		var refusal error
		for i, err := range b.publishRecords(ctx, records) {
			switch {
			case err == nil:
				added = append(added, records[i])
			case guardRefused(err):
				refused, refusal = append(refused, records[i]), err
			default:
				return nil, err
			}
		}
		missing, err := b.withoutStored(ctx, refused)
		if err != nil {
			return nil, err
		}
		if len(missing) == len(records) {
			return nil, refusal // a rival's write is still in flight
		}
		records = missing
	}
	return added, nil
}

func (b *Broker) publishRecords(ctx context.Context, records []Record) []error {
	batch, size := make([]*nats.Msg, len(records)), 0
	for i, record := range records {
		batch[i], size = record.Msg, size+len(record.Data)
	}
	if size <= batchBytes/4 { // a larger one may need its time
		var cancel context.CancelFunc
		ctx, cancel = b.briefly(ctx)
		defer cancel()
	}
	return b.publishEach(ctx, batch)
}

func guardRefused(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

func (b *Broker) withoutStored(ctx context.Context, records []Record) (missing []Record, _ error) {
	if len(records) == 0 {
		return nil, nil
	}
	stream, err := b.stream(ctx, records[0].stream)
	if err != nil {
		return nil, err
	}
	// After a lost leader whole pulls come again, and new events wait behind them.
	const atOnce = 32
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	stored := make([]bool, len(records))
	for i, record := range records {
		group.Go(func() (err error) {
			stored[i], err = b.has(ctx, stream, record.guard())
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, record := range records {
		if !stored[i] {
			missing = append(missing, record)
		}
	}
	return missing, nil
}

// Answered reports whether a key has its result. If it cannot tell, the guard will.
func (s *Streams) Answered(ctx context.Context, key string) bool {
	stored, _ := s.has(ctx, s.byName[s.Lane.Results], s.Lane.Filter("", 0, key))
	return stored
}

// Removed reports whether an event is not in its stream. That is no proof that it is finished: a cluster's leader can lag behind a reader.
func (s *Streams) Removed(ctx context.Context, message uint64) bool {
	ctx, cancel := s.briefly(ctx)
	defer cancel()
	_, err := s.byName[s.Lane.Inputs].GetMsg(ctx, message)
	return errors.Is(err, jetstream.ErrMsgNotFound)
}

func (b *Broker) stream(ctx context.Context, name string) (jetstream.Stream, error) {
	ctx, cancel := b.briefly(ctx)
	defer cancel()
	return b.js.Stream(ctx, name)
}

func (b *Broker) has(ctx context.Context, stream jetstream.Stream, subject string) (bool, error) {
	ctx, cancel := b.briefly(ctx)
	defer cancel()
	_, err := stream.GetLastMsgForSubject(ctx, subject)
	if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, fmt.Errorf("look up %s: %w", subject, err)
	}
	return err == nil, nil
}

// Result returns the JSON that a lane has stored for a key, or nil. Of a result in parts it returns the last.
func (b *Broker) Result(ctx context.Context, lane *Lane, key string) ([]byte, error) {
	if !triage.IsKey(key) {
		return nil, nil
	}
	stream, err := b.js.Stream(ctx, lane.Results)
	if err != nil {
		return nil, explain(err)
	}
	last, err := stream.GetLastMsgForSubject(ctx, lane.Filter("", 0, key))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return last.Data, nil
}
