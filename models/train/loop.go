package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
)

// task is what the loop needs to know about the thing being learned.
type task interface {
	// targets turns a batch's answers into the arrays that loss takes, for inputs padded to [rows, length].
	targets(s *session, b batch, rows, length int) []any
	// loss is the mean loss of a batch.
	loss(o ops, targets []node) node
	// score measures the session's weights on some batches. Greater is better.
	score(ctx context.Context, s *session, batches []batch) (float64, error)
	// describe puts a score into words.
	describe(score float64) string
}

// batch is the inputs of one step, and what the task wants for each.
type batch struct {
	inputs, answers [][]int32
	// rows is the size that it is filled to.
	rows int
}

// stage is one stretch of training: a task, from warm-up to a rate of nothing.
type stage struct {
	name         string
	task         task
	batches, dev []batch
	// rows is the size of a full batch, or zero if each batch has its own.
	rows int
	rate float64
	seed int64
	// only lists the weights to train, if not all.
	only []string
	// whole says that a batch's rows are compared with each other, so that it cannot be halved.
	whole bool
	// forwardOnly says that the weights to train all lie after the encoder.
	forwardOnly bool
	// words are tokens to hold beside those of the inputs.
	words []int32
	// baseline has dev scored before the first step too.
	baseline bool
	// shared marks a stage whose outcome later runs of a comparison can use.
	shared bool
}

// progress is how far a stage has come, and its scores on dev.
type progress struct {
	step        int
	finished    bool
	first, best float32
}

// saveEvery bounds what a power cut can lose.
const saveEvery = 10 * time.Minute

// loop is a stage under way.
type loop struct {
	stage
	progress
	session   *session
	optimizer *optimizer
	// bestWeights follow the session's. They are nil until dev has been scored.
	bestWeights [][]float32
}

// fit takes the run's checkpoint through a stage, or through what is left of it, and keeps the weights that did best on dev.
func (t *trainer) fit(ctx context.Context, st stage) (progress, error) {
	t.job.Progress.Stage(st.name)
	st.batches = st.withinMemory(t.checkpoint.Config)
	s, err := newSession(t.checkpoint, append(inputsOf(slices.Concat(st.batches, st.dev)), st.words))
	if err != nil {
		return progress{}, err
	}
	defer s.close()
	l := &loop{stage: st, session: s, optimizer: newOptimizer(s, t.checkpoint, st.only)}
	name := l.snapshotName(t.checkpoint)
	if err := l.restore(t.workshop, name); err != nil {
		return progress{}, err
	}
	t.clock.begin(st.batches[l.step:], st.forwardOnly)
	if !l.finished {
		if l.step > 0 {
			t.job.Progress.Stage(fmt.Sprintf("  going on from step %d of %d", l.step, len(st.batches)))
		}
		save := func() error { return l.save(t.workshop, name) }
		err := l.train(ctx, t.clock, t.job.Progress, save)
		if l.step > 0 && (err == nil || ctx.Err() != nil) {
			err = errors.Join(err, save())
		}
		if err != nil {
			return progress{}, err
		}
	}
	s.putBack(l.bestWeights, t.checkpoint)
	return l.progress, nil
}

func (l *loop) train(ctx context.Context, clock *clock, listener Progress, save func() error) error {
	exec, err := l.session.compile(func(o ops, targets []node) []node {
		o.scope.SetTraining(o.tokens.Graph(), true)
		loss := l.task.loss(o, targets)
		return append([]node{loss}, autodiff.Gradient(loss, column(l.optimizer.names(), o.weight)...)...)
	})
	if err != nil {
		return err
	}
	defer exec.Finalize()
	if l.baseline && l.step == 0 {
		score, err := l.task.score(ctx, l.session, l.dev)
		if l.first = float32(score); err != nil {
			return err
		}
	}

	// Scoring dev then takes a few hundredths of the time.
	checkEvery := max(12*len(l.dev), len(l.batches)/8, 50)
	for saved := time.Now(); !l.finished; {
		if err := ctx.Err(); err != nil {
			return err
		}
		steps := l.step + clock.stepsLeft(len(l.batches)-l.step)
		if l.step < steps {
			if err := l.descend(exec, clock, steps); err != nil {
				return err
			}
			listener.Step(l.step, steps)
		}
		if l.step >= steps || l.step%checkEvery == 0 && steps-l.step > checkEvery/2 {
			// An interruption waits for this, since going on from here would skip it.
			if err := l.check(context.WithoutCancel(ctx), listener); err != nil {
				return err
			}
		}
		if l.finished = l.step >= steps; !l.finished && time.Since(saved) > saveEvery {
			if saved, err = time.Now(), save(); err != nil {
				return err
			}
		}
	}
	return nil
}

// descend takes the next step.
func (l *loop) descend(exec *model.Exec, clock *clock, steps int) error {
	b := l.batches[l.step]
	defer clock.time(b)()
	l.step++
	// Dropout then depends on the step alone, and not on where the run was resumed.
	if err := l.session.store.SetRNGStateFromSeed(l.seed<<32 + int64(l.step)); err != nil {
		return err
	}
	targets := l.task.targets(l.session, b, b.rows, l.session.length(b.inputs))
	return l.session.run(exec, b.inputs, b.rows, targets, func(outputs []*tensors.Tensor) error {
		if loss := float64(tensors.ToScalar[float32](outputs[0])); math.IsNaN(loss) || math.IsInf(loss, 0) {
			return errors.New("training diverged; try a lower --rate")
		}
		return l.optimizer.descend(outputs[1:], stepRate(l.rate, l.step, steps))
	})
}

// check scores dev, and keeps the weights if they are the best so far.
func (l *loop) check(ctx context.Context, listener Progress) error {
	score, err := l.task.score(ctx, l.session, l.dev)
	if err != nil {
		return err
	}
	listener.Stage(fmt.Sprintf("  step %d: %s", l.step, l.task.describe(score)))
	if l.bestWeights == nil || float32(score) >= l.best {
		l.best = float32(score)
		l.bestWeights, err = l.session.copyWeights()
	}
	return err
}

// meanLoss scores a task that has no better measure: it is the loss of an answer, negated.
func meanLoss(ctx context.Context, t task, s *session, batches []batch) (float64, error) {
	exec, err := s.compile(func(o ops, targets []node) []node { return []node{t.loss(o, targets)} })
	if err != nil {
		return 0, err
	}
	defer exec.Finalize()
	var sum, answers float64
	for _, b := range batches {
		rows := len(b.inputs)
		outputs, err := s.call(exec, b.inputs, rows, t.targets(s, b, rows, s.length(b.inputs))...)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return 0, err
		}
		count := float64(len(slices.Concat(b.answers...)))
		sum, answers = sum+count*float64(outputs[0][0]), answers+count
	}
	return -sum / max(answers, 1), nil
}
