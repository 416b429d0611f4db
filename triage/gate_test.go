package triage_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/triage"
)

// simulated is a model whose texts are numbers. Each reader sees a message's true intent through its own noise.
type simulated struct {
	messages []triage.Scored
	// read counts the texts that the whole model was given.
	read *int
}

func simulate(count int, seed uint64) (messages []triage.Scored) {
	rng := rand.New(rand.NewPCG(seed, 0))
	normalize := func(odds []float64) []float64 {
		total := odds[0] + odds[1] + odds[2] + odds[3]
		return []float64{odds[0] / total, odds[1] / total, odds[2] / total, odds[3] / total}
	}
	for range count {
		intent := 2 + rng.IntN(2)
		if rng.IntN(20) == 0 {
			intent = rng.IntN(2)
		}
		odds := []float64{1, 1, 19, 19}
		observe := func(clarity float64) []float64 {
			for i := range odds {
				odds[i] *= math.Exp(clarity * rng.NormFloat64())
			}
			odds[intent] *= math.Exp(clarity * clarity)
			return normalize(odds)
		}
		screen := observe(2.5)
		messages = append(messages, triage.Scored{Intent: intent, Screen: screen, Probabilities: observe(1.2)})
	}
	return messages
}

func (simulated) Card() triage.Card { return triage.Card{Intents: intents} }

func (s simulated) message(text string) triage.Scored {
	i, _ := strconv.Atoi(text)
	return s.messages[i]
}

func (s simulated) Screen(text string) triage.Prediction {
	return triage.Prediction{{Probabilities: s.message(text).Screen, By: triage.ByScreen}}
}

func (s simulated) Classify(_ context.Context, texts []string) (predictions []triage.Prediction, _ error) {
	*s.read += len(texts)
	for _, text := range texts {
		predictions = append(predictions, triage.Prediction{reading(s.message(text).Probabilities...)})
	}
	return predictions, nil
}

func TestTheGateSparesTheEncoderAndKeepsAccuracyAndAlarms(t *testing.T) {
	model := simulated{simulate(50_000, 2), new(int)}
	inputs := make([]triage.Input, len(model.messages))
	for i := range inputs {
		inputs[i].Message.Text = strconv.Itoa(i)
	}
	run := func(policy triage.Policy) []triage.Result {
		judge, err := triage.NewJudge(policy, triage.Card{Intents: intents, Evidence: triage.Evidence{Tuning: simulate(3000, 1), Calibration: simulate(3000, 3)}})
		require.NoError(t, err)
		results, err := (&triage.Pipeline{Classifier: model, Judge: judge, Router: byUrgency{}}).Triage(t.Context(), inputs)
		require.NoError(t, err)
		return results
	}
	gated := run(policy)
	assert.Less(t, *model.read, len(inputs)/2)
	shut := policy
	shut.NoGate = true

	var lost, alarms, hidden float64
	for i, whole := range run(shut) {
		require.Equal(t, triage.ByEncoder, whole.DecidedBy)
		if truth := intents[model.messages[i].Intent]; whole.Intent == truth && gated[i].Intent != truth {
			lost++
		} else if whole.Intent != truth && gated[i].Intent == truth {
			lost--
		}
		if whole.Urgency >= triage.High {
			if alarms++; gated[i].Urgency < whole.Urgency {
				hidden++
			}
		}
		if gated[i].DecidedBy == triage.ByScreen {
			require.Less(t, gated[i].Urgency, triage.High, "the screen never decides an urgent message alone")
		}
	}
	assert.Less(t, lost/float64(len(inputs)), 0.004)
	assert.Less(t, hidden/alarms, 1.0/200)
}

func TestWhatTheGateNeverSettles(t *testing.T) {
	gate := newJudge(t, nil, simulate(1000, 1)...).Gate
	sure := reading(0, 0, 1, 0)
	unfamiliar := sure
	unfamiliar.Unfamiliar = true
	assert.True(t, gate.Settles(triage.Prediction{sure}))
	for name, screened := range map[string]triage.Prediction{
		"empty": nil, "long": {sure, sure}, "unfamiliar": {unfamiliar}, "urgent": {reading(1, 0, 0, 0)},
		"perhaps urgent": {reading(0.15, 0, 0.85, 0)}, "torn": {reading(0, 0, 0.5, 0.5)},
	} {
		assert.False(t, gate.Settles(screened), name)
	}
}

func TestTheGateStaysShutWithoutEvidence(t *testing.T) {
	assert.False(t, newJudge(t, nil, simulate(triage.GateEvidence-1, 1)...).Gate.Open())
	assert.False(t, newJudge(t, nil, slices.Repeat([]triage.Scored{bleeding(0.9)}, 1000)...).Gate.Open())
	sureAndWrong := triage.Scored{Screen: []float64{0, 0, 1, 0}, Probabilities: []float64{0, 0, 0.4, 0.6}}
	assert.False(t, newJudge(t, nil, slices.Repeat([]triage.Scored{sureAndWrong}, 1000)...).Gate.Open())
}

func TestARuleOrTheScreenMakesASuspect(t *testing.T) {
	screened := func(probabilities ...float64) triage.Scored { return triage.Scored{Screen: probabilities} }
	pipeline := triage.Pipeline{
		Classifier: simulated{messages: []triage.Scored{screened(0.01, 0.9, 0.09, 0), screened(0.2, 0, 0.8, 0), screened(0.02, 0, 0.98, 0)}},
		Judge:      newJudge(t, []triage.Rule{{Urgency: triage.Emergency, Phrases: phrases(t, "damu")}, {Urgency: triage.High, Phrases: phrases(t, "haraka")}}),
	}
	for text, want := range map[string]float64{"0": 0, "haraka": 0, "1": 0.2, "DAMU": 1, "2": 0, "99": 1} { // 99 makes the screen panic
		assert.InDelta(t, want, pipeline.Suspicion(text), 1e-9, text)
	}
	pipeline.Judge = newJudge(t, nil, bleeding(0.01))
	assert.InDelta(t, 0.02, pipeline.Suspicion("2"), 1e-9, "under a low threshold, the screen itself finds it an emergency")
}
