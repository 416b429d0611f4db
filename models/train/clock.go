package train

import (
	"math"
	"time"
)

// clock keeps a run within its budget, by cutting the steps that are left as evenly as it can.
// While there is time for them all it changes nothing, so that the model is the same on a slower day.
type clock struct {
	costs costs
	// bill holds the stages not yet begun, and now what is left of the present one.
	bill bill
	now  stageCost
	// cost prices one of its steps.
	cost func(batch) flops
	// deadline is zero without a budget.
	deadline time.Time
	// pace is the seconds that a flop takes: an estimate at first, and then as the steps go.
	pace  float64
	timed int
}

// begin starts the next stage of the bill, which has these batches left.
func (c *clock) begin(batches []batch, forwardOnly bool) {
	c.now, c.bill.stages = stageCost{after: c.bill.stages[0].after}, c.bill.stages[1:]
	c.cost = func(b batch) flops {
		tokens := float64(b.rows * paddedLength(b.inputs))
		if forwardOnly {
			return c.costs.forward(tokens)
		}
		return c.costs.step(tokens)
	}
	for _, b := range batches {
		c.now.steps += c.cost(b)
	}
}

// time starts a step, and returns what ends it.
func (c *clock) time(b batch) (end func()) {
	start, cost := time.Now(), c.cost(b)
	return func() {
		// The estimate counts as some steps, since the first ones also compile.
		const estimateWeight, memory = 8, 50
		c.timed++
		c.pace += (time.Since(start).Seconds()/cost - c.pace) / float64(min(estimateWeight+c.timed, memory))
		c.now.steps -= cost
	}
}

// stepsLeft returns how many of a stage's remaining steps there is time for.
func (c *clock) stepsLeft(planned int) int {
	if c.deadline.IsZero() {
		return planned
	}
	fixed, steps := c.now.after+c.bill.last, c.now.steps
	for _, s := range c.bill.stages {
		fixed, steps = fixed+s.before+s.after, steps+s.steps
	}
	share := (time.Until(c.deadline).Seconds()/c.pace - fixed) / max(steps, 1)
	return int(math.Round(min(max(share, 0), 1) * float64(planned)))
}
