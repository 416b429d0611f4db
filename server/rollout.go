package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kwanza/consumer"
	"kwanza/consumer/broker"
)

// follower runs a lane's consumer on whichever version is in use.
type follower struct {
	streams  *broker.Streams
	consumer *consumer.Consumer
	load     loader
	log      *slog.Logger
	// own stays loaded, so that going back to it cannot fail. Closing it is left to whoever opened the server.
	own   loaded
	inUse atomic.Pointer[loaded]
	// settled is the last rollout that was taken or refused, and nil before the first.
	settled *broker.Rollout
	status  atomic.Pointer[broker.Replica]
	// asked has room for one signal.
	asked chan struct{}
}

func newFollower(streams *broker.Streams, c *consumer.Consumer, own loaded, load loader, log *slog.Logger) *follower {
	own.close = func() error { return nil }
	f := &follower{streams: streams, consumer: c, load: load, log: log.With("kind", streams.Lane.Kind), own: own, asked: make(chan struct{}, 1)}
	f.inUse.Store(&own)
	host, _ := os.Hostname() // the name is only for people
	f.status.Store(&broker.Replica{ID: rand.Text(), Name: fmt.Sprintf("%s/%d", host, os.Getpid()), Kind: streams.Lane.Kind, Model: own.model, Policy: own.policy})
	return f
}

// run processes events until ctx ends, and none before it has tried the version in use.
func (f *follower) run(ctx context.Context) {
	var stopAnswering func()
	if f.consumer.Retry(ctx, "listen for roll-outs", func(context.Context) (err error) {
		stopAnswering, err = f.streams.AnswerSurveys(f.answer)
		return err
	}) != nil {
		return
	}
	context.AfterFunc(ctx, stopAnswering)
	defer func() { f.free(*f.inUse.Load()) }()
	if f.consumer.Retry(ctx, "take the version in use", f.catchUp) != nil {
		return
	}
	var consuming sync.WaitGroup
	defer consuming.Wait()
	consuming.Go(func() { f.consumer.Run(ctx) })
	consuming.Go(func() { f.share(ctx) })
	for failures := 0; ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-f.asked:
		case <-time.After(time.Second):
		}
		// This is no fault of the consumer's: events still flow, and a restart would stop them.
		if err := f.catchUp(ctx); err == nil {
			failures = 0
		} else if failures++; failures == 2 && ctx.Err() == nil {
			f.log.Warn("cannot follow the version in use, and will keep trying", "error", err)
		}
	}
}

// share keeps the consumer told of its place among the replicas that answer.
func (f *follower) share(ctx context.Context) {
	const every = 5 * time.Second
	for more := f.streams.Lane == broker.Messages; more; more = broker.Pause(ctx, every) {
		replicas, _ := f.streams.Replicas(ctx, f.streams.Lane.Kind) // without them, the last place stands
		if rank := slices.IndexFunc(replicas, func(r broker.Replica) bool { return r.ID == f.status.Load().ID }); rank >= 0 {
			f.consumer.Share(rank, len(replicas))
		}
	}
}

// answer hurries the follower only for a question that waits for a roll-out.
func (f *follower) answer(awaited bool) broker.Replica {
	if !awaited {
		return *f.status.Load()
	}
	select {
	case f.asked <- struct{}{}:
	default:
	}
	return *f.status.Load()
}

func (f *follower) report(change func(*broker.Replica)) {
	status := *f.status.Load()
	change(&status)
	f.status.Store(&status)
}

// refusal is a failure that another try would repeat.
type refusal struct{ error }

func refused(err error) bool {
	_, is := errors.AsType[refusal](err)
	return is || errors.Is(err, broker.ErrDamaged) || errors.Is(err, broker.ErrNoVersion)
}

// catchUp takes or refuses the version in use. It fails if it could do neither, and is then to be called again.
func (f *follower) catchUp(ctx context.Context) error {
	rollout, err := f.streams.Rollout(ctx, f.streams.Lane.Kind)
	if known := err == nil || refused(err); known && f.settled != nil && f.settled.Revision == rollout.Revision && slices.Equal(f.settled.Stack, rollout.Stack) {
		f.report(func(r *broker.Replica) { r.Trouble = "" })
		return nil
	}
	if err == nil {
		err = f.take(ctx, rollout)
	}
	if err != nil && !refused(err) {
		f.report(func(r *broker.Replica) { r.Trouble = brief(err) })
		return err
	}
	if err != nil {
		kept := f.inUse.Load()
		f.log.Error("refused a version", "version", rollout.InUse(), "error", err, "model", kept.model, "policy", kept.policy)
	}
	f.settled = &rollout
	f.report(func(r *broker.Replica) { r.Revision, r.Refusal, r.Trouble = rollout.Revision, brief(err), "" })
	return nil
}

// take swaps to the version in use. A replica that is starting has no earlier one to keep if that is refused, so it goes down the stack.
func (f *follower) take(ctx context.Context, rollout broker.Rollout) error {
	next, err := f.prepare(ctx, rollout)
	switch {
	case err == nil && f.silences(rollout, next):
		f.free(next)
		return refusal{errors.New("its policy has no `replies`, so automatic replies would stop; copy them into it, or end them with `replies: {}`")}
	case err == nil:
		f.swap(next)
	case refused(err) && f.settled == nil:
		earlier := rollout.Back(1)
		if again := f.take(ctx, earlier); refused(again) {
			f.log.Error("refused an earlier version too", "version", earlier.InUse(), "error", again)
		} else if again != nil {
			return again
		}
	}
	return err
}

// silences reports whether a new version would end the automatic replies by leaving them out. Going back may end them.
func (f *follower) silences(rollout broker.Rollout, next loaded) bool {
	return f.inUse.Load().replies && next.forgetsReplies && f.settled != nil && slices.Equal(f.settled.Using(rollout.InUse()).Stack, rollout.Stack)
}

func (f *follower) prepare(ctx context.Context, rollout broker.Rollout) (next loaded, _ error) {
	if len(rollout.Stack) == 0 {
		return f.own, nil
	}
	v, err := f.streams.Version(ctx, rollout.InUse())
	if err != nil {
		return next, err
	}
	if now := f.inUse.Load(); v.Name == now.version.Name && v.Digest == now.version.Digest {
		return *now, nil
	}
	defer releaseMemory()
	attempt := fmt.Sprintf("version.%d.%x", rollout.Revision, sha256.Sum256([]byte(v.Digest)))
	if err := f.beginAttempt(ctx, attempt); err != nil {
		return next, err
	}
	// The version is cleared: a death from here on is not its doing.
	defer f.streams.ForgetAttempts(context.WithoutCancel(ctx), attempt)
	content, err := f.streams.Download(ctx, v)
	if err != nil {
		return next, err
	}
	if next, err = f.load(ctx, v.Name, content); err != nil {
		return next, cmp.Or(ctx.Err(), error(refusal{err}))
	}
	next.version = v
	return next, nil
}

// beginAttempt notes on disk that a version is about to be loaded, or one that kills the process would do so at every start.
func (f *follower) beginAttempt(ctx context.Context, name string) error {
	const deaths = 2
	unfinished, err := f.streams.CountAttempt(ctx, name, f.status.Load().ID)
	if err != nil || unfinished <= deaths {
		return err
	}
	living, err := f.streams.Replicas(ctx, f.streams.Lane.Kind) // which may all be loading it too
	if err == nil && unfinished-max(len(living), 1) >= deaths {
		return refusal{errors.New("processes have died while loading it, and may have run out of memory")}
	}
	return err
}

// swap returns once the old model is closed, so that no more than two versions are ever loaded.
func (f *follower) swap(next loaded) {
	old := *f.inUse.Load()
	if next.handler == old.handler {
		return
	}
	awaitOld := f.consumer.Swap(next.handler)
	f.inUse.Store(&next)
	f.report(func(r *broker.Replica) { r.Version, r.Model, r.Policy = next.version.Name, next.model, next.policy })
	f.log.Info("swapped", "version", cmp.Or(next.version.Name, "none"), "model", next.model, "policy", next.policy)
	awaitOld()
	f.free(old)
	releaseMemory()
}

func (f *follower) free(old loaded) {
	if err := old.close(); err != nil {
		f.log.Warn("cannot free a model", "model", old.model, "error", err)
	}
}

// brief fits an error into an answer.
func brief(err error) string {
	const longest = 4 << 10
	if err == nil {
		return ""
	}
	return err.Error()[:min(len(err.Error()), longest)]
}
