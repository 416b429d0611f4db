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

	"kwanza/models/network"
)

const (
	// temperature sharpens the cosine similarities.
	temperature = 0.1
	// headRate is for a head alone, which has no pretraining to spoil.
	headRate = 1e-3
)

// contrastTask is supervised contrastive learning (Khosla et al. 2020) on two views of each message, which differ
// by their dropout (Sedghamiz et al. 2021). Each view is drawn to the others of its class. An answer is one class.
type contrastTask struct{}

// contrast trains the encoder without its head, and then the head on the frozen encoder.
func (r *run) contrast(ctx context.Context) error {
	classifier := r.checkpoint.Config.ClassifierShapes()
	head := slices.Sorted(maps.Keys(classifier))
	// Two views of half as many messages take as long as fine-tuning would.
	s, err := r.intentStage("Drawing each intent's messages together", r.plan.Labelled/2+1, nil, 0)
	if err != nil {
		return err
	}
	rng := random(r.Seed, forStages)
	s.task, s.batches, s.dev, s.rows = contrastTask{}, inViews(s.batches, r.Batch, rng), inViews(s.dev, r.Batch, rng), 2*r.Batch
	s.whole = true
	s.only = slices.DeleteFunc(slices.Collect(maps.Keys(r.checkpoint.Weights)), func(name string) bool { return classifier[name] != nil })
	slices.Sort(s.only)
	if _, err := r.fit(ctx, s); err != nil {
		return err
	}
	if s, err = r.intentStage("Fitting a head on the frozen encoder", r.plan.Labelled/2+1, nil, 1); err != nil {
		return err
	}
	s.only, s.forwardOnly, s.rate = head, true, headRate
	_, err = r.fit(ctx, s)
	return err
}

// inViews deals batches anew, so that most messages have another of their class beside them, and puts each message in twice.
func inViews(batches []batch, size int, rng *rand.Rand) (dealt []batch) {
	for pool := range slices.Chunk(batches, batchesPerPool/2) {
		var rows []row
		for _, b := range pool {
			for i := range b.inputs {
				rows = append(rows, row{b.inputs[i], b.answers[i]})
			}
		}
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.answer[0], b.answer[0]), byLength(a, b)) })
		pairs := slices.SortedStableFunc(slices.Chunk(rows, 2), func(a, b []row) int {
			return byLength(slices.MaxFunc(a, byLength), slices.MaxFunc(b, byLength))
		})
		start := len(dealt)
		for some := range slices.Chunk(slices.Concat(pairs...), size) {
			dealt = append(dealt, batchOf(slices.Concat(some, some)))
		}
		shuffle(dealt[start:], rng)
	}
	return dealt
}

// targets spreads each row's attention evenly over the other rows of its class.
func (contrastTask) targets(_ *session, b batch, rows, _ int) []any {
	wanted := make([]float32, rows*rows)
	class := func(row int) int32 { return b.answers[row%len(b.answers)][0] }
	for row := range rows {
		var alike []int
		for other := range rows {
			if other != row && class(other) == class(row) {
				alike = append(alike, other)
			}
		}
		for _, other := range alike {
			wanted[row*rows+other] = 1 / float32(len(alike))
		}
	}
	return []any{tensors.FromFlatDataAndDimensions(wanted, rows, rows)}
}

func (contrastTask) loss(o ops, targets []node) node {
	gists := graph.L2NormalizeWithEpsilon(graph.Reshape(network.Gist[node](o, o.config), -1, o.config.Width), 1e-12, 1)
	similarity := graph.DivScalar(graph.Einsum("aw,bw->ab", gists, gists), temperature)
	itself := graph.ConvertDType(graph.Diagonal(gists.Graph(), gists.Shape().Dim(0)), gists.DType())
	return crossEntropy(targets[0], graph.Add(similarity, graph.MulScalar(itself, -1e4)))
}

func (t contrastTask) score(ctx context.Context, s *session, batches []batch) (float64, error) {
	return meanLoss(ctx, t, s, batches)
}

func (contrastTask) describe(score float64) string {
	return fmt.Sprintf("contrastive loss %.3f", -score)
}
