package train

import (
	"context"
	"errors"
	"math"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/tensors"

	"kwanza/models/network"
)

// task is what the loop needs to know about the thing being learned.
type task interface {
	// loss is the mean loss of a batch, given that batch's targets.
	loss(o ops, targets []node) node
	// score measures the session's weights on dev. Greater is better.
	score(ctx context.Context, s *session) (float64, error)
}

// batch is the inputs of one step, and the targets that the task's loss takes.
type batch struct {
	inputs  [][]int32
	targets []any
}

// work is roughly proportional to the time that a step takes.
func (b batch) work(rows int) int {
	const fixed = 150 // the optimizer's share, in tokens
	longest := 0
	for _, input := range b.inputs {
		longest = max(longest, len(input))
	}
	return fixed + rows*paddedLength(longest)
}

// Progress hears how training is going.
type Progress interface {
	// Stage announces a part of the job.
	Stage(description string)
	// Step reports the work done so far, out of total.
	Step(done, total int)
	Epoch(epoch int, loss, devScore float64, best bool)
}

// fit trains the session through each epoch's batches, and leaves in checkpoint the weights that did best on dev.
func fit(ctx context.Context, s *session, t task, epochs [][]batch, checkpoint *network.Checkpoint, options Options) error {
	exec, err := s.compile(func(o ops, targets []node) []node {
		o.scope.SetTraining(o.tokens.Graph(), true)
		weights := make([]node, len(s.names))
		for i, name := range s.names {
			weights[i] = o.weight(name)
		}
		loss := t.loss(o, targets)
		return append([]node{loss}, autodiff.Gradient(loss, weights...)...)
	})
	if err != nil {
		return err
	}
	defer exec.Finalize()

	var steps, total int
	for _, batches := range epochs {
		for _, b := range batches {
			steps, total = steps+1, total+b.work(options.Batch)
		}
	}
	optimizer := newOptimizer(s, checkpoint)
	step, done, best := 0, 0, math.Inf(-1)
	for epoch, batches := range epochs {
		var meanLoss float64
		for _, b := range batches {
			if err := ctx.Err(); err != nil {
				return err
			}
			step++
			err := s.run(exec, b.inputs, options.Batch, b.targets, func(outputs []*tensors.Tensor) error {
				meanLoss += float64(tensors.ToScalar[float32](outputs[0])) / float64(len(batches))
				return optimizer.descend(outputs[1:], stepRate(options.Rate, step, steps))
			})
			if err != nil {
				return err
			}
			if math.IsNaN(meanLoss) || math.IsInf(meanLoss, 0) {
				return errors.New("training diverged; try a lower --rate")
			}
			done += b.work(options.Batch)
			options.Progress.Step(done, total)
		}
		score, err := t.score(ctx, s)
		if err != nil {
			return err
		}
		options.Progress.Epoch(epoch+1, meanLoss, score, score >= best)
		if score >= best {
			best = score
			if err := s.saveTo(checkpoint); err != nil {
				return err
			}
		}
	}
	return nil
}
