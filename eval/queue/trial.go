package queue

import (
	"context"
	"fmt"

	"kwanza/triage"
)

// noCandidate stands for first in, first out.
const noCandidate = -1

// trial runs one order on the same arrivals, with any number of agents.
type trial struct {
	name     string
	plan     Plan
	byTruth  bool
	arrivals []message
	rounds   int
	// truth and given have the urgencies of each kind of message.
	truth, given []triage.Urgency
	// lines has one for each of the plan's teams, round after round.
	lines []line
	// waits has one for each arrival, from the last run.
	waits []float64
}

// lineUp hands the arrivals to the teams as a candidate would.
func (t *trial) lineUp(traffic *Traffic, candidate int) error {
	if candidate == noCandidate {
		t.name, t.plan.Staffing = FirstInFirstOut, Staffing{[]team{{rota: t.plan.Staffing.total()}}}
	} else {
		t.name = traffic.orders[candidate]
	}
	teams, ranks := make([]int, len(traffic.kinds)), make([]triage.Urgency, len(traffic.kinds))
	for i, kind := range traffic.kinds {
		choice := kind.choices[max(candidate, 0)]
		t.truth, t.given = append(t.truth, kind.truth), append(t.given, choice.Urgency)
		if teams[i] = t.plan.Staffing.teamFor(choice.Queue); teams[i] < 0 {
			return fmt.Errorf("%s sends messages to queue %q, which has no team; name it in --agents, or add a team without queues to take the rest",
				t.name, choice.Queue)
		}
		if candidate != noCandidate {
			ranks[i] = choice.Urgency
		}
	}
	perRound := len(t.plan.Staffing.teams)
	for range t.rounds * perRound {
		t.lines = append(t.lines, line{arrivals: t.arrivals, ranks: ranks})
	}
	for place, m := range t.arrivals {
		line := &t.lines[place/(len(t.arrivals)/t.rounds)*perRound+teams[m.kind]]
		line.members = append(line.members, int32(place))
	}
	return nil
}

func (t *trial) report(ctx context.Context, traffic *Traffic) (Order, error) {
	enough, err := t.run(ctx, t.plan.Staffing)
	if err != nil {
		return Order{}, err
	}
	order := Order{
		Name:    t.name,
		All:     t.waitsOf(func(int32) bool { return true }),
		ByTruth: t.waitsBy(t.truth),
		ByGiven: t.waitsBy(t.given),
		Missed:  t.waitsOf(func(kind int32) bool { return t.truth[kind] == triage.Emergency && t.given[kind] < triage.Emergency }),
	}
	if len(t.plan.Targets) == 0 {
		return order, nil
	}
	for _, target := range t.plan.Targets {
		order.Met = append(order.Met, t.inTime(target))
	}
	fewest, err := t.fewest(ctx, enough)
	order.Fewest, order.FewestStaffing = fewest.peak(), fewest.String()
	if lean := t.plan; order.Fewest > 0 {
		lean.Staffing = fewest
		order.FewestLoad = traffic.load(t.arrivals, lean)
	}
	return order, err
}

// run fills waits, and reports whether they meet all targets.
func (t *trial) run(ctx context.Context, staffing Staffing) (enough bool, _ error) {
	for i, line := range t.lines {
		if err := line.serve(ctx, &staffing.teams[i%len(staffing.teams)].rota, t.plan.Zone, t.waits); err != nil {
			return false, err
		}
	}
	for _, target := range t.plan.Targets {
		if t.inTime(target) < target.Share {
			return false, nil
		}
	}
	return true, nil
}

// inTime is the share of a target's messages that waited no longer than it allows.
func (t *trial) inTime(target Target) float64 {
	urgencies, allowed := t.given, target.Within.Seconds()
	if t.byTruth {
		urgencies = t.truth
	}
	var counted, prompt int
	for i, m := range t.arrivals {
		if target.covers(urgencies[m.kind]) {
			counted++
			if t.waits[i] <= allowed {
				prompt++
			}
		}
	}
	return float64(prompt) / float64(max(counted, 1))
}

// fewest scales the plan's staffing to the least that meets all targets. It has no teams if none does.
func (t *trial) fewest(ctx context.Context, planIsEnough bool) (Staffing, error) {
	shape := t.plan.Staffing
	tooFew, enough := 0, shape.peak()
	if !planIsEnough {
		// With an agent for every message, only the hours without any agent make one wait.
		tooFew, enough = shape.peak(), shape.peak()*len(t.arrivals)
		if possible, err := t.run(ctx, shape.scaled(enough)); err != nil || !possible {
			return Staffing{}, err
		}
	}
	for enough-tooFew > 1 {
		peak := (tooFew + enough) / 2
		if !planIsEnough {
			peak = min(peak, 2*tooFew) // doubling, until that is enough
		}
		switch met, err := t.run(ctx, shape.scaled(peak)); {
		case err != nil:
			return Staffing{}, err
		case met:
			enough = peak
		default:
			tooFew = peak
		}
	}
	return shape.scaled(enough), nil
}
