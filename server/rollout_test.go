package server

import (
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

const ampleTime = time.Minute

type replica struct {
	*Server
	*testing.T
	own  string
	stop func()
}

func openReplica(t *testing.T, choices Choices, options Options) *replica {
	engine, err := Load(t.Context(), choices, unlogged)
	require.NoError(t, err)
	options.NATSListen, options.Log = "127.0.0.1:0", unlogged
	s, err := Open(t.Context(), engine, options)
	require.NoError(t, err)
	r := &replica{Server: s, T: t, own: engine.Model.Card().ID}
	r.stop = sync.OnceFunc(func() { s.Close(); assert.NoError(t, engine.Close()) })
	t.Cleanup(func() { r.stop() })
	return r
}

func (r *replica) start() *replica {
	drain, release := r.Start(r.Context()), r.stop
	r.stop = func() { drain(); release() }
	return r
}

// client is a connection as any other program has.
func (r *replica) client() jetstream.JetStream {
	conn, err := nats.Connect(r.Streams.URL())
	require.NoError(r, err)
	r.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(r, err)
	return js
}

// damage loses a version's first chunk, and puts another after its last.
func (r *replica) damage(name string) {
	js := r.client()
	bucket, err := js.ObjectStore(r.Context(), broker.VersionBucket)
	require.NoError(r, err)
	object, err := bucket.GetInfo(r.Context(), name)
	require.NoError(r, err)
	stream, err := js.Stream(r.Context(), "OBJ_"+broker.VersionBucket)
	require.NoError(r, err)
	subject := "$O." + broker.VersionBucket + ".C." + object.NUID
	chunk, err := stream.GetMsg(r.Context(), 1, jetstream.WithGetMsgSubject(subject))
	require.NoError(r, err)
	require.NoError(r, stream.DeleteMsg(r.Context(), chunk.Sequence))
	chunk.Data[0]++
	_, err = js.Publish(r.Context(), subject, chunk.Data)
	require.NoError(r, err)
}

// point changes the version in use as [Use] does, but neither waits nor undoes.
func (r *replica) point(name string) broker.Rollout {
	rollout, err := r.Streams.Rollout(r.Context(), broker.Messages.Kind)
	require.NoError(r, err)
	rollout, err = r.Streams.SetRollout(r.Context(), rollout.Using(name))
	require.NoError(r, err)
	return rollout
}

// decider returns the model that a new message gets.
func (r *replica) decider() string {
	message := triage.Message{ID: triage.Scalar(nats.NewInbox()), From: "a", Text: "my card was stolen"}
	require.NoError(r, r.Streams.SendOne(r.Context(), message))
	var result triage.Result
	for data, err := range r.Streams.Results(r.Context(), broker.Messages.Filter("", 0, message.Key("")), broker.FromStart, true) {
		require.NoError(r, err)
		require.NoError(r, json.Unmarshal(data, &result))
		break
	}
	return result.Model
}

func (r *replica) awaitReplicas(kind string, count int) (replicas []broker.Replica) {
	require.Eventually(r, func() bool {
		replicas, _ = r.Streams.Replicas(r.Context(), kind)
		return len(replicas) == count
	}, ampleTime, time.Millisecond)
	return replicas
}

func TestFiftySwapsUnderLoadLoseAndMixNothing(t *testing.T) {
	t.Parallel()
	folders := []Choices{
		screenAlone(t, "sorted", "balance", "opening_hours", "stolen_card"),
		screenAlone(t, "shuffled", "stolen_card", "balance", "opening_hours"),
		{Model: bankFolder, Config: policyFile(t, bankPolicy+"gate: off")},
	}
	r := openReplica(t, folders[0], Options{Data: t.TempDir()}).start()
	b, examples := r.Streams.Broker, bankExamples(t)
	var versions []broker.Version
	engines := map[string]*Engine{}
	for _, choices := range folders {
		v := pushed(t, b, broker.Messages, choices)
		engine, err := Load(t.Context(), choices, unlogged)
		require.NoError(t, err)
		defer engine.Close()
		versions, engines[v.Model] = append(versions, v), engine
	}
	damaged := pushed(t, b, broker.Messages, screenAlone(t, "damaged", "opening_hours", "balance", "stolen_card"))
	r.damage(damaged.Name)

	// Each swap has a burst sent just before it, which is then in hand.
	const swaps, burst = 50, 180
	questions := r.client().Conn()
	for swap := range swaps + 1 {
		var sending errgroup.Group
		sending.Go(func() error {
			_, err := b.Send(t.Context(), func(yield func(triage.Message, error) bool) {
				for i := 0; i < burst && yield(triage.Message{ID: triage.Scalar(fmt.Sprint(swap, "-", i)), From: "a", Text: examples[i%len(examples)].Text}, nil); {
					i++
				}
			})
			return err
		})
		next := versions[swap%len(versions)]
		if swap == swaps/2 {
			next = damaged
		}
		var status broker.Replica
		revision := r.point(next.Name).Revision
		require.Eventually(t, func() bool {
			answer, err := questions.Request("kwanza.replicas.sms", nil, ampleTime)
			return err == nil && json.Unmarshal(answer.Data, &status) == nil && status.Revision == revision
		}, ampleTime, 5*time.Millisecond)
		if next == damaged {
			assert.Contains(t, status.Refusal, "damaged in the store")
			next = versions[(swap-1)%len(versions)]
		}
		require.Equal(t, next.Model, status.Model)
		require.NoError(t, sending.Wait())
	}

	ids, models := map[triage.Scalar]bool{}, map[string]bool{}
	ctx, cancel := context.WithTimeout(t.Context(), ampleTime)
	defer cancel()
	for data, err := range b.Results(ctx, broker.Messages.Filter("", 0, ""), broker.FromStart, true) {
		var got triage.Result
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(data, &got))
		require.Contains(t, engines, got.Model)
		want, err := engines[got.Model].Triage(ctx, []triage.Input{{Message: got.Message}})
		require.NoError(t, err)
		require.Equal(t, []any{want[0].Intent, want[0].Confidence, want[0].Policy}, []any{got.Intent, got.Confidence, got.Policy})
		require.False(t, ids[got.ID])
		if ids[got.ID], models[got.Model] = true, true; len(ids) == (swaps+1)*burst {
			break
		}
	}
	assert.Len(t, ids, (swaps+1)*burst)
	assert.Greater(t, len(models), 1)
}

func TestReplicasSwapTogetherOrNotAtAll(t *testing.T) {
	t.Parallel()
	own := Choices{Model: bankFolder, Config: policyFile(t, bankPolicy)}
	first := openReplica(t, own, Options{Data: t.TempDir()}).start()
	second := openReplica(t, own, Options{NATS: first.Streams.URL()}).start()
	b := first.Streams.Broker
	first.awaitReplicas(broker.Messages.Kind, 2)
	v := pushed(t, b, broker.Messages, screenAlone(t, "shuffled", "stolen_card", "balance", "opening_hours"))
	change, err := Use(t.Context(), b, v.Name, ampleTime)
	require.NoError(t, err)
	for _, answer := range change.Answers {
		assert.Equal(t, []string{v.Name, v.Model, v.Policy}, []string{answer.Version, answer.Model, answer.Policy})
	}
	assert.Equal(t, v.Model, second.decider())

	damaged := pushed(t, b, broker.Messages, own)
	first.damage(damaged.Name)
	change, err = Use(t.Context(), b, damaged.Name, ampleTime)
	require.ErrorIs(t, err, ErrRefused)
	assert.Equal(t, []string{v.Name}, change.InUse.Stack)
	assert.Equal(t, v.Model, second.decider())

	_, err = Rollback(t.Context(), b, broker.Messages, false, ampleTime)
	require.NoError(t, err)
	assert.Equal(t, first.own, second.decider())
	_, err = Rollback(t.Context(), b, broker.Messages, false, ampleTime)
	assert.ErrorContains(t, err, "no version of the kind sms is in use")
}

func TestAVersionEndsAutomaticRepliesOnlyBySayingSo(t *testing.T) {
	bank := func(replies string) Choices {
		return Choices{Model: bankFolder, Config: policyFile(t, bankPolicy+replies)}
	}
	r := openReplica(t, bank("replies: {danger: blocked, sensitive: []}"), Options{Data: t.TempDir()}).start()
	r.awaitReplicas(broker.Messages.Kind, 1)
	use := func(replies string) (Change, error) {
		return Use(t.Context(), r.Streams.Broker, pushed(t, r.Streams.Broker, broker.Messages, bank(replies)).Name, ampleTime)
	}
	change, err := use("")
	require.ErrorIs(t, err, ErrRefused)
	assert.Contains(t, change.Answers[0].Refusal, "automatic replies would stop")
	for _, replies := range []string{"replies: {}", "", "replies: {danger: frozen, sensitive: []}"} {
		_, err = use(replies)
		require.NoError(t, err, replies)
	}
	_, err = Rollback(t.Context(), r.Streams.Broker, broker.Messages, false, ampleTime)
	assert.NoError(t, err, "going back always works")
}

func TestAReplicaStartsOnTheLatestVersionThatItCanLoad(t *testing.T) {
	t.Parallel()
	own, options := Choices{Model: bankFolder, Config: policyFile(t, bankPolicy)}, Options{Data: t.TempDir()}
	r := openReplica(t, own, options)
	var versions []broker.Version
	for _, name := range []string{"sound", "deadly", "damaged"} {
		v := pushed(t, r.Streams.Broker, broker.Messages, screenAlone(t, name, "stolen_card", "balance", "opening_hours"))
		versions = append(versions, v)
		r.point(v.Name)
	}
	r.damage(versions[2].Name)
	deadly, err := r.Streams.Version(t.Context(), versions[1].Name)
	require.NoError(t, err)
	for _, run := range []string{"died", "diedAgain"} {
		_, err := r.Streams.CountAttempt(t.Context(), fmt.Sprintf("version.3.%x", sha256.Sum256([]byte(deadly.Digest))), run)
		require.NoError(t, err)
	}
	require.NoError(t, r.Streams.SendOne(t.Context(), triage.Message{From: "a", Text: "waiting before the start"}))
	r.stop()

	r = openReplica(t, own, options).start()
	for data, err := range r.Streams.Results(t.Context(), broker.Messages.Filter("", 0, ""), broker.FromStart, true) {
		require.NoError(t, err)
		assert.Contains(t, string(data), versions[0].Model)
		break
	}
	assert.Contains(t, r.awaitReplicas(broker.Messages.Kind, 1)[0].Refusal, "damaged in the store")
}

func TestNotesSwapButNeverToAStarterThatWouldReachTheEHR(t *testing.T) {
	t.Parallel()
	ehr := httptest.NewServer(http.NotFoundHandler())
	defer ehr.Close()
	notesOf := func(policy string) Options {
		engine, err := LoadNotes(t.Context(), Choices{Model: clinicFolder, Config: policyFile(t, policy)}, unlogged)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, engine.Close()) })
		return Options{Data: t.TempDir(), Notes: NoteOptions{Engine: engine}}
	}
	own := Choices{Model: bankFolder, Config: policyFile(t, bankPolicy)}
	guarded := openReplica(t, own, notesOf("ehr: {fhir_server: '"+ehr.URL+"', write_findings: on}")).start()
	options := notesOf("")
	options.NATS = guarded.Streams.URL()
	openReplica(t, own, options).start()
	b := guarded.Streams.Broker
	guarded.awaitReplicas(broker.Notes.Kind, 2)

	reviews := policyFile(t, "notes: {reviews: [{name: any, entity: Cancer, urgency: high, queue: oncology}]}")
	v := pushed(t, b, broker.Notes, Choices{Model: clinicFolder, Config: reviews})
	_, err := Use(t.Context(), b, v.Name, ampleTime)
	require.NoError(t, err)

	change, err := Use(t.Context(), b, pushed(t, b, broker.Notes, Choices{}).Name, ampleTime)
	require.ErrorIs(t, err, ErrRefused)
	require.Len(t, change.Answers, 2)
	assert.Equal(t, 1, strings.Count(change.Answers[0].Refusal+change.Answers[1].Refusal, "ehr.write_starter_findings"))
	for _, replica := range guarded.awaitReplicas(broker.Notes.Kind, 2) {
		assert.Equal(t, v.Name, replica.Version, "the one that took the starter has gone back")
	}

	require.NoError(t, b.Accept(t.Context(), triage.Delivery{Notes: []triage.Note{{Patient: "1", Text: "No fever."}}}))
	for result, err := range b.Enriched(t.Context(), broker.Notes.Filter("", 0, ""), broker.FromStart, true) {
		require.NoError(t, err)
		assert.Equal(t, []string{v.Model, v.Policy}, []string{result.Model, result.Policy})
		break
	}
	assert.Equal(t, guarded.own, guarded.decider(), "messages keep their model")
}
