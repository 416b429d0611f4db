package broker

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"kwanza/triage"
)

var quiet = slog.New(slog.DiscardHandler)

func embed(t *testing.T, dir string) *Broker {
	b, err := Embed(dir, "", Access{}, quiet)
	require.NoError(t, err)
	t.Cleanup(b.Close)
	return b
}

func prepare(t *testing.T, retention triage.Retention) *Streams {
	s, err := embed(t, t.TempDir()).Prepare(t.Context(), retention, 0)
	require.NoError(t, err)
	return s
}

func count(t *testing.T, s *Streams, stream string) int {
	state, err := s.state(t.Context(), stream)
	require.NoError(t, err)
	return int(state.Msgs)
}

func results(t *testing.T, b *Broker, filter string, back uint64) (all []string) {
	for data, err := range b.Results(t.Context(), filter, back, false) {
		require.NoError(t, err)
		all = append(all, string(data))
	}
	return all
}

func result(queue, key string) Record {
	return Messages.ResultRecord(queue, triage.Normal, key, Origin{}, []byte(key))
}

func TestAKeyIsStoredOnceWhateverItsQueueAndBatch(t *testing.T) {
	s, stored := prepare(t, triage.DefaultRetention), map[string]bool{}
	rapid.Check(t, func(rt *rapid.T) {
		var records []Record
		var want, got []string
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 300), 0, 8).Draw(rt, "keys") {
			key := fmt.Sprint(n)
			records = append(records, result(rapid.SampledFrom([]string{"a", "b"}).Draw(rt, "queue"), key))
			if !stored[key] {
				stored[key], want = true, append(want, key)
			}
		}
		added, err := s.Store(t.Context(), records)
		require.NoError(rt, err)
		for _, record := range added {
			got = append(got, string(record.Data))
		}
		assert.Equal(rt, want, got)
	})
	assert.Equal(t, len(stored), count(t, s, ResultStream))
}

func TestRivalReplicasStoreEachKeyOnce(t *testing.T) {
	s := prepare(t, triage.DefaultRetention)
	var replicas errgroup.Group
	for replica := range 4 {
		replicas.Go(func() (err error) {
			for start := replica; start < 100 && err == nil; start += 10 {
				var records []Record
				for key := start; key < start+20; key++ {
					records = append(records, result(fmt.Sprint("queue", replica), fmt.Sprint(key)))
				}
				_, err = s.Store(t.Context(), records)
			}
			return err
		})
	}
	require.NoError(t, replicas.Wait())
	assert.Equal(t, 113, count(t, s, ResultStream))
}

func TestResultsAreReadByQueueAndFromTheEnd(t *testing.T) {
	s := prepare(t, triage.DefaultRetention)
	assert.Empty(t, results(t, s.Broker, Messages.Filter("", 0, ""), 10))
	_, err := s.Store(t.Context(), []Record{result("a", "1"), result("b", "2"), result("a", "3")})
	require.NoError(t, err)
	assert.Equal(t, []string{"1", "3"}, results(t, s.Broker, Messages.Filter("a", triage.Normal, ""), FromStart))
	assert.Equal(t, []string{"2", "3"}, results(t, s.Broker, Messages.Filter("", 0, ""), 2))
	assert.Empty(t, results(t, s.Broker, Messages.Filter("a", triage.High, ""), FromStart))
}

func TestStreamsKeepTheirEventsAndIdentityThroughARestart(t *testing.T) {
	dir := t.TempDir()
	first, err := embed(t, dir).Prepare(t.Context(), triage.DefaultRetention, 0)
	require.NoError(t, err)
	require.NoError(t, first.SendOne(t.Context(), triage.Message{From: "a"}))
	assert.True(t, first.embedded.server.JetStreamConfig().SyncAlways)
	first.Close()

	second, err := embed(t, dir).Prepare(t.Context(), triage.DefaultRetention, 0)
	require.NoError(t, err)
	assert.Equal(t, first.Identity, second.Identity)
	assert.Equal(t, 1, count(t, second, MessageStream))
	assert.NotEqual(t, first.Identity, prepare(t, triage.DefaultRetention).Identity)
}

func TestAStreamOfANewerFormatIsRefused(t *testing.T) {
	b := embed(t, t.TempDir())
	_, err := b.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: ResultStream, Metadata: map[string]string{formatKey: "2"}})
	require.NoError(t, err)
	_, err = b.Prepare(t.Context(), triage.DefaultRetention, 0)
	assert.ErrorContains(t, err, `stream KWANZA_ROUTED has format "2"`)
}

func TestTheEmbeddedServerRefusesUnsafeStarts(t *testing.T) {
	dir := t.TempDir()
	_, err := Embed(dir, ":0", Access{}, quiet)
	require.ErrorContains(t, err, "needs a token")

	b, err := Embed(dir, "127.0.0.1:0", Access{}, quiet)
	require.NoError(t, err)
	defer b.Close()
	_, err = Embed(dir, "", Access{}, quiet)
	require.ErrorContains(t, err, "another kwanza is using")
	_, err = Embed(t.TempDir(), strings.TrimPrefix(b.URL(), "nats://"), Access{}, quiet)
	assert.ErrorContains(t, err, "address already in use")
}

func TestAWrongPasswordIsNotRepeatedInTheError(t *testing.T) {
	b, err := Embed(t.TempDir(), "127.0.0.1:0", Access{Token: "right"}, quiet)
	require.NoError(t, err)
	defer b.Close()
	for _, secret := range []string{"user:hunter2", "hunter2", "user:hunter2/%", "user:hunter2@x"} {
		_, err = Connect(strings.Replace(b.URL(), "//", "//"+secret+"@", 1), Access{})
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestSendKeepsWhatCameBeforeABadMessage(t *testing.T) {
	s, broken := prepare(t, triage.DefaultRetention), errors.New("broken line")
	sent, err := s.Send(t.Context(), func(yield func(triage.Message, error) bool) {
		for range 2500 {
			yield(triage.Message{From: "a"}, nil)
		}
		yield(triage.Message{}, broken)
	})
	require.ErrorIs(t, err, broken)
	assert.Equal(t, 2500, sent)
	assert.Equal(t, 2500, count(t, s, MessageStream))
}

func TestAnOversizedEventIsRefusedAtOnce(t *testing.T) {
	s := prepare(t, triage.DefaultRetention)
	_, err := s.js.Publish(t.Context(), MessageSubject, slices.Repeat([]byte("a"), 100_000))
	assert.ErrorContains(t, err, "exceeds maximum")
}

func TestSendingWithoutStreamsSaysHowToMakeThem(t *testing.T) {
	assert.ErrorIs(t, embed(t, t.TempDir()).SendOne(t.Context(), triage.Message{From: "a"}), errNoAnswer)
}

func TestARunsAttemptCountsOnceUntilItIsForgotten(t *testing.T) {
	s := prepare(t, triage.DefaultRetention)
	attempt := func(name, run string) int {
		attempts, err := s.CountAttempt(t.Context(), name, run)
		require.NoError(t, err)
		return attempts
	}
	assert.Equal(t, []int{1, 1, 2, 1}, []int{attempt("a", "x"), attempt("a", "x"), attempt("a", "y"), attempt("b", "y")})
	require.NoError(t, s.ForgetAttempts(t.Context(), "a"))
	assert.Equal(t, []int{1, 2}, []int{attempt("a", "z"), attempt("b", "z")})
}

func TestALimitBeyondTheDiskIsRefusedUnlessItWasGrantedBefore(t *testing.T) {
	s, huge := prepare(t, triage.DefaultRetention), triage.Retention{MaxBytes: 1e18}
	_, err := s.Prepare(t.Context(), huge, 0)
	require.ErrorContains(t, err, "there is room for")

	config := s.byName[ResultStream].CachedInfo().Config
	config.MaxBytes = huge.MaxBytes / 100 * Messages.diskPercent[ResultStream]
	_, err = s.js.UpdateStream(t.Context(), config)
	require.NoError(t, err)
	_, err = s.Prepare(t.Context(), huge, 0)
	assert.NoError(t, err)
}

func TestWatchEndsWhenTheEmbeddedServerCanStoreNoMore(t *testing.T) {
	s := prepare(t, triage.DefaultRetention)
	require.NoError(t, s.embedded.server.ShutdownJetStream())
	assert.ErrorContains(t, s.Watch(t.Context()), "the embedded NATS server has stopped storing")
}
