package train

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"kwanza/eval"
	"kwanza/models/dataset"
	"kwanza/models/network"
	"kwanza/triage"
)

const (
	// noneClass follows the intents, and is learned from noise.
	noneClass = "(none)"
	// noiseShare of each stage is noise, and as much again is real messages with noise beside them.
	noiseShare = 0.03
	// smoothing keeps the model from certainty, since some labels are always wrong.
	smoothing = 0.05
	// mostChecked of the tuning messages choose among a stage's weights.
	mostChecked = 512
)

// intentTask is the task of naming a message's intent. An answer is one class.
type intentTask struct {
	// weights says how much a message of each class counts.
	weights []float32
}

// classesFor names a classifier's outputs.
func classesFor(intents []string) map[int]string {
	return maps.Collect(slices.All(append(slices.Clone(intents), noneClass)))
}

// addClassifier gives a checkpoint a new classifier, unless it has one for these very intents.
func addClassifier(checkpoint *network.Checkpoint, intents []string, rng *rand.Rand) (added bool) {
	classes := classesFor(intents)
	if maps.Equal(classes, checkpoint.Config.Classes) {
		return false
	}
	checkpoint.Config.Classes = classes
	addHead(checkpoint, checkpoint.Config.ClassifierShapes(), rng)
	return true
}

// addHead draws small matrices, and leaves vectors at zero.
func addHead(checkpoint *network.Checkpoint, shapes network.Shapes, rng *rand.Rand) {
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		shape := shapes[name]
		data := make([]float32, shape[0])
		if len(shape) == 2 {
			data = column(make([]float32, shape[0]*shape[1]), func(float32) float32 { return float32(0.02 * rng.NormFloat64()) })
		}
		checkpoint.Weights[name] = network.Tensor{Shape: shape, Data: data}
	}
}

// classWeights returns each intent's weight, and a last for noise. Over the labelled messages their mean is 1.
func (r *run) classWeights() []float32 {
	weights := slices.Repeat([]float32{1}, len(r.intents)+1)
	if r.Recipe.Weights {
		for i, share := range r.shares() {
			weights[i] = float32(1 / (share * float64(len(r.intents))))
		}
	}
	return weights
}

// shares returns each intent's share of the labelled messages.
func (r *run) shares() []float64 {
	shares := make([]float64, len(r.intents))
	for _, example := range r.Train {
		class, _ := slices.BinarySearch(r.intents, example.Label)
		shares[class] += 1 / float64(len(r.Train))
	}
	return shares
}

// intentStage goes through as many labelled messages as given and, among them, through the guessed ones once.
func (r *run) intentStage(name string, labelled int, guessed []dataset.Example, round int) (stage, error) {
	rng := random(r.Seed, forStages+round)
	examples, pass := draw(r.Train, labelled, rng), len(r.Train)
	if len(guessed) > 0 {
		examples, pass = append(examples, guessed...), pass+len(guessed)
		shuffle(examples, rng)
		for i := range examples {
			examples[i].Text = dataset.DropWords(triage.ModelText(examples[i].Text), droppedWords, rng)
		}
	}
	rows, err := r.encode(withNoise(examples, rng))
	if err != nil {
		return stage{}, err
	}
	dev, err := r.encode(draw(r.tuning, min(len(r.tuning), mostChecked), random(r.Seed, forHalves)))
	return stage{
		name: name, task: intentTask{r.classWeights()}, batches: deal(rows, r.Batch, pass, rng), dev: inOrderOfLength(dev, usualBatch),
		rows: r.Batch, rate: r.Rate, seed: r.Seed<<8 + int64(round),
	}, err
}

// withNoise roughens some examples, and puts texts that mean nothing between them.
func withNoise(examples []dataset.Example, rng *rand.Rand) (noisy []dataset.Example) {
	for _, example := range examples {
		if rng.Float64() < noiseShare {
			example.Text = dataset.Smudge(example.Text, rng)
		}
		if noisy = append(noisy, example); rng.Float64() < noiseShare {
			noisy = append(noisy, dataset.Example{Text: dataset.Noise(rng)})
		}
	}
	return noisy
}

func intentLogits(o ops) node {
	return graph.Reshape(network.Intents[node](o, o.config), -1, len(o.config.Classes))
}

// targets is how much each row wants each class: smoothed, and times the weight of its own.
func (t intentTask) targets(_ *session, b batch, rows, _ int) []any {
	classes := len(t.weights)
	wanted := make([]float32, rows*classes)
	for row := range rows {
		class := int(b.answers[row%len(b.answers)][0])
		for other := range classes {
			wanted[row*classes+other] = t.weights[class] * smoothing / float32(classes)
		}
		wanted[row*classes+class] += t.weights[class] * (1 - smoothing)
	}
	return []any{tensors.FromFlatDataAndDimensions(wanted, rows, classes)}
}

func (intentTask) loss(o ops, targets []node) node {
	return crossEntropy(targets[0], intentLogits(o))
}

// score is the accuracy.
func (t intentTask) score(ctx context.Context, s *session, batches []batch) (float64, error) {
	outcomes, err := t.classify(ctx, s, batches)
	return eval.Score(outcomes).Accuracy, err
}

// classify never answers "none".
func (t intentTask) classify(ctx context.Context, s *session, batches []batch) (outcomes []eval.Outcome, _ error) {
	exec, err := s.compile(func(o ops, _ []node) []node { return []node{intentLogits(o)} })
	if err != nil {
		return nil, err
	}
	defer exec.Finalize()
	for _, b := range batches {
		outputs, err := s.call(exec, b.inputs, len(b.inputs))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for i, answer := range b.answers {
			got := top(outputs[0][i*len(t.weights):][:len(t.weights)-1])
			outcomes = append(outcomes, eval.Outcome{Want: s.config.Classes[int(answer[0])], Got: s.config.Classes[got]})
		}
	}
	return outcomes, nil
}

func (intentTask) describe(score float64) string {
	return fmt.Sprintf("dev accuracy %.1f%%", 100*score)
}
