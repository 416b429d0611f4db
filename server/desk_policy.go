package server

import (
	"context"
	"sync/atomic"
	"time"

	"kwanza/consumer/broker"
	"kwanza/desk"
)

func (e *Engine) deskPolicy() *desk.Policy {
	return &desk.Policy{Router: e.Config.Routes, Queues: e.Config.Routes.Queues(), Intents: e.intents}
}

// followPolicy gives the desk the routes and intents of the version in use. A replica that triages has them loaded already.
func (s *Server) followPolicy(own *Engine) func() desk.Policy {
	if s.triage != nil {
		return func() desk.Policy { return *s.triage.inUse.Load().desk }
	}
	p := &policyFollower{streams: s.Streams, own: own}
	p.inUse.Store(own.deskPolicy())
	s.jobs = append(s.jobs, func(ctx context.Context) {
		for failures, wait := 0, time.Duration(0); broker.Pause(ctx, wait); wait = time.Second {
			if err := p.catchUp(ctx); err == nil {
				failures = 0
			} else if failures++; (failures == 2 || refused(err)) && ctx.Err() == nil {
				s.log.Warn("the desk cannot follow the version in use, and keeps the routes that it has", "error", err)
			}
		}
	})
	return func() desk.Policy { return *p.inUse.Load() }
}

// policyFollower reads each version's policy, and loads no model.
type policyFollower struct {
	streams *broker.Streams
	own     *Engine
	inUse   atomic.Pointer[desk.Policy]
	// revision is that of the last rollout that was taken or refused.
	revision uint64
}

func (p *policyFollower) catchUp(ctx context.Context) error {
	rollout, err := p.streams.Rollout(ctx, broker.Messages.Kind)
	if (err == nil || refused(err)) && rollout.Revision == p.revision {
		return nil
	}
	next := p.own
	if err == nil && rollout.InUse() != "" {
		next, err = p.read(ctx, rollout.InUse())
	}
	if err == nil {
		p.inUse.Store(next.deskPolicy())
	}
	if err == nil || refused(err) {
		p.revision = rollout.Revision
	}
	return err
}

func (p *policyFollower) read(ctx context.Context, name string) (next *Engine, _ error) {
	defer releaseMemory()
	content, err := download(ctx, p.streams.Broker, name, broker.Messages)
	if err != nil {
		return nil, err
	}
	from, policy, err := unpack(name, content)
	if err == nil {
		next, err = withoutModel(from, placed(policy, p.own.Config, p.own.choices))
	}
	if err != nil {
		return nil, refusal{err}
	}
	return next, nil
}
