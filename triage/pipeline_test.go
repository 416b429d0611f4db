package triage_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/triage"
)

// brittle takes every text for thanks, but fails a batch that holds "fail" and panics on one that holds "panic damu".
type brittle struct{}

func (brittle) Card() triage.Card { return triage.Card{ID: "brittle", Intents: intents} }

func (brittle) Screen(string) triage.Prediction { return nil }

func (brittle) Classify(_ context.Context, texts []string) ([]triage.Prediction, error) {
	if slices.Contains(texts, "panic damu") {
		panic("panic damu")
	}
	if slices.Contains(texts, "fail") {
		return nil, errors.New("broken")
	}
	return slices.Repeat([]triage.Prediction{{reading(0, 0, 0, 1)}}, len(texts)), nil
}

type byUrgency struct{}

func (byUrgency) Route(result *triage.Result) string { return result.Urgency.String() }

func TestAMessageThatFailsTheModelReachesAPersonAndSparesItsBatch(t *testing.T) {
	failures := map[string]string{}
	pipeline := triage.Pipeline{
		Classifier: brittle{}, Router: byUrgency{},
		Judge:     newJudge(t, []triage.Rule{{Urgency: triage.Emergency, Phrases: phrases(t, "damu")}}),
		OnFailure: func(key string, err error) { failures[key] = err.Error() },
	}
	var inputs []triage.Input
	for _, text := range []string{"a", "fail", "b", "c", "panic damu"} {
		inputs = append(inputs, triage.Input{Key: text[:1], Message: triage.Message{Text: text}})
	}
	results, err := pipeline.Triage(t.Context(), inputs)
	require.NoError(t, err)

	var got []string
	for _, result := range results {
		got = append(got, result.Key+" "+result.Queue+" "+string(result.DecidedBy))
	}
	assert.Equal(t, []string{"a low encoder", "f high fallback", "b low encoder", "c low encoder", "p emergency rule"}, got)
	assert.Equal(t, map[string]string{"f": "broken", "p": "the model panicked with a string"}, failures)
}

func TestAShutdownIsNotTakenForAModelFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	pipeline := triage.Pipeline{Classifier: brittle{}, Router: byUrgency{}, Judge: newJudge(t, nil)}
	_, err := pipeline.Triage(ctx, []triage.Input{{Message: triage.Message{Text: "fail"}}})
	assert.ErrorIs(t, err, context.Canceled)
}
