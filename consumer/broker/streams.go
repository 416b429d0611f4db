package broker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/mod/semver"

	"kwanza/triage"
)

const (
	// AckWait is how long an event waits for another try after its worker dies. A living worker extends it.
	AckWait = 5 * time.Second

	streamFormat = "1"
	formatKey    = "kwanza.format"
	identityKey  = "kwanza.identity"

	// oldestServer is the first release on which the guards and atomic batches were shown to keep each result single.
	oldestServer = "2.15"

	// leastMemory outlasts a reply's tries, and the day over which a person's replies are counted.
	leastMemory = 7 * 24 * time.Hour

	// mostAttempts bounds the server's memory for them. A crash loop shows in the last few.
	mostAttempts = 5000

	// headerRoom is added to the limit on a message, which the server counts with its headers.
	headerRoom = 4 << 10
	// leastPayload fits the largest result: each broken byte of a message becomes three.
	leastPayload = 4 * triage.MaxMessageBytes
)

// Streams are a lane's streams, ready for work.
type Streams struct {
	*Broker
	Lane *Lane
	// Identity tells the input stream from any earlier one of its name.
	Identity string
	// Events is the durable consumer that all replicas share.
	Events    jetstream.Consumer
	retention triage.Retention
	byName    map[string]jetstream.Stream
}

// Prepare creates the streams of messages, or brings them up to date. replicas is the
// number of copies; zero keeps what a stream has, and gives a new one three on a cluster.
func (b *Broker) Prepare(ctx context.Context, retention triage.Retention, replicas int) (_ *Streams, err error) {
	if version := b.js.Conn().ConnectedServerVersion(); semver.Compare(semver.MajorMinor("v"+version), "v"+oldestServer) < 0 {
		return nil, fmt.Errorf("the NATS server is version %s, and kwanza needs %s or later", version, oldestServer)
	}
	if limit := b.js.Conn().MaxPayload(); limit < leastPayload {
		return nil, fmt.Errorf("the NATS server's max_payload is %d bytes, and results need %d", limit, leastPayload)
	}
	s := &Streams{Broker: b, Lane: Messages, retention: retention, byName: map[string]jetstream.Stream{}}
	if err := s.budget(ctx, 0, replicas); err != nil {
		return nil, err
	}
	return s, s.prepare(ctx, replicas, []jetstream.StreamConfig{
		{Name: attemptStream, Subjects: []string{attemptPrefix + ">"}, MaxAge: 24 * time.Hour, MaxMsgs: mostAttempts},
		{Name: rolloutStream, Subjects: []string{rolloutPrefix + "*"}, MaxMsgsPerSubject: 1},
		{Name: FeedbackStream, Subjects: []string{FeedbackSubject}, Discard: jetstream.DiscardNew, MaxMsgSize: triage.MaxFeedbackBytes + headerRoom},
	}...)
}

// PrepareNotes does the same for notes, in the room that the messages leave.
func (s *Streams) PrepareNotes(ctx context.Context, retention triage.Retention, replicas int) (*Streams, error) {
	notes := &Streams{Broker: s.Broker, Lane: Notes, retention: retention, byName: maps.Clone(s.byName)}
	if err := notes.budget(ctx, s.retention.MaxBytes, replicas); err != nil {
		return nil, err
	}
	return notes, notes.prepare(ctx, replicas)
}

// PrepareReplies does the same for replies, and for the ledgers.
func (s *Streams) PrepareReplies(ctx context.Context, replicas int) (*Streams, error) {
	replies := &Streams{Broker: s.Broker, Lane: Replies, retention: s.retention, byName: maps.Clone(s.byName)}
	replies.retention.Readers = nil
	return replies, replies.prepare(ctx, replicas, []jetstream.StreamConfig{
		{Name: stateStream, Subjects: []string{statePrefix + ">"}, MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew},
		{Name: recentStream, Subjects: []string{recentPrefix + ">"}, MaxMsgsPerSubject: 1, MaxAge: max(s.retention.MaxAge, leastMemory)},
		{Name: SentStream, Subjects: []string{sentPrefix + "*"}, MaxMsgsPerSubject: 1, MaxAge: max(s.retention.MaxAge, leastMemory)},
	}...)
}

func (s *Streams) budget(ctx context.Context, taken int64, replicas int) (err error) {
	s.retention.MaxBytes, err = s.diskBudget(ctx, s.Lane, s.retention.MaxBytes, taken, cmp.Or(replicas, s.usualReplicas()))
	return err
}

func (s *Streams) prepare(ctx context.Context, replicas int, configs ...jetstream.StreamConfig) (err error) {
	lane := s.Lane
	// Nothing is dropped to make room: a full stream refuses, and the janitor removes what is finished.
	// Inputs come last, so that none is accepted before its result has a place.
	for _, config := range append(configs, []jetstream.StreamConfig{
		{Name: lane.Results, Subjects: append([]string{lane.resultPrefix + ">"}, lane.otherResults...), Discard: jetstream.DiscardNew},
		{Name: lane.Dead, Subjects: append([]string{deadPrefix + lane.Kind + ".>"}, lane.otherDead...), Discard: jetstream.DiscardNew},
		{Name: lane.Inputs, Subjects: []string{lane.Subject}, Discard: jetstream.DiscardNew, MaxMsgSize: int32(lane.MaxBytes + headerRoom)},
	}...) {
		config.MaxBytes, config.Replicas, config.AllowAtomicPublish = s.maxBytes(config.Name), replicas, !s.clustered
		if s.byName[config.Name], err = s.ensure(ctx, config); err != nil {
			return fmt.Errorf("prepare stream %s (see %s and --replicas): %w", config.Name, lane.setting, err)
		}
	}
	s.Identity = s.byName[lane.Inputs].CachedInfo().Config.Metadata[identityKey]
	if s.Events, err = s.js.CreateOrUpdateConsumer(ctx, lane.Inputs, durable(lane.Consumer)); err != nil {
		return fmt.Errorf("prepare consumer %s: %w", lane.Consumer, err)
	}
	return nil
}

func durable(name string) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		Durable: name, AckPolicy: jetstream.AckExplicitPolicy, AckWait: AckWait,
		MaxAckPending: -1, // workers bound what they hold, and events that wait for a retry must not stop the rest
	}
}

// EnsureConsumer makes the lane's consumer again if it was deleted. It then starts
// from the oldest event, and those that are finished find their results.
func (s *Streams) EnsureConsumer(ctx context.Context) error {
	_, err := s.js.CreateOrUpdateConsumer(ctx, s.Lane.Inputs, durable(s.Lane.Consumer))
	return err
}

// usualReplicas is the number of copies that a new stream gets.
func (b *Broker) usualReplicas() int {
	if b.clustered {
		return 3
	}
	return 1
}

func (b *Broker) ensure(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	config.Metadata = map[string]string{formatKey: streamFormat, identityKey: rand.Text()[:12]}
	stream, err := b.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		fresh := config
		fresh.Replicas = cmp.Or(fresh.Replicas, b.usualReplicas())
		if stream, err = b.js.CreateStream(ctx, fresh); errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return b.js.Stream(ctx, config.Name) // another replica has just made it
		}
		return stream, err
	} else if err != nil {
		return nil, err
	}

	old := stream.CachedInfo()
	if err := checkFormat(old.Config); err != nil {
		return nil, err
	}
	updated := old.Config
	updated.Subjects, updated.MaxAge, updated.Replicas = config.Subjects, config.MaxAge, cmp.Or(config.Replicas, updated.Replicas)
	updated.AllowAtomicPublish = config.AllowAtomicPublish
	// A limit below a stream's size would drop its oldest events, finished or not. The janitor shrinks it first.
	if config.MaxBytes > updated.MaxBytes || float64(old.State.Bytes) <= fullShare*float64(config.MaxBytes) {
		updated.MaxBytes = config.MaxBytes
	}
	if updated.AllowAtomicPublish == old.Config.AllowAtomicPublish && updated.Replicas == old.Config.Replicas && updated.MaxAge == old.Config.MaxAge &&
		updated.MaxBytes == old.Config.MaxBytes && slices.Equal(updated.Subjects, old.Config.Subjects) {
		return stream, nil
	}
	return b.js.UpdateStream(ctx, updated)
}

func checkFormat(config jetstream.StreamConfig) error {
	if format := config.Metadata[formatKey]; format == unfinishedFormat {
		return fmt.Errorf("the restore of stream %s has not finished; run it again", config.Name)
	} else if format != streamFormat {
		return fmt.Errorf("stream %s has format %q, and this kwanza knows %q; upgrade kwanza, unless another program made it", config.Name, format, streamFormat)
	}
	return nil
}
