package train

import (
	"slices"
	"testing"
	"time"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kwanza/models"
	"kwanza/models/dataset"
	"kwanza/models/native"
	"kwanza/models/network"
	"kwanza/triage"
)

func TestClassWeightsDoNotBendTheProbabilities(t *testing.T) {
	// One message in ten is of the rare class, and nothing tells them apart. Under class weights, an encoder learns even odds.
	r := run{intents: []string{"common", "rare"}, Options: Options{Recipe: &Recipe{Weights: true}}}
	var samples []sample
	for i := range 100 {
		class := 1 - min(i%10, 1)
		r.Train = append(r.Train, dataset.Example{Label: r.intents[class]})
		samples = append(samples, sample{class: class, whole: models.Scores{Screen: []float32{0, 0}, Encoder: []float32{0, 0, never}}})
	}
	assert.InDeltaSlice(t, []float32{1 / 1.8, 5, 1}, r.classWeights(), 1e-6)
	folder := &models.Folder{Manifest: models.Manifest{Intents: r.intents, Encoder: &models.EncoderSettings{}}}
	fitEncoderSettings(folder, samples, r.classWeights())
	assert.InDeltaSlice(t, []float64{0.9, 0.1}, folder.Read(samples[0].whole).Probabilities, 0.005)
}

func TestFifteenInAHundredTokensAreHiddenAndNeverTheFrame(t *testing.T) {
	const mask, other = -1, -2
	rng, hidden, masked, all := random(1, 0), 0.0, 0.0, 0.0
	for range 2000 {
		input := column(rng.Perm(9+rng.IntN(30)), func(i int) int32 { return int32(i) })
		row := hideTokens(input, mask, []int32{other}, rng)
		for pair := range slices.Chunk(row.answer, 2) {
			require.NotContains(t, []int32{0, int32(len(input) - 1)}, pair[0])
			if hidden++; row.input[pair[0]] == mask {
				masked++
			}
			row.input[pair[0]] = pair[1]
		}
		require.Equal(t, input, row.input)
		all += float64(len(input) - 2)
	}
	assert.InDeltaSlice(t, []float64{0.15, 0.8}, []float64{hidden / all, masked / hidden}, 0.01)
}

func TestDealingLosesNoRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rows, dealt []row
		for i, length := range rapid.SliceOf(rapid.IntRange(1, 64)).Draw(t, "lengths") {
			rows = append(rows, row{make([]int32, length), []int32{int32(i)}})
		}
		size := rapid.IntRange(1, 5).Draw(t, "size")
		st := stage{batches: deal(rows, size, rapid.IntRange(1, 20).Draw(t, "pass"), random(1, 0)), rows: size}
		for _, b := range st.withinMemory(network.Config{Layers: 12, Width: 768}) {
			require.LessOrEqual(t, len(b.inputs), b.rows)
			require.LessOrEqual(t, b.rows*paddedLength(b.inputs), (size+1)*longInput)
			for i := range b.inputs {
				dealt = append(dealt, row{b.inputs[i], b.answers[i]})
			}
		}
		assert.ElementsMatch(t, rows, dealt)
	})
}

func TestGuessesKeepARareIntentAndOverturnNoClearOne(t *testing.T) {
	predict := func(second float64) triage.Prediction {
		return triage.Prediction{{Probabilities: []float64{1 - second, second}}}
	}
	predictions := slices.Concat(slices.Repeat([]triage.Prediction{predict(0.01)}, 8),
		[]triage.Prediction{predict(0.3), predict(0.4), {{Probabilities: []float64{0, 1}, Unfamiliar: true}}})
	kept := column(surest(predictions, []float64{0.5, 0.5}, 0.5), func(g guess) [2]int { return [2]int{g.Message, g.Intent} })
	assert.Equal(t, [][2]int{{0, 0}, {1, 0}, {2, 0}, {3, 0}, {9, 1}}, kept)
}

func TestTheClockSharesWhatTimeIsLeftAmongTheStages(t *testing.T) {
	const hour = 3600
	c := clock{pace: 1, now: stageCost{steps: 4 * hour}, bill: bill{last: hour, stages: []stageCost{{before: hour, steps: 4 * hour}}}}
	assert.Equal(t, 100, c.stepsLeft(100), "no budget")
	for left, want := range map[time.Duration]int{11 * time.Hour: 100, 6 * time.Hour: 50, time.Hour: 0} {
		c.deadline = time.Now().Add(left)
		assert.Equal(t, want, c.stepsLeft(100), left)
	}
}

func TestAnImportedClassifierKeepsItsAnswersUnderItsLabels(t *testing.T) {
	options, outputs := bankOptions(t, 0), []string{"stolen_card", "loans", "Balance", "fees", "opening hours"}
	options.Data, options.Encoder = Data{Dev: options.Train}, "../testdata/xlm-roberta"
	_, err := Import(t.Context(), options, nil)
	require.ErrorContains(t, err, `label "balance" is none of the classifier's outputs ["LABEL_0"`)
	_, err = Import(t.Context(), options, outputs)
	require.NoError(t, err)

	model, err := models.Open(t.Context(), readFolder(t, options.Out), native.CPU)
	require.NoError(t, err)
	defer model.Close()
	_, want := loadTiny(t, "xlm-roberta")
	scores, err := model.BothScores(t.Context(), want.Texts)
	require.NoError(t, err)
	for i, logits := range want.Logits {
		got := column(outputs, func(label string) float32 { return scores[i][0].Encoder[slices.Index(model.Intents, label)] })
		assert.InDeltaSlice(t, logits, got, 0.03)
	}
	gibberish, err := model.Classify(t.Context(), []string{"xqzj wvkk"})
	require.NoError(t, err)
	assert.True(t, gibberish[0][0].Unfamiliar)
}

func TestDropoutLeavesOutATenthAfreshEachTimeAndKeepsTheMean(t *testing.T) {
	checkpoint, want := loadTiny(t, "bert")
	outputs := runTraining(t, checkpoint, want.Tokens, func(o ops) []node {
		o.scope.SetTraining(o.tokens.Graph(), true)
		ones := graph.Ones(o.tokens.Graph(), shapes.Make(dtypes.Float32, 100, 1000))
		first, second := o.Dropout(ones), o.Dropout(ones)
		return []node{graph.ReduceAllMean(first), graph.ReduceAllMean(graph.Sign(first)), graph.ReduceAllMean(graph.Sign(graph.Mul(first, second)))}
	})
	assert.InDeltaSlice(t, []float32{1, 0.9, 0.81}, slices.Concat(outputs...), 0.01)
}
