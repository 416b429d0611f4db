package broker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go/jetstream"

	"kwanza/triage"
)

const (
	// AckWait is how long an event waits for another try after its worker dies. A living worker extends it.
	AckWait = 5 * time.Second

	streamFormat = "1"
	formatKey    = "kwanza.format"
	identityKey  = "kwanza.identity"

	defaultMaxBytes = 4 << 30
	// headerRoom is added to the limit on a message, which the server counts with its headers.
	headerRoom = 4 << 10
	// leastPayload fits the largest result: each broken byte of a message becomes three.
	leastPayload = 4 * triage.MaxMessageBytes
)

// diskPercent divides Retention.MaxBytes. A result is about four times the size of its message.
var diskPercent = map[string]int64{MessageStream: 25, ResultStream: 70, DeadStream: 4, attemptStream: 1}

// Streams are kwanza's streams, ready for work.
type Streams struct {
	*Broker
	// Identity tells the message stream from any earlier one of its name.
	Identity string
	// Messages is the durable consumer that all replicas share.
	Messages  jetstream.Consumer
	retention triage.Retention
	byName    map[string]jetstream.Stream
}

// Prepare creates the streams, or brings them up to date. replicas is the
// number of copies; zero keeps what a stream has, and gives a new one three on a cluster.
func (b *Broker) Prepare(ctx context.Context, retention triage.Retention, replicas int) (_ *Streams, err error) {
	if limit := b.js.Conn().MaxPayload(); limit < leastPayload {
		return nil, fmt.Errorf("the NATS server's max_payload is %d bytes, and results need %d", limit, leastPayload)
	}
	if retention.MaxBytes, err = b.diskBudget(ctx, retention.MaxBytes); err != nil {
		return nil, err
	}
	s := &Streams{Broker: b, retention: retention, byName: map[string]jetstream.Stream{}}
	// Nothing is dropped to make room: a full stream refuses, and the janitor removes what is finished.
	// Messages come last, so that none is accepted before its result has a place.
	for _, config := range []jetstream.StreamConfig{
		{Name: ResultStream, Subjects: []string{resultPrefix + ">"}, Discard: jetstream.DiscardNew},
		{Name: DeadStream, Subjects: []string{deadPrefix + ">"}, Discard: jetstream.DiscardNew},
		{Name: attemptStream, Subjects: []string{attemptPrefix + ">"}, MaxAge: 24 * time.Hour},
		{Name: MessageStream, Subjects: []string{MessageSubject}, Discard: jetstream.DiscardNew, MaxMsgSize: triage.MaxMessageBytes + headerRoom},
	} {
		config.MaxBytes, config.Replicas, config.AllowAtomicPublish = s.maxBytes(config.Name), replicas, true
		if s.byName[config.Name], err = b.ensure(ctx, config); err != nil {
			return nil, fmt.Errorf("prepare stream %s (see retention.max_bytes and --replicas): %w", config.Name, err)
		}
	}
	s.Identity = s.byName[MessageStream].CachedInfo().Config.Metadata[identityKey]
	s.Messages, err = b.js.CreateOrUpdateConsumer(ctx, MessageStream, jetstream.ConsumerConfig{
		Durable: TriageConsumer, AckPolicy: jetstream.AckExplicitPolicy, AckWait: AckWait,
		MaxAckPending: -1, // workers bound what they hold, and events that wait for a retry must not stop the rest
	})
	if err != nil {
		return nil, fmt.Errorf("prepare consumer %s: %w", TriageConsumer, err)
	}
	return s, nil
}

func (s *Streams) maxBytes(stream string) int64 {
	return s.retention.MaxBytes / 100 * diskPercent[stream]
}

// diskBudget keeps the streams within what the disk or the account can hold.
func (b *Broker) diskBudget(ctx context.Context, wanted int64) (int64, error) {
	account, err := b.js.AccountInfo(ctx)
	if err != nil {
		return 0, fmt.Errorf("reach JetStream: %w", err)
	}
	room := account.Limits.MaxStore
	if b.embedded != nil {
		if room, err = b.embedded.freeBytes(); err != nil {
			return 0, err
		}
		room += int64(account.Store)
	}
	switch {
	case room <= 0: // no limit is known
		return cmp.Or(wanted, defaultMaxBytes), nil
	case wanted > room:
		return 0, fmt.Errorf("retention.max_bytes is %s, but there is room for %s", humanize.Bytes(uint64(wanted)), humanize.Bytes(uint64(room)))
	}
	return cmp.Or(wanted, min(defaultMaxBytes, room/2)), nil
}

func (b *Broker) ensure(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	config.Metadata = map[string]string{formatKey: streamFormat, identityKey: rand.Text()[:12]}
	stream, err := b.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		fresh := config
		if fresh.Replicas == 0 && b.js.Conn().ConnectedClusterName() != "" {
			fresh.Replicas = 3
		}
		if stream, err = b.js.CreateStream(ctx, fresh); errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return b.js.Stream(ctx, config.Name) // another replica has just made it
		}
		return stream, err
	} else if err != nil {
		return nil, err
	}

	old := stream.CachedInfo()
	if format := old.Config.Metadata[formatKey]; format != streamFormat {
		return nil, fmt.Errorf("it has format %q, and this kwanza knows %q: it was made by a newer kwanza, or by something else", format, streamFormat)
	}
	updated := old.Config
	updated.Replicas = cmp.Or(config.Replicas, updated.Replicas)
	// A limit below a stream's size would drop its oldest events, finished or not. The janitor shrinks it first.
	if config.MaxBytes > updated.MaxBytes || int64(old.State.Bytes) < config.MaxBytes/2 {
		updated.MaxBytes = config.MaxBytes
	}
	if updated.Replicas == old.Config.Replicas && updated.MaxBytes == old.Config.MaxBytes {
		return stream, nil
	}
	return b.js.UpdateStream(ctx, updated)
}

// Progress is how far the triage consumer has come.
type Progress struct {
	// Finished is the sequence up to which every message has its result, and Delivered the last one handed out.
	Finished, Delivered uint64
	// Waiting counts the messages without a result.
	Waiting uint64
}

// Progress asks the server how far triage has come.
func (s *Streams) Progress(ctx context.Context) (Progress, error) {
	return s.progress(ctx, MessageStream, TriageConsumer)
}

func (s *Streams) progress(ctx context.Context, stream, name string) (Progress, error) {
	consumer, err := s.js.Consumer(ctx, stream, name)
	if err != nil {
		return Progress{}, err
	}
	info := consumer.CachedInfo()
	return Progress{info.AckFloor.Stream, info.Delivered.Stream, info.NumPending + uint64(info.NumAckPending)}, nil
}

// CountAttempt records, on disk, that something risky is about to be tried, and returns how often it has been today.
func (s *Streams) CountAttempt(ctx context.Context, name string) (int, error) {
	subject := attemptPrefix + name
	if _, err := s.js.Publish(ctx, subject, nil); err != nil {
		return 0, err
	}
	stream, err := s.js.Stream(ctx, attemptStream)
	if err != nil {
		return 0, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(subject))
	if err != nil {
		return 0, err
	}
	return int(info.State.Subjects[subject]), nil
}
