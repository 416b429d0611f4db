package helpdesk

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"sync"
	"time"

	"kwanza/consumer"
	"kwanza/consumer/broker"
	"kwanza/gateway/sms"
	"kwanza/triage"
)

const (
	sendsAtOnce = 16
	// giveUpAfter is how long a reply that the provider keeps refusing is tried.
	giveUpAfter = 24 * time.Hour
	// sendTime is how long a shutdown waits for the sends in hand. One that is cut off is doubtful.
	sendTime = 25 * time.Second
	// longestPause bounds what a provider can ask for.
	longestPause = 5 * time.Minute
)

// sender empties one gateway's outbox, the most urgent first.
type sender struct {
	*Helpdesk
	gateway Gateway
	gap     time.Duration
	retries *retries
	// turns holds when each gateway may next send.
	turns *broker.Ledger[time.Time]
}

func (h *Helpdesk) openSender(ctx context.Context, gateway Gateway) (err error) {
	s := sender{Helpdesk: h, gateway: gateway, gap: time.Duration(float64(time.Second) / gateway.Rate), retries: &retries{}}
	if s.turns, err = broker.OpenLedger[time.Time](ctx, h.streams.Broker, broker.Recent, "turn"); err != nil {
		return err
	}
	return h.follow(ctx, 1, gateway.subscriptions(), s.run)
}

// run picks each reply only once its turn has come, so that an emergency can still take that turn.
func (s sender) run(ctx context.Context, outbox *consumer.Ladder) {
	draining, stop := consumer.Outlasting(ctx, sendTime)
	defer stop()
	var sending sync.WaitGroup
	defer sending.Wait()
	free := make(chan struct{}, sendsAtOnce)
	// turn is when one began that no reply has used.
	var turn time.Time
	for outbox.Await(ctx) {
		if free <- struct{}{}; time.Since(turn) > s.gap {
			turn = s.awaitTurn(ctx)
		}
		held := outbox.Take(ctx)
		if held == nil {
			return
		}
		reply, try, err := s.claim(draining, held.Events[0])
		if try > 0 {
			turn = time.Time{}
		}
		sending.Go(func() {
			defer func() { <-free }()
			var again time.Duration
			if try > 0 {
				again, err = s.send(draining, held.Events[0], reply, try)
			}
			if again > 0 || err != nil {
				held.Postpone(again)
			} else {
				held.Finish()
			}
		})
	}
}

// awaitTurn keeps all replicas together within the provider's rate.
func (s sender) awaitTurn(ctx context.Context) (turn time.Time) {
	_ = s.Lane.Retry(ctx, "take a turn to send", func(ctx context.Context) error { // fails only when ctx ends
		_, err := s.turns.Update(ctx, s.gateway.Name, func(next *time.Time) bool {
			if turn = time.Now(); next.After(turn) && next.Sub(turn) < time.Hour { // a later one was set by a wrong clock
				turn = *next
			}
			*next = turn.Add(s.gap)
			return true
		})
		return err
	})
	broker.Pause(ctx, time.Until(turn))
	return turn
}

// claim notes on disk that a reply is being sent. A crash from then on leaves it doubtful, and it is never sent twice.
// It returns the number of this try, or zero if there is to be none, and fails only when ctx ends.
func (s sender) claim(ctx context.Context, stored broker.Stored) (reply triage.Reply, try int, err error) {
	if fault := json.Unmarshal(stored.Data(), &reply, triage.Lenient); fault != nil {
		s.log.Warn("something in the outbox is no reply", "sequence", stored.Sequence.Stream, "error", triage.DescribeJSONError(fault))
		return reply, 0, nil
	}
	now := time.Now().UTC() // which also tells this claim from any other, if its answer is lost
	err = s.Lane.Retry(ctx, "claim a reply", func(ctx context.Context) error {
		refuses, err := s.refuses(ctx, reply)
		if err != nil {
			return err
		}
		p, err := s.advance(ctx, stored.Key(), now, func(p *triage.Progress) {
			p.ID, p.InReplyTo, p.Gateway = reply.ID, reply.InReplyTo, s.gateway.Name
			switch {
			case p.State == triage.Sending && !p.UpdatedAt.Equal(now):
				p.State, p.Cause = triage.Doubtful, "kwanza stopped while it was being sent"
			case p.State != "" && p.State != triage.Waiting:
			case refuses:
				p.State, p.Cause = triage.Failed, "the person has opted out"
			case !reply.ExpiresAt.IsZero() && now.After(reply.ExpiresAt):
				p.State, p.Cause = triage.Failed, "it expired before it could be sent"
			default:
				p.State, p.Cause, p.Tries = triage.Sending, "", p.Tries+1
			}
		})
		if err == nil && p.State == triage.Sending {
			try = p.Tries
		}
		return err
	})
	return reply, try, err
}

// send hands a claimed reply to the provider, and returns when to try again, if at all. It fails only when ctx ends.
func (s sender) send(ctx context.Context, stored broker.Stored, reply triage.Reply, try int) (again time.Duration, err error) {
	key := stored.Key()
	id, err := s.gateway.Provider.Send(ctx, sms.Outgoing{Key: key, To: string(reply.To), From: string(reply.From), Text: reply.Text})
	state, cause := triage.Sent, ""
	refusal, refused := errors.AsType[*sms.Refusal](err)
	switch {
	case err == nil:
	case !refused:
		state, cause = triage.Doubtful, err.Error()
	case refusal.Temporary && time.Since(stored.Timestamp) < giveUpAfter:
		state, cause = triage.Waiting, err.Error()
	default:
		state, cause = triage.Failed, err.Error()
	}
	err = s.Lane.Retry(ctx, "record a send", func(ctx context.Context) error {
		p, err := s.advance(ctx, key, time.Now().UTC(), func(p *triage.Progress) { record(p, try, state, cause, id) })
		if err == nil && p.State == triage.Waiting && refused {
			again = max(min(refusal.Pause, longestPause), s.retries.after(stored.Urgency(), p.Tries, s.gap))
		}
		return errors.Join(err, s.heed(ctx, key, id, reply, refusal))
	})
	return again, err
}

// record notes how a try went, unless a report or a later try has come first. While a cluster has no leader, a reply can pass to another replica.
func record(p *triage.Progress, try int, state triage.State, cause, providerID string) {
	switch p.ProviderID = cmp.Or(providerID, p.ProviderID); {
	case p.Tries != try:
	case p.State == triage.Doubtful && state == triage.Waiting: // that replica has taken it out of the outbox
		p.State, p.Cause = triage.Failed, cause
	case p.State == triage.Sending || p.State == triage.Doubtful:
		p.State, p.Cause = state, cause
	}
}

// heed acts on what else the provider's answer said.
func (s sender) heed(ctx context.Context, key, id string, reply triage.Reply, refusal *sms.Refusal) (err error) {
	switch {
	case id != "":
		return s.link(ctx, s.gateway.Name, id, func(r *receipt) { r.Key = key })
	case refusal == nil:
	case refusal.OptedOut:
		return s.people.setConsent(ctx, string(reply.To), true, time.Now(), "")
	case refusal.Pause > 0:
		resume := time.Now().Add(min(refusal.Pause, longestPause))
		_, err = s.turns.Update(ctx, s.gateway.Name, func(next *time.Time) bool {
			later := resume.After(*next)
			*next = resume
			return later
		})
	}
	return err
}
