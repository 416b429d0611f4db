package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"kwanza/triage"
)

// MaxBatch is the most that the server takes in one atomic batch.
const MaxBatch = 1000

// Record is a result or a dead letter, ready to be stored once.
type Record struct {
	*nats.Msg
	stream string
}

// ResultRecord addresses a result.
func ResultRecord(queue string, urgency triage.Urgency, key string, data []byte, origin Origin) Record {
	// The guard spans all queues and urgencies: a second try may run under another model or policy.
	return newRecord(ResultStream, ResultFilter(queue, urgency, key), ResultFilter("", 0, key), data, origin)
}

// DeadRecord addresses a message that could not be decoded. cause must quote nothing from it.
func DeadRecord(data []byte, cause error, origin Origin) Record {
	subject := deadPrefix + "sms." + triage.Message{}.Key(origin.Place())
	record := newRecord(DeadStream, subject, subject, data, origin)
	record.Header.Set(causeHeader, cause.Error())
	return record
}

func newRecord(stream, subject, guard string, data []byte, origin Origin) Record {
	return Record{stream: stream, Msg: &nats.Msg{Subject: subject, Data: data, Header: nats.Header{
		jetstream.ExpectedLastSubjSeqHeader:     {"0"},
		jetstream.ExpectedLastSubjSeqSubjHeader: {guard},
		originHeader:                            {origin.String()},
	}}}
}

// Dead reports whether the record is a dead letter.
func (r Record) Dead() bool { return r.stream == DeadStream }

func (r Record) guard() string { return r.Header.Get(jetstream.ExpectedLastSubjSeqSubjHeader) }

// Store makes sure that each record's key has exactly one record on disk, and
// returns those that it added. They must be all results or all dead letters,
// and at most MaxBatch. After an error, call it again: nothing is stored twice.
func (s *Streams) Store(ctx context.Context, records []Record) ([]Record, error) {
	seen := map[string]bool{}
	records = slices.DeleteFunc(slices.Clone(records), func(r Record) bool {
		repeated := seen[r.guard()]
		seen[r.guard()] = true
		return repeated
	})
	for len(records) > 0 {
		batch := make([]*nats.Msg, len(records))
		for i, record := range records {
			batch[i] = record.Msg
		}
		refusal := s.publish(ctx, batch)
		if !guardRefused(refusal) {
			return records, refusal
		}
		missing, err := s.withoutStored(ctx, records)
		if err != nil {
			return nil, err
		}
		if len(missing) == len(records) {
			return nil, refusal // a rival's write is still in flight
		}
		records = missing
	}
	return nil, nil
}

// publish syncs the disk once for a whole batch, which is stored whole or refused.
func (b *Broker) publish(ctx context.Context, batch []*nats.Msg) (err error) {
	if len(batch) == 1 {
		_, err = b.js.PublishMsg(ctx, batch[0])
	} else {
		_, err = jetstreamext.PublishMsgBatch(ctx, b.js, batch)
	}
	return err
}

func guardRefused(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

func (s *Streams) withoutStored(ctx context.Context, records []Record) (missing []Record, err error) {
	for _, record := range records {
		if stored, err := s.has(ctx, record.stream, record.guard()); err != nil {
			return nil, err
		} else if !stored {
			missing = append(missing, record)
		}
	}
	return missing, nil
}

// Answered reports whether a message has its result, or had one that retention has removed with it.
func (s *Streams) Answered(ctx context.Context, key string, sequence uint64) bool {
	if stored, _ := s.has(ctx, ResultStream, ResultFilter("", 0, key)); stored { // if it cannot tell, the guard will
		return true
	}
	return s.removed(ctx, sequence)
}

func (s *Streams) removed(ctx context.Context, message uint64) bool {
	_, err := s.byName[MessageStream].GetMsg(ctx, message)
	return errors.Is(err, jetstream.ErrMsgNotFound)
}

func (s *Streams) has(ctx context.Context, stream, subject string) (bool, error) {
	_, err := s.byName[stream].GetLastMsgForSubject(ctx, subject)
	if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, fmt.Errorf("look up %s: %w", subject, err)
	}
	return err == nil, nil
}
