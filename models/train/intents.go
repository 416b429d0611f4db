package train

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"kwanza/models/dataset"
	"kwanza/models/native"
	"kwanza/models/network"
	"kwanza/triage"
)

const (
	// noneClass follows the intents, and is learned from noise.
	noneClass = "(none)"
	// noiseShare of each epoch is noise, and as much again is real messages with noise beside them.
	noiseShare = 0.03
	// smoothing keeps the model from certainty, since some labels are always wrong.
	smoothing = 0.05
	scoreRows = 32
)

// encoded is an example as the encoder takes it.
type encoded struct {
	tokens []int32
	class  int
}

// intentTask is the task of naming a message's intent.
type intentTask struct {
	intents   []string
	tokenizer *native.Tokenizer
	window    int
	dev       []encoded
	predict   *model.Exec
}

// addHead gives a checkpoint a new classifier, unless it has one for these very intents.
func addHead(checkpoint *network.Checkpoint, intents []string, rng *rand.Rand) (added bool) {
	classes := maps.Collect(slices.All(append(slices.Clone(intents), noneClass)))
	if maps.Equal(classes, checkpoint.Config.Classes) {
		return false
	}
	checkpoint.Config.Classes = classes
	add := func(name string, outputs int) {
		weight := make([]float32, outputs*checkpoint.Config.Width)
		for i := range weight {
			weight[i] = float32(0.02 * rng.NormFloat64())
		}
		checkpoint.Weights[name+".weight"] = network.Tensor{Shape: []int{outputs, checkpoint.Config.Width}, Data: weight}
		checkpoint.Weights[name+".bias"] = network.Tensor{Shape: []int{outputs}, Data: make([]float32, outputs)}
	}
	add(network.Pooler, checkpoint.Config.Width)
	add(network.Classifier, len(classes))
	return true
}

// encode gives every window of each example its label. Empty texts drop out.
func (t *intentTask) encode(examples []dataset.Example) ([]encoded, error) {
	var all []encoded
	for _, example := range examples {
		windows, err := t.tokenizer.Windows(triage.Normalize(example.Text), t.window)
		if err != nil {
			return nil, err
		}
		class, known := slices.BinarySearch(t.intents, example.Label)
		if !known {
			class = len(t.intents)
		}
		for _, window := range windows {
			all = append(all, encoded{window.Tokens, class})
		}
	}
	return all, nil
}

// epoch returns one pass over the examples, with fresh noise.
func (t *intentTask) epoch(examples []dataset.Example, size int, rng *rand.Rand) ([]batch, error) {
	mixed := slices.Clone(examples)
	for i := range mixed {
		if rng.Float64() < noiseShare {
			mixed[i].Text = dataset.Smudge(mixed[i].Text, rng)
		}
	}
	for range max(8, int(noiseShare*float64(len(examples)))) {
		mixed = append(mixed, dataset.Example{Text: dataset.Noise(rng)})
	}
	all, err := t.encode(mixed)
	if err != nil {
		return nil, err
	}
	// Sorting within pools saves most of the padding and keeps the batches random.
	const batchesPerPool = 64
	shuffle(all, rng)
	var batches []batch
	for pool := range slices.Chunk(all, size*batchesPerPool) {
		slices.SortStableFunc(pool, byLength)
		for rows := range slices.Chunk(pool, size) {
			classes := make([]int32, size)
			for i := range classes {
				classes[i] = int32(rows[i%len(rows)].class)
			}
			batches = append(batches, batch{tokensOf(rows), []any{tensors.FromFlatDataAndDimensions(classes, size)}})
		}
	}
	shuffle(batches, rng)
	return batches, nil
}

func intentLogits(o ops) node {
	return graph.Reshape(network.Intents[node](o, o.config), -1, len(o.config.Classes))
}

func (t *intentTask) loss(o ops, targets []node) node {
	logits := intentLogits(o)
	classes := logits.Shape().Dim(1)
	wanted := graph.AddScalar(graph.MulScalar(graph.OneHot(targets[0], classes, logits.DType()), 1-smoothing), smoothing/float64(classes))
	return graph.Neg(graph.ReduceAllMean(graph.ReduceSum(graph.Mul(wanted, graph.LogSoftmax(logits)), -1)))
}

// score is the accuracy on dev.
func (t *intentTask) score(ctx context.Context, s *session) (accuracy float64, err error) {
	if t.predict == nil {
		if t.predict, err = s.compile(func(o ops, _ []node) []node { return []node{intentLogits(o)} }); err != nil {
			return 0, err
		}
	}
	right := 0
	for rows := range slices.Chunk(slices.SortedStableFunc(slices.Values(t.dev), byLength), scoreRows) {
		outputs, err := s.call(t.predict, tokensOf(rows), scoreRows)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		for i, row := range rows {
			logits := outputs[0][i*(len(t.intents)+1):][:len(t.intents)]
			if top(logits) == row.class {
				right++
			}
		}
	}
	return float64(right) / float64(len(t.dev)), nil
}

func byLength(a, b encoded) int { return cmp.Compare(len(a.tokens), len(b.tokens)) }

func tokensOf(rows []encoded) [][]int32 {
	return column(rows, func(row encoded) []int32 { return row.tokens })
}

func shuffle[T any](items []T, rng *rand.Rand) {
	rng.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}
