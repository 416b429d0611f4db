package queue

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"kwanza/triage"
)

// FirstInFirstOut names the order that every study starts with.
const FirstInFirstOut = "first in, first out"

// Study is how long messages wait under a plan.
type Study struct {
	Staffing string   `json:"staffing"`
	Handling string   `json:"handling"`
	Targets  []string `json:"targets"`
	// TargetsByTruth says that targets count messages by their true urgency, and not by the one
	// that each order gave them. A target for all messages counts the unlabelled too.
	TargetsByTruth bool `json:"targets_by_truth"`
	Arrivals       int  `json:"arrivals"`
	// Rounds is how often those were answered, each time with fresh handling times. All figures pool the rounds.
	Rounds int `json:"rounds"`
	// Load is the work offered over the agents' time from the first arrival to the last, or 0 if they had none.
	Load float64 `json:"load"`
	// Simulated says that the arrivals were drawn at random.
	Simulated bool `json:"simulated"`
	// Orders starts with FirstInFirstOut, where all agents share one line. Its messages are grouped
	// by the first candidate's urgencies, so that the two compare. The candidates follow.
	Orders []Order `json:"orders"`
}

// Order is how one way of ordering the messages fares.
type Order struct {
	Name string `json:"name"`
	All  Waits  `json:"all"`
	// ByTruth and ByGiven leave out the urgencies that no message has.
	ByTruth map[triage.Urgency]Waits `json:"by_truth"`
	ByGiven map[triage.Urgency]Waits `json:"by_given"`
	// Missed is the true emergencies that this order ranked lower.
	Missed Waits `json:"missed"`
	// Met is the share taken up in time for each target. An order that gives a target's urgency to
	// no message does not meet it.
	Met []float64 `json:"met"`
	// Fewest is the least number of agents at the busiest hour that meets all targets with the plan's
	// shape, and FewestStaffing is that staffing. Both are zero if there is no target, or no number is enough.
	Fewest         int    `json:"fewest"`
	FewestStaffing string `json:"fewest_staffing"`
	// FewestLoad is the load on those. Above 1, the messages that no target covers pile up without end.
	FewestLoad float64 `json:"fewest_load"`
}

// Simulate answers the messages in each order, until the last is taken up. Handling times are
// exponential, and a message takes the same time under every order.
func (t *Traffic) Simulate(ctx context.Context, plan Plan) (*Study, error) {
	if err := t.check(plan); err != nil {
		return nil, err
	}
	plan.Zone = cmp.Or(plan.Zone, time.UTC)
	return t.study(ctx, plan, t.arrivals(plan))
}

func (t *Traffic) study(ctx context.Context, plan Plan, arrivals []message) (*Study, error) {
	byTruth, err := t.targetsByTruth(plan.Targets, arrivals)
	if err != nil {
		return nil, err
	}
	study := &Study{
		Staffing: plan.Staffing.String(), Handling: plan.Handling.String(), TargetsByTruth: byTruth,
		Arrivals: len(arrivals) / t.rounds(plan), Rounds: t.rounds(plan), Load: t.load(arrivals, plan), Simulated: plan.Load > 0,
	}
	for _, target := range plan.Targets {
		study.Targets = append(study.Targets, target.String())
	}
	waits := make([]float64, len(arrivals))
	for candidate := noCandidate; candidate < len(t.orders); candidate++ {
		trial := trial{plan: plan, byTruth: byTruth, arrivals: arrivals, rounds: study.Rounds, waits: waits}
		if err := trial.lineUp(t, candidate); err != nil {
			return nil, err
		}
		order, err := trial.report(ctx, t)
		if err != nil {
			return nil, err
		}
		study.Orders = append(study.Orders, order)
	}
	return study, nil
}

// targetsByTruth reports whether every target has labelled messages to count.
func (t *Traffic) targetsByTruth(targets []Target, arrivals []message) (bool, error) {
	some := func(is func(kind) bool) bool {
		return slices.ContainsFunc(arrivals, func(m message) bool { return is(t.kinds[m.kind]) })
	}
	unlabelled := slices.IndexFunc(targets, func(target Target) bool {
		return !some(func(k kind) bool { return k.truth != 0 && target.covers(k.truth) })
	})
	if unlabelled < 0 {
		return len(targets) > 0, nil
	}
	for _, target := range targets {
		given := func(c Choice) bool { return target.covers(c.Urgency) }
		if !some(func(k kind) bool { return slices.ContainsFunc(k.choices, given) }) {
			return false, fmt.Errorf("--target %q has nothing to count: no message was given %s, and none is labelled %s",
				target, target.Urgency, cmp.Or(targets[unlabelled].Urgency, target.Urgency))
		}
	}
	return false, nil
}

func (t Target) covers(urgency triage.Urgency) bool { return t.Urgency == 0 || t.Urgency == urgency }
