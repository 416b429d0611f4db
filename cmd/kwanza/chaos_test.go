package main

import (
	"bytes"
	"encoding/json/v2"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/deploy/chaos"
	"kwanza/deploy/cluster"
	"kwanza/desk/store"
	"kwanza/gateway/sms"
	"kwanza/triage"
)

// The defaults are a short run. `make chaos` sets these for a long one.
var (
	chaosSeed   = flag.Uint64("seed", 1, "decides the faults")
	chaosFaults = flag.Int("faults", 6, "the least number of faults")
	chaosEvents = flag.Int("events", 1000, "the least number of events")
	chaosRate   = flag.Int("rate", 50, "events a second")
	chaosOnly   = flag.String("only", "kill a leader,cut off a leader,kill a replica,pause a replica,kill the database", "kinds of fault; empty for all")
)

// It is not parallel: a busy machine would add faults of its own.
func TestChaosLosesNothingAndDoublesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the faults need Linux")
	}
	u, ctx := newUserAlone(t), t.Context()
	options := u.clusterOptions()
	// On one core each, the starter is slow on any machine.
	options.Env = append(options.Env, "GOMAXPROCS=1")
	trial, err := chaos.Start(ctx, options, testdata, slog.New(slog.NewTextHandler(t.Output(), nil)))
	require.NoError(t, err)
	defer trial.Close()

	plan := chaos.Plan{Seed: *chaosSeed, Faults: *chaosFaults, Events: *chaosEvents, Rate: *chaosRate, Only: strings.FieldsFunc(*chaosOnly, func(r rune) bool { return r == ',' })}
	report, err := trial.Run(ctx, plan)
	require.NoError(t, err, "\n%s", report)
	verdict, err := trial.Check(ctx)
	require.NoError(t, err)
	t.Logf("%d faults; %s\n%s", report.Faults(), verdict, report)
	require.Empty(t, verdict.Wrongs[:min(len(verdict.Wrongs), 20)])
	require.GreaterOrEqual(t, verdict.Messages, plan.Events)
	require.NotZero(t, min(verdict.Notes, verdict.Replies))

	planted := plantWrongs(t, trial)
	verdict, err = trial.Check(ctx)
	require.NoError(t, err)
	assert.Subset(t, verdict.Wrongs, planted)
}

// plantWrongs loses and doubles a result and a place in a ticket, loses a note and doubles a reply. It returns what the checker must say of each.
func plantWrongs(t *testing.T, trial *chaos.Trial) []string {
	ctx, access := t.Context(), trial.Access(cluster.Admin)
	js := connect(t, trial.NATS(cluster.Admin), nats.RootCAs(access.CA), nats.ClientCert(access.Certificate, access.Key))
	stream := must(js.Stream(ctx, "KWANZA_ROUTED"))
	var results []triage.Result
	for sequence := range uint64(4) {
		var result triage.Result
		require.NoError(t, json.Unmarshal(must(stream.GetMsg(ctx, sequence+1)).Data, &result))
		results = append(results, result)
	}
	require.NoError(t, stream.DeleteMsg(ctx, 1))
	twinKey := strings.Repeat("0", len(results[1].Key))
	must(js.Publish(ctx, "kwanza.routed.other.low."+twinKey, bytes.ReplaceAll(must(stream.GetMsg(ctx, 2)).Data, []byte(results[1].Key), []byte(twinKey))))

	var reply triage.Progress
	for sequence, sent := uint64(1), must(js.Stream(ctx, "KWANZA_SENT")); reply.State != triage.Sent; {
		event := must(sent.GetMsg(ctx, sequence, jetstream.WithGetMsgSubject(">")))
		require.NoError(t, json.Unmarshal(event.Data, &reply))
		sequence = event.Sequence + 1
	}
	must(sms.Post(ctx, trial.ProviderURL(), http.Header{"Idempotency-Key": {reply.Key}}, nil))

	db := must(store.Open(ctx, trial.DatabaseURL(cluster.Admin, cluster.Admin)))
	defer db.Close()
	require.NoError(t, db.Write(ctx, func(tx *store.Tx) error {
		must(tx.Exec(ctx, `DELETE FROM ticket_entries WHERE key = $1`, results[2].Key))
		must(tx.Exec(ctx, `INSERT INTO ticket_entries (key, ticket, person, at, serial, nth, urgency, body)
			SELECT 'twin', ticket, person, at, serial, nth, urgency, body FROM ticket_entries WHERE key = $1`, results[3].Key))
		must(tx.Exec(ctx, `DELETE FROM note_results WHERE note_id = '0'`))
		return nil
	}))
	return []string{
		"note 0 has 1 results and 0 places in the index",
		fmt.Sprintf(`reply %s is "sent", and was sent 2 times`, reply.Key),
		fmt.Sprintf("message %s has 0 results and 0 places in tickets", results[0].ID),
		fmt.Sprintf("message %s has 2 results and 2 places in tickets", results[1].ID),
		fmt.Sprintf("message %s has 1 results and 0 places in tickets", results[2].ID),
		"a ticket has message twin, which has no result",
	}
}
