package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwanza/consumer/broker"
	"kwanza/deploy/cluster"
	"kwanza/server"
	"kwanza/triage"
)

// pastDeadline is long enough that a silent replica's events go to another, and so are in two hands when it wakes.
const pastDeadline = broker.AckWait + 2*time.Second

var replicaFaults = []fault{
	{"kill a replica", 12, strikeReplica(time.Second, func(_ *Trial, p *cluster.Process) func() { return kill(p) })},
	{"pause a replica", 5, strikeReplica(pastDeadline, func(_ *Trial, p *cluster.Process) func() { return freeze(p) })},
	{"cut off a replica", 5, strikeReplica(pastDeadline, func(t *Trial, p *cluster.Process) func() { return t.network.cut(p.Name) })},
	{"kill the database", 5, strikeDatabase(time.Second, kill)},
	{"pause the database", 2, strikeDatabase(pastDeadline, freeze)},
	{"restart the replicas in turn", 2, (*Trial).rollReplicas},
	{"slow the model", 1, (*Trial).slowModel},
}

func strikeReplica(lasting time.Duration, strike func(*Trial, *cluster.Process) (mend func())) func(*Trial, context.Context, *rand.Rand) (outcome, error) {
	return func(t *Trial, ctx context.Context, rng *rand.Rand) (outcome, error) {
		// Those that hold events come up more often.
		replica := pick(rng, slices.Concat(t.AllReplicas(), t.Serving[server.TriageRole], t.Serving[server.DeskRole]))
		mend := strike(t, replica)
		broker.Pause(ctx, lasting)
		mend()
		return outcome{target: replica.Name}, awaitReady(ctx, replica)
	}
}

func strikeDatabase(lasting time.Duration, strike func(*cluster.Process) (mend func())) func(*Trial, context.Context, *rand.Rand) (outcome, error) {
	return func(t *Trial, ctx context.Context, _ *rand.Rand) (outcome, error) {
		mend := strike(t.Database)
		broker.Pause(ctx, lasting)
		mend()
		return outcome{target: t.Database.Name}, insist(ctx, 2*time.Second, func(ctx context.Context) error {
			_, err := t.db.Identity(ctx)
			return err
		})
	}
}

func awaitReady(ctx context.Context, replica *cluster.Process) error {
	return insist(ctx, time.Minute, replica.Ready)
}

func (t *Trial) rollReplicas(ctx context.Context, _ *rand.Rand) (outcome, error) {
	for _, replica := range t.AllReplicas() {
		replica.Stop()
		replica.Start()
		if err := awaitReady(ctx, replica); err != nil {
			return outcome{}, err
		}
	}
	return outcome{}, nil
}

// slowModel rolls out the starter, and sends it the longest messages until it has taken longer over a batch than an acknowledgement may.
// The backlog that this builds would pass for a slow recovery, so the nodes are left alone meanwhile.
func (t *Trial) slowModel(ctx context.Context, _ *rand.Rand) (o outcome, err error) {
	t.timing.Lock()
	defer t.timing.Unlock()
	before, err := t.slowBatches(ctx)
	if err != nil {
		return o, err
	}
	policy := filepath.Join(t.Dir, "starter.yaml")
	if err := os.WriteFile(policy, []byte("replies: {from_starter: on, danger: blocked}"), 0o600); err != nil {
		return o, err
	}
	if err := t.command(ctx, "model", "push", "--config", policy, "--use"); err != nil {
		return o, err
	}
	const words, longest = "habari za leo ", 60_000
	var batch []triage.Message
	for range 6 {
		batch = append(batch, t.nextMessage(strings.Repeat(words, longest/len(words))))
	}
	if err := t.publish(ctx, batch...); err != nil {
		return o, err
	}
	if err := insist(ctx, time.Minute, func(ctx context.Context) error {
		after, err := t.slowBatches(ctx)
		if err == nil && after == before {
			broker.Pause(ctx, time.Second)
			return errors.New("no batch has missed the deadline; this machine may be too fast")
		}
		return err
	}); err != nil {
		return o, err
	}
	if err := t.command(ctx, "model", "rollback", "--all"); err != nil {
		return o, err
	}
	last := t.nextMessage("")
	if err := t.publish(ctx, last); err != nil {
		return o, err
	}
	return o, awaitResult(ctx, t.broker, last)
}

// command runs one of kwanza's, in a folder without a policy.
func (t *Trial) command(ctx context.Context, args ...string) error {
	return insist(ctx, time.Minute, func(ctx context.Context) error {
		command := exec.CommandContext(ctx, t.Program, args...)
		command.Dir, command.Env = filepath.Dir(t.Database.Log), slices.Concat(t.Env, t.Environment())
		if said, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("kwanza %s: %w: %s", strings.Join(args, " "), err, said)
		}
		return nil
	})
}

var inferenceTimes = regexp.MustCompile(fmt.Sprintf(`(?m)^kwanza_stage_duration_seconds_bucket\{kind="sms",stage="infer",le="(%g|\+Inf)"\} (\S+)$`, broker.AckWait.Seconds()))

// slowBatches counts those whose inference has outlasted the deadline.
func (t *Trial) slowBatches(ctx context.Context) (slow float64, _ error) {
	for _, replica := range t.Serving[server.TriageRole] {
		var metrics []byte
		if err := insist(ctx, 10*time.Second, func(ctx context.Context) (err error) {
			metrics, err = call(ctx, http.MethodGet, replica.Address+"/metrics", nil)
			return err
		}); err != nil {
			return 0, err
		}
		for _, bucket := range inferenceTimes.FindAllStringSubmatch(string(metrics), -1) {
			count, err := strconv.ParseFloat(bucket[2], 64)
			if err != nil {
				return 0, err
			}
			if bucket[1] != "+Inf" {
				count = -count
			}
			slow += count
		}
	}
	return slow, nil
}
