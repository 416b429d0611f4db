package consumer

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

// stalled is a model that finishes no routine message until it is released, and counts the others that it reads.
func stalled(t *testing.T) (m model, release func(), read *atomic.Int64) {
	released, read := make(chan struct{}), new(atomic.Int64)
	return func(texts []string) error {
		if slices.Contains(texts, "fine") {
			select {
			case <-released:
			case <-t.Context().Done():
			}
		}
		read.Add(int64(len(slices.DeleteFunc(texts, func(text string) bool { return text == "fine" }))))
		return nil
	}, func() { close(released) }, read
}

func awaitResults(t *testing.T, streams *broker.Streams, want map[string]int) {
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.Equal(c, want, tally(t, streams)) }, time.Minute, 20*time.Millisecond)
}

func TestASuspectNeverWaitsForTheBacklog(t *testing.T) {
	t.Parallel()
	streams := openStreams(t, t.TempDir(), triage.DefaultRetention)
	send(t, streams, append(routine(3000), "bleeding", "perhaps")...)
	m, release, read := stalled(t)
	start(t.Context(), t, streams, m)
	awaitResults(t, streams, map[string]int{"bleeding emergency": 1, "perhaps normal": 1})
	send(t, streams, "bleeding")
	awaitResults(t, streams, map[string]int{"bleeding emergency": 2, "perhaps normal": 1})

	release()
	awaitBacklog(t, streams, 0)
	assert.Equal(t, map[string]int{"bleeding emergency": 2, "perhaps normal": 1, "fine normal": 3000}, tally(t, streams))
	assert.EqualValues(t, 3, read.Load(), "the model reads a suspect once")
}

func TestASuspectDoesNotWaitForItsOwnBatch(t *testing.T) {
	t.Parallel()
	streams := openStreams(t, t.TempDir(), triage.DefaultRetention)
	send(t, streams, slices.Concat(routine(10), []string{"bleeding"}, routine(10))...)
	m, release, _ := stalled(t)
	start(t.Context(), t, streams, m)
	awaitResults(t, streams, map[string]int{"bleeding emergency": 1})
	release()
	awaitBacklog(t, streams, 0)
	assert.Equal(t, map[string]int{"bleeding emergency": 1, "fine normal": 20}, tally(t, streams))
}

func TestReadingAheadGoesOnInAStreamMadeAnew(t *testing.T) {
	t.Parallel()
	streams := openStreams(t, t.TempDir(), triage.DefaultRetention)
	send(t, streams, slices.Repeat([]string{"old"}, 100)...)
	m, _, _ := stalled(t)
	start(t.Context(), t, streams, m)
	awaitBacklog(t, streams, 0)
	require.NoError(t, connect(t, streams).DeleteStream(t.Context(), broker.MessageStream))
	_, err := streams.Prepare(t.Context(), triage.DefaultRetention, 0) // as another replica does
	require.NoError(t, err)
	send(t, streams, slices.Concat(routine(10), []string{"bleeding"}, routine(10))...)
	awaitResults(t, streams, map[string]int{"old normal": 100, "bleeding emergency": 1})
}

func TestReplicasReadingAheadDoubleNothing(t *testing.T) {
	t.Parallel()
	streams := openStreams(t, t.TempDir(), triage.DefaultRetention)
	send(t, streams, slices.Repeat(append(routine(9), "bleeding"), 200)...)
	for range 4 {
		start(t.Context(), t, streams, healthy)
	}
	awaitBacklog(t, streams, 0)
	assert.Equal(t, map[string]int{"bleeding emergency": 200, "fine normal": 1800}, tally(t, streams))
}

type sized struct {
	jetstream.Msg
	data []byte
}

func (s sized) Data() []byte { return s.data }

func TestTheSurestAndThenTheOldestSuspectsGoFirst(t *testing.T) {
	waiting := newSuspects()
	add := func(sequence uint64, suspicion float64, data []byte) {
		waiting.add(suspect{delivery: delivery{sized{data: data}, &jetstream.MsgMetadata{Sequence: jetstream.SequencePair{Stream: sequence}}}, suspicion: suspicion})
	}
	for i, suspicion := range []float64{1, 0.2, 0.9, 0.2, 1} {
		add(uint64(i+1), suspicion, nil)
	}
	long := []byte(strings.Repeat("a", 60_000))
	for i := range uint64(3000) {
		add(10+i, 0.1, long)
	}
	assert.LessOrEqual(t, waiting.bytes, suspectBytes)
	add(6, 1, long)
	for _, want := range [][]uint64{{5, 3}, {6}, {2, 4}, {10}} {
		var order []uint64
		for _, d := range waiting.take(likelyEvents, 1) {
			order = append(order, d.Sequence.Stream)
		}
		assert.Equal(t, want, order, "short ones go first, and share no batch with a long one")
	}
}

func TestReplicasBeginWithDifferentSuspectsAndLeaveNone(t *testing.T) {
	for rank, want := range [][]uint64{{2, 1, 4, 3}, {1, 2, 3, 4}} {
		c := &Consumer{suspects: newSuspects()}
		for i, suspicion := range []float64{0.9, 0.8, 0.2, 0.1} {
			c.suspects.add(suspect{delivery: delivery{sized{}, &jetstream.MsgMetadata{Sequence: jetstream.SequencePair{Stream: uint64(i + 1)}}}, suspicion: suspicion})
		}
		c.Share(rank, 2)
		var order []uint64
		for _, d := range c.suspects.take(likelyEvents, 0) {
			order = append(order, d.Sequence.Stream)
		}
		assert.Equal(t, want, order)
	}
}
