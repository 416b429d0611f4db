package train

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/models"
	"kwanza/models/dataset"
	"kwanza/models/native"
	"kwanza/models/network"
)

// listener records a run's progress.
type listener struct {
	scores      []float64
	done, total int
	onStep      func()
}

func (*listener) Stage(string) {}

func (l *listener) Epoch(_ int, _, score float64, _ bool) { l.scores = append(l.scores, score) }

func (l *listener) Step(done, total int) {
	if l.done, l.total = done, total; l.onStep != nil {
		l.onStep()
	}
}

func bankOptions(t *testing.T, epochs int) Options {
	examples, err := dataset.Labelled("../testdata/bank.jsonl")
	require.NoError(t, err)
	return Options{
		Train: examples, Encoder: "../testdata/bert", Epochs: &epochs, Batch: 16, Rate: 3e-3, Seed: 1,
		Name: "bank", Out: filepath.Join(t.TempDir(), "bank"), Progress: &listener{},
	}
}

func TestTrainingLearnsAndKeepsTheBestEpoch(t *testing.T) {
	options := bankOptions(t, 12)
	options.Layers, options.Vocabulary = 1, 380
	options.Train, options.Dev = dataset.Split(options.Train, devShare, rand.New(rand.NewPCG(1, 0)))
	scores, err := Intents(t.Context(), options)
	require.NoError(t, err)
	heard := options.Progress.(*listener)
	assert.Greater(t, scores.Accuracy, 0.8)
	assert.InDelta(t, slices.Max(heard.scores), scores.Encoder, 1e-9)
	assert.Equal(t, heard.total, heard.done)

	folder, err := models.ReadFolder(os.DirFS(options.Out))
	require.NoError(t, err)
	model, err := models.Open(t.Context(), folder, native.CPU)
	require.NoError(t, err)
	defer model.Close()
	assert.Equal(t, []string{"balance", "opening_hours", "stolen_card"}, model.Intents)
	assert.Len(t, model.Card().Calibration, scores.Messages)

	float, err := network.Load(filepath.Join(options.Out, models.FloatDir))
	require.NoError(t, err)
	assert.Equal(t, 1, float.Config.Layers)
	assert.LessOrEqual(t, float.Config.Vocabulary, 380)

	again := bankOptions(t, 0)
	again.Encoder, again.Train, again.Dev = options.Out, options.Train, options.Dev
	requantized, err := Intents(t.Context(), again)
	require.NoError(t, err)
	assert.Equal(t, scores, requantized)
}

func TestAnInterruptedRunLeavesNothingBehind(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := bankOptions(t, 1)
	options.Progress = &listener{onStep: cancel}
	_, err := Intents(ctx, options)
	require.ErrorIs(t, err, context.Canceled)
	left, err := os.ReadDir(filepath.Dir(options.Out))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAHopelessRunIsRefusedBeforeItsFirstStep(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"two intents or more":             func(o *Options) { o.Train = o.Train[:5] },
		"no message is left to calibrate": func(o *Options) { o.Dev = []dataset.Example{{Text: "a", Label: "other"}} },
		"trained before needs --dev":      func(o *Options) { o.Encoder = "../testdata/bank" },
		"is not empty":                    func(o *Options) { o.Out = "../testdata" },
		"cannot keep 3 layers":            func(o *Options) { o.Layers = 3 },
		"a vocabulary of 10 is too small": func(o *Options) { o.Vocabulary = 10 },
		"more than the 66 tokens":         func(o *Options) { o.Window = 100 },
		"--epochs 0 needs":                func(o *Options) { o.Epochs = new(0) },
	} {
		options := bankOptions(t, 1)
		spoil(&options)
		_, err := Intents(t.Context(), options)
		require.ErrorContains(t, err, want)
		assert.Zero(t, options.Progress.(*listener).done)
	}
}

func TestPruningKeepsTheAnswersAndCanStillSpellAnyWord(t *testing.T) {
	for _, layout := range layouts {
		checkpoint, want := loadTiny(t, layout)
		require.NoError(t, prune(checkpoint, want.Texts, 330))
		assert.Less(t, checkpoint.Config.Vocabulary, 340, layout)
		want.Tokens = tokenize(t, checkpoint, want.Texts)
		assertEveryFormMatches(t, checkpoint, want, 0.02)

		unknown := tokenize(t, checkpoint, []string{"☃"})[0]
		if layout != "roberta" { // which reads bytes, and so knows every character
			assert.NotContains(t, tokenize(t, checkpoint, []string{"zebra quickly jumps 90"})[0], unknown[len(unknown)-2], layout)
		}
	}
}
