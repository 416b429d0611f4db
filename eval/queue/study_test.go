package queue

import (
	"context"
	"encoding/json/v2"
	"math"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/triage"
)

const low, high, emergency = triage.Low, triage.High, triage.Emergency

// sms comes at a time of day in UTC, on the eve of Europe's change to summer time.
type sms struct {
	at           string
	truth, given triage.Urgency
	queue        string
}

func trafficOf(t *testing.T, messages ...sms) *Traffic {
	traffic := NewTraffic("model")
	for _, m := range messages {
		at, err := time.Parse("2006-01-02 15:04", "2025-03-29 "+m.at)
		require.NoError(t, err)
		traffic.Add(at, m.truth, []Choice{{m.given, m.queue}})
	}
	return traffic
}

// byHand runs a study in which each message takes exactly its mean time.
func byHand(t *testing.T, plan Plan, messages ...sms) *Study {
	traffic := trafficOf(t, messages...)
	plan.Draws = 1
	arrivals := traffic.arrivals(plan)
	for i, m := range arrivals {
		arrivals[i].handling = float32(plan.Handling.mean(traffic.kinds[m.kind].effort()))
	}
	study, err := traffic.study(t.Context(), plan, arrivals)
	require.NoError(t, err)
	return study
}

// minutes returns each of a few waits, the shortest first.
func minutes(w Waits) (each []float64) {
	for i := range w.Messages {
		each = append(each, w.Percentiles[100*(i+1)/w.Messages]/60)
	}
	return each
}

func TestAMissedEmergencyWaitsAsLongAsItWasRanked(t *testing.T) {
	study := byHand(t, planOf(t, "1", "10m,emergency=20m", "emergency=50%/10m"),
		sms{at: "09:03", truth: emergency, given: emergency},
		sms{at: "09:00", truth: low, given: low},
		sms{at: "09:02", truth: emergency, given: low},
		sms{at: "09:01", given: low},
	)
	fifo, model := study.Orders[0], study.Orders[1]
	assert.Equal(t, []string{"first in, first out", "model"}, []string{fifo.Name, model.Name})
	assert.Equal(t, []float64{0, 9, 18, 37}, minutes(fifo.All))
	assert.Equal(t, []float64{37}, minutes(fifo.ByGiven[emergency]))
	assert.Equal(t, []float64{7, 38}, minutes(model.ByTruth[emergency]), "the message in hand is finished first")
	assert.Equal(t, []float64{38}, minutes(model.Missed))
	assert.Equal(t, []float64{0, 29, 38}, minutes(model.ByGiven[low]))
	assert.Equal(t, []float64{0}, minutes(model.ByTruth[low]), "the unlabelled message is in no true group")
	assert.Len(t, model.ByTruth, 2)
	assert.True(t, study.TargetsByTruth)
	assert.Equal(t, [][]float64{{0}, {0.5}}, [][]float64{fifo.Met, model.Met})
	assert.Equal(t, []int{2, 1}, []int{fifo.Fewest, model.Fewest})
	assert.InDeltaSlice(t, []float64{60.0 / 3, 30.0 / 3}, []float64{study.Load, fifo.FewestLoad}, 1e-9)
}

func TestAnAgentWhoseShiftEndsFinishesAndTakesNoMore(t *testing.T) {
	messages := []sms{{at: "16:40"}, {at: "16:50"}, {at: "16:55"}, {at: "16:56"}}
	assert.Equal(t, []float64{0, 0, 25, 54}, minutes(byHand(t, planOf(t, "8-17=2,17-8=1", "30m"), messages...).Orders[1].All))
	assert.Equal(t, []float64{0, 0, 15*60 + 4, 15*60 + 5}, minutes(byHand(t, planOf(t, "8-17=2", "30m"), messages...).Orders[1].All))
	assert.Equal(t, []float64{0, 5, 10, 14}, minutes(byHand(t, planOf(t, "8-17=1,17-8=3", "30m"), messages...).Orders[1].All))
}

func TestAShortHistoryGivesItsExpectedWaitsWhateverTheSeed(t *testing.T) {
	traffic, plan := trafficOf(t, sms{at: "09:00", given: low}, sms{at: "09:04", given: emergency}), planOf(t, "1", "4m", "emergency=80%/4m")
	plan.Draws = 0
	for plan.Seed = range uint64(3) {
		study, err := traffic.Simulate(t.Context(), plan)
		require.NoError(t, err)
		order := study.Orders[1]
		assert.Equal(t, []int{2, 1, 1}, []int{study.Arrivals, order.ByGiven[emergency].Messages, order.Fewest})
		// The first is still in hand after one mean time with a chance of 1/e, and after two of 1/e².
		assert.InEpsilon(t, 240/math.E, order.ByGiven[emergency].Mean, 0.05)
		assert.InDelta(t, 1-math.Exp(-2), order.Met[0], 0.01)
	}
}

func TestHoursFollowThePlansZone(t *testing.T) {
	// It is 20:00 in UTC, and Berlin's clocks go forward in the night.
	for name, hours := range map[string]float64{"UTC": 12, "Africa/Nairobi": 9, "Asia/Kolkata": 6.5, "Europe/Berlin": 10, "America/Chicago": 0} {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		plan := planOf(t, "8-17=1", "1m")
		plan.Zone = zone
		assert.Equal(t, hours, byHand(t, plan, sms{at: "20:00"}).Orders[1].All.Longest/3600, name)
	}
}

func TestATeamAnswersOnlyItsQueues(t *testing.T) {
	bill, call := sms{at: "09:00", given: low, queue: "billing"}, sms{at: "09:01", given: emergency, queue: "on-call"}
	study := byHand(t, planOf(t, "on-call:1; 1", "10m", "all=100%/0s"), bill, bill, bill, call)
	fifo, model := study.Orders[0], study.Orders[1]
	assert.Equal(t, []float64{0, 0, 9, 10}, minutes(fifo.All), "both agents share one line")
	assert.Equal(t, []float64{0, 10, 20}, minutes(model.ByGiven[low]))
	assert.Equal(t, []float64{0}, minutes(model.ByGiven[emergency]))
	assert.Equal(t, []any{4, "4", 6, "on-call:3; 3"}, []any{fifo.Fewest, fifo.FewestStaffing, model.Fewest, model.FewestStaffing})
}

func TestFewestKeepsThePlansShape(t *testing.T) {
	night := sms{at: "03:00", given: high}
	study := byHand(t, planOf(t, "8-17=4,17-8=1", "10m", "high=100%/5m"), night, night, night)
	assert.False(t, study.TargetsByTruth)
	assert.Equal(t, []any{9, "8-17=9,17-8=3"}, []any{study.Orders[1].Fewest, study.Orders[1].FewestStaffing})

	closed := byHand(t, planOf(t, "8-17=4", "10m", "high=100%/5m"), night).Orders[1]
	assert.Equal(t, []any{0, ""}, []any{closed.Fewest, closed.FewestStaffing}, "no number of day staff answers at night")
}

func TestAnOrderMeetsNoTargetByNeverGivingItsUrgency(t *testing.T) {
	traffic := NewTraffic("alert", "deaf")
	traffic.Add(time.Unix(0, 0), 0, []Choice{{Urgency: emergency}, {Urgency: low}})
	study, err := traffic.Simulate(t.Context(), planOf(t, "1", "1m", "emergency=90%/5m"))
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{1}, {0}}, [][]float64{study.Orders[1].Met, study.Orders[2].Met})
	assert.Zero(t, study.Orders[2].Fewest)

	encoded, err := json.Marshal(study)
	require.NoError(t, err, "an instant of traffic and empty groups give no NaN")
	assert.Contains(t, string(encoded), `"by_given":{"emergency":{"messages":1,`)
}

func TestTheSeedAloneDecidesHandlingTimes(t *testing.T) {
	simulate := func(shuffle, seed uint64) *Study {
		traffic, choices := NewTraffic("same for all"), []Choice{{Urgency: low}}
		for _, minute := range rand.New(rand.NewPCG(shuffle, 0)).Perm(500) {
			traffic.Add(time.Unix(int64(60*minute), 0), triage.Urgency(minute%5), choices)
		}
		plan := planOf(t, "2", "2m,high=5m")
		plan.Seed = seed
		study, err := traffic.Simulate(t.Context(), plan)
		require.NoError(t, err)
		return study
	}
	study := simulate(1, 1)
	assert.Equal(t, study, simulate(2, 1))
	assert.NotEqual(t, study, simulate(1, 2))
	assert.Equal(t, study.Orders[0].ByTruth, study.Orders[1].ByTruth, "a message takes the same time under every order")
}

func TestAHopelessBacklogIsStillAnswered(t *testing.T) {
	plan := planOf(t, "9-10=1", "4m")
	plan.Load = 5
	study, err := mix().Simulate(t.Context(), plan)
	require.NoError(t, err)
	const daysAt16ADay = leastDrawn / 16 // fifteen in the hour, and the one that is in hand at its end
	const daysAt75ADay = leastDrawn / 75 // when the last one comes
	assert.InEpsilon(t, daysAt16ADay-daysAt75ADay, study.Orders[0].All.Longest/secondsADay, 0.02)
}

func TestWhatCannotBeSimulatedIsNamed(t *testing.T) {
	timed, ready := trafficOf(t, sms{at: "09:00", given: low, queue: "billing"}), planOf(t, "1", "1m")
	for cause, c := range map[string]struct {
		traffic *Traffic
		plan    Plan
	}{
		"--load 0.95":                {mix(), ready},
		"at least one message":       {NewTraffic("model"), ready},
		"--agents 4":                 {timed, Plan{Handling: ready.Handling}},
		"--handling 4m":              {timed, Plan{Staffing: ready.Staffing}},
		"--load takes a share":       {timed, Plan{Staffing: ready.Staffing, Handling: ready.Handling, Load: math.NaN()}},
		`queue "billing"`:            {timed, planOf(t, "nurses:1", "1m")},
		`"high=90%/5m" has nothing `: {timed, planOf(t, "1", "1m", "high=90%/5m")},
	} {
		_, err := c.traffic.Simulate(t.Context(), c.plan)
		assert.ErrorContains(t, err, cause)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := timed.Simulate(ctx, ready)
	assert.ErrorIs(t, err, context.Canceled)
}
