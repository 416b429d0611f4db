package train

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/nn"

	"kwanza/models/dataset"
	"kwanza/models/network"
)

// maskedShare of the tokens are to be guessed. As in BERT, a tenth of those stay and a tenth become another token.
const maskedShare = 0.15

// guessTask is masked language modelling. An answer is pairs of a position and its true token.
//
// A guess is among the tokens that the session holds, which are those of the corpus.
// Among all 250,000 of XLM-R, the head would cost half as much as the encoder, and gigabytes.
type guessTask struct{}

// adapt is language-adaptive fine-tuning. It depends on neither the seed nor the setting, so a comparison needs it once.
func (r *run) adapt(ctx context.Context) error {
	rng := random(0, forStages)
	texts := column(slices.Concat(r.Unlabelled, dataset.Texts(r.Train)), func(text string) dataset.Example { return dataset.Example{Text: text} })
	heldOut := min(mostChecked, len(texts)/10+1)
	dev, err := r.encode(texts[:heldOut])
	if err != nil {
		return err
	}
	rows, err := r.encode(draw(texts[heldOut:], r.plan.Adapted, rng))
	if err != nil {
		return err
	}
	mask, err := maskToken(r.checkpoint.Tokenizer)
	if err != nil {
		return err
	}
	var words []int32
	for _, row := range slices.Concat(rows, dev) {
		words = append(words, row.input[1:len(row.input)-1]...)
	}
	hide := func(r row) row { return hideTokens(r.input, mask, words, rng) }
	remark := ""
	if addGuesser(r.checkpoint, words, rng) {
		remark = " (from a new head, since this encoder came without one)"
	}
	done, err := r.fit(ctx, stage{
		name: "Adapting the encoder to the unlabelled messages", task: guessTask{},
		dev: inOrderOfLength(column(dev, hide), usualBatch), batches: deal(column(rows, hide), usualBatch, len(texts), rng),
		rows: usualBatch, rate: usualRate(r.checkpoint.Config), words: words, baseline: true, shared: true,
	})
	if err != nil {
		return err
	}
	r.Progress.Stage(fmt.Sprintf("  perplexity %.1f before%s and %.1f after, on %d held-out messages, among the corpus's tokens",
		math.Exp(-float64(done.first)), remark, math.Exp(-float64(done.best)), heldOut))
	if r.forComparison {
		return nil
	}
	return r.checkpoint.Save(filepath.Join(r.workshop.product(), AdaptedDir))
}

// hideTokens masks its share of an input, rounded at random, and at least one token.
func hideTokens(input []int32, mask int32, words []int32, rng *rand.Rand) row {
	hidden, inner := row{input: slices.Clone(input)}, len(input)-2
	for _, i := range rng.Perm(inner)[:max(1, int(maskedShare*float64(inner)+rng.Float64()))] {
		hidden.answer = append(hidden.answer, int32(i+1), input[i+1])
		if chance := rng.Float64(); chance < 0.8 {
			hidden.input[i+1] = mask
		} else if chance < 0.9 {
			hidden.input[i+1] = words[rng.IntN(len(words))]
		}
	}
	return hidden
}

// addGuesser gives a checkpoint that has no guesser one that starts from how common each word is.
func addGuesser(checkpoint *network.Checkpoint, words []int32, rng *rand.Rand) (added bool) {
	const bias, scale = network.Guesser + ".bias", network.Guesser + ".LayerNorm.weight"
	if _, has := checkpoint.Weights[bias]; has {
		return false
	}
	addHead(checkpoint, checkpoint.Config.GuesserShapes(), rng)
	counts, table := checkpoint.Weights[bias].Data, checkpoint.Weights[wordTable]
	for _, word := range words {
		if int(word) < len(counts) { // the session refuses any other
			counts[word]++
		}
	}
	for i, count := range counts {
		counts[i] = float32(math.Log1p(float64(count)))
	}
	// Embeddings differ a hundredfold in size between encoders. This brings the first guesses' logits to about 1.
	size := math.Sqrt(sumOfSquares(table.Data) / float64(table.Shape[0]))
	copy(checkpoint.Weights[scale].Data, slices.Repeat([]float32{float32(1 / size)}, checkpoint.Config.Width))
	return true
}

// targets are each masked token's place in the batch, its row among the words, and its share of the loss.
func (guessTask) targets(s *session, b batch, rows, length int) []any {
	most := rows * int(maskedShare*float64(length-2)+1)
	places, words, shares := make([]int32, most), make([]int32, most), make([]float32, most)
	count := 0
	for row, answer := range b.answers {
		for pair := range slices.Chunk(answer, 2) {
			places[count], words[count] = int32(row*length)+pair[0], s.row[pair[1]]
			count++
		}
	}
	for i := range count {
		shares[i] = 1 / float32(count)
	}
	return []any{tensors.FromFlatDataAndDimensions(places, most, 1), tensors.FromValue(words), tensors.FromValue(shares)}
}

func (guessTask) loss(o ops, targets []node) node {
	states := graph.Gather(graph.Reshape(network.Tokens[node](o, o.config), -1, o.config.Width), targets[0])
	guesses := graph.Squeeze(network.Guess[node](o, graph.ExpandAxes(states, 0)), 0)
	logits := nn.Dense(guesses, o.weight(wordTable), o.weight(network.Guesser+".bias"), compute.DenseLayoutOutputsInput)
	right := graph.ReduceSum(graph.Mul(graph.OneHot(targets[1], logits.Shape().Dim(1), logits.DType()), graph.LogSoftmax(logits)), -1)
	return graph.Neg(graph.ReduceAllSum(graph.Mul(right, targets[2])))
}

func (t guessTask) score(ctx context.Context, s *session, batches []batch) (float64, error) {
	return meanLoss(ctx, t, s, batches)
}

func (guessTask) describe(score float64) string {
	return fmt.Sprintf("perplexity %.1f", math.Exp(-score))
}
