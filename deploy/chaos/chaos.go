// Package chaos breaks a real cluster under load, and then follows every accepted
// event to exactly one stored result, and one place in a ticket or the index. It needs Linux.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"kwanza/consumer/broker"
	"kwanza/deploy/cluster"
	"kwanza/desk/store"
	"kwanza/server"
)

// policy takes the tests' bank and clinic models, and the provider's URL.
const policy = `model: %q
notes: {model: %q}
retention: {max_events: 100000000}
intents: {stolen_card: emergency, balance: normal, opening_hours: low}
routes: [{queue: security, urgency: emergency}, {queue: tellers}]
replies: {danger: blocked, sensitive: []}
sms: {region: KE, stale_after: 12h, gateways: {name: main, provider: json, secret: $SECRET, url: %q, rate: 100}}
`

const secret = "a-secret-that-only-this-trial-knows"

// Plan says how much to break.
type Plan struct {
	// Seed decides the faults, their order and their targets, but not their timing.
	Seed uint64
	// The trial goes on until it has had both, at Rate events a second.
	Faults, Events, Rate int
	// Only, if set, names the kinds of fault.
	Only []string
}

// Trial is a cluster, and a record of what it has accepted.
type Trial struct {
	*cluster.Cluster
	network         *network
	provider        *provider
	messages, notes load
	// byNode has a connection to each node alone.
	byNode []*broker.Broker
	broker *broker.Broker
	js     jetstream.JetStream
	db     *store.DB
	log    *slog.Logger
	// timing is held while a recovery is timed.
	timing sync.Mutex

	closers []func()
}

// Start brings up a cluster in options.Dir, with the bank and clinic models that are in a folder.
func Start(ctx context.Context, options cluster.Options, models string, log *slog.Logger) (_ *Trial, err error) {
	t := &Trial{network: newNetwork(), provider: newProvider(), log: log}
	t.closers = append(t.closers, t.network.close, t.provider.Close)
	defer func() {
		if err != nil {
			t.Close()
		}
	}()
	if err := os.WriteFile(filepath.Join(options.Dir, "kwanza.yaml"), fmt.Appendf(nil, policy, models+"/bank", models+"/clinic", t.provider.URL), 0o600); err != nil {
		return nil, err
	}
	options.WorkDir, options.Via, options.Env = options.Dir, t.network.via, append(options.Env, "SECRET="+secret)
	options.Replicas = map[server.Role]int{server.JanitorRole: 1, server.GatewayRole: 2, server.TriageRole: 2, server.EnrichRole: 2, server.DeskRole: 2}
	if t.Cluster, err = cluster.Up(ctx, options); err != nil {
		return nil, err
	}
	t.closers = append(t.closers, t.Down)
	return t, t.connect(ctx)
}

func (t *Trial) connect(ctx context.Context) (err error) {
	access := t.Access(cluster.Admin)
	for _, node := range t.Nodes {
		b, err := broker.Connect("tls://"+node.Address, access)
		if err != nil {
			return err
		}
		t.byNode, t.closers = append(t.byNode, b), append(t.closers, b.Close)
	}
	if t.broker, err = broker.Connect(t.NATS(cluster.Admin), access); err != nil {
		return err
	}
	watching, stop := context.WithCancel(ctx)
	var watcher errgroup.Group
	watcher.Go(func() error { return t.broker.Watch(watching) })
	t.closers = append(t.closers, t.broker.Close, func() { stop(); _ = watcher.Wait() })
	// The checker reads with a plain client, and so shares no fault with what it checks.
	conn, err := nats.Connect(t.NATS(cluster.Admin), nats.RootCAs(access.CA), nats.ClientCert(access.Certificate, access.Key), nats.MaxReconnects(-1), nats.ReconnectWait(glance))
	if err != nil {
		return err
	}
	t.closers = append(t.closers, conn.Close)
	if t.js, err = jetstream.New(conn); err != nil {
		return err
	}
	if t.db, err = store.Open(ctx, t.DatabaseURL(cluster.Admin, cluster.Admin)); err == nil {
		t.closers = append(t.closers, func() { _ = t.db.Close() })
	}
	return err
}

// Close stops the cluster.
func (t *Trial) Close() {
	for _, closer := range slices.Backward(t.closers) {
		closer()
	}
}

// Run sends messages and notes while the nodes suffer one series of faults, and the replicas and the database another.
func (t *Trial) Run(ctx context.Context, plan Plan) (*Report, error) {
	report := &Report{}
	var begun atomic.Int64
	over := func() bool {
		return begun.Load() >= int64(plan.Faults) && t.messages.accepted.Load() >= int64(plan.Events)
	}
	group, ctx := errgroup.WithContext(ctx)
	var breaking atomic.Int32
	for series, kinds := range [][]fault{nodeFaults, replicaFaults} {
		deck := newDeck(kinds, plan.Only, rand.New(rand.NewPCG(plan.Seed, uint64(series))))
		if deck.empty() {
			continue
		}
		breaking.Add(1)
		group.Go(func() error {
			defer breaking.Add(-1)
			for !over() {
				number, fault := begun.Add(1), deck.draw()
				outcome, err := fault.inject(t, ctx, deck.rng)
				if err != nil {
					return fmt.Errorf("fault %d, %s: %w", number, fault.name, err)
				}
				report.add(fault.name, outcome)
				t.log.Info(fault.name, "number", number, "target", outcome.target, "emergency", outcome.resumed.emergency, "routine", outcome.resumed.routine, "accepted", t.messages.accepted.Load())
			}
			return nil
		})
	}
	if breaking.Load() == 0 {
		return nil, errors.New("the plan names no kind of fault")
	}
	group.Go(func() error { return t.send(ctx, plan.Rate, func() bool { return breaking.Load() > 0 }) })
	return report, group.Wait()
}
