package triage

import (
	"cmp"
	"slices"
)

const (
	// gateLoss is the accuracy that the gate may be expected to cost.
	gateLoss = 0.003
	// gateMisses is the share of the whole model's alarms that the gate may be expected to hide.
	gateMisses = 1.0 / 1000
	// GateEvidence is the fewest tuning messages on which a gate opens.
	GateEvidence = 200
)

// Gate lets the screen decide alone where the whole model would agree. The zero Gate is shut.
type Gate struct {
	// Lead is how many times likelier than the next the screen's first intent must be.
	Lead float64
	// SafeBelow is the screen's probability of an urgent intent from which the encoder must read the text.
	SafeBelow float64
	// Settled is the share of the tuning messages that the gate settles, and Loss the accuracy that it is expected to cost.
	Settled, Loss float64
	urgent        []int
}

// newGate places the gate's limits, and narrow then opens it. alarm is the least probability of the urgent intents that can raise a message.
func newGate(tuning []Scored, urgent []int, alarm float64) Gate {
	candidates := slices.DeleteFunc(slices.Clone(tuning), func(s Scored) bool { return s.Screen == nil })
	if len(candidates) < GateEvidence {
		return Gate{}
	}
	slices.SortStableFunc(candidates, func(a, b Scored) int { return cmp.Compare(lead(b.Screen), lead(a.Screen)) })
	g := Gate{SafeBelow: 1, urgent: urgent}
	budget := gateLoss * float64(len(tuning))
	for i, s := range candidates {
		if budget -= s.regret(); budget < 0 {
			break
		}
		if i+1 == len(candidates) || lead(candidates[i+1].Screen) < lead(s.Screen) { // equal leads pass together
			g.Lead = lead(s.Screen)
		}
	}
	if g.Lead == 0 {
		return Gate{}
	}
	if len(urgent) > 0 {
		g.SafeBelow = min(alarm, g.safeBelow(tuning, [][]int{urgent}, alarm))
		// A few rare intents have too few alarms to show how far the screen can be off, so every intent's count too.
		var each [][]int
		for intent := range candidates[0].Screen {
			each = append(each, []int{intent})
		}
		g.SafeBelow = min(g.SafeBelow, g.safeBelow(tuning, each, alarm))
	}
	return g
}

// narrow sends the encoder whatever the screen finds as urgent as limit, and counts what is still settled.
func (g *Gate) narrow(limit float64, tuning []Scored) {
	g.SafeBelow, g.Settled, g.Loss = min(g.SafeBelow, limit), 0, 0
	for _, s := range tuning {
		if g.settles(s) {
			g.Settled += 1 / float64(len(tuning))
			g.Loss += s.regret() / float64(len(tuning))
		}
	}
}

func (g Gate) settles(s Scored) bool { return s.Screen != nil && g.passes(s.Screen) }

// regret is the chance of a right answer that is lost by taking the screen's. Summed, it is far steadier than a count of mistakes.
func (s Scored) regret() float64 {
	return slices.Max(s.Probabilities) - s.Probabilities[slices.Index(s.Screen, slices.Max(s.Screen))]
}

// safeBelow returns the limit that hides gateMisses of the alarms that each group of intents raises.
func (g Gate) safeBelow(tuning []Scored, groups [][]int, alarm float64) float64 {
	screened, alarms := []float64{}, 0
	for _, s := range tuning {
		for _, group := range groups {
			if sum(s.Probabilities, group) >= alarm {
				if alarms++; s.Screen != nil && lead(s.Screen) >= g.Lead {
					screened = append(screened, sum(s.Screen, group))
				}
			}
		}
	}
	slices.Sort(screened)
	if hidden := int(gateMisses * float64(alarms)); hidden < len(screened) {
		return screened[hidden]
	}
	return 1
}

// Open reports whether the gate can settle anything.
func (g Gate) Open() bool { return g.Settled > 0 }

// Settles reports whether the screen's prediction may stand. A long, unfamiliar or possibly urgent text's never does.
func (g Gate) Settles(screened Prediction) bool {
	return g.Open() && screened.Plain() && g.passes(screened[0].Probabilities)
}

// Plain reports whether a text is short and familiar.
func (p Prediction) Plain() bool { return len(p) == 1 && !p[0].Unfamiliar }

func (g Gate) passes(probabilities []float64) bool {
	return lead(probabilities) >= g.Lead && sum(probabilities, g.urgent) < g.SafeBelow
}

// lead is a better signal than the top probability: the encoder overturns a close second, and seldom a scattered many.
func lead(probabilities []float64) float64 {
	first, second := TopTwo(probabilities)
	return first / second
}

// TopTwo returns the two greatest probabilities.
func TopTwo(probabilities []float64) (first, second float64) {
	for _, p := range probabilities {
		if p > second {
			first, second = max(first, p), min(first, p)
		}
	}
	return first, second
}

func sum(probabilities []float64, intents []int) (total float64) {
	for _, i := range intents {
		total += probabilities[i]
	}
	return total
}
