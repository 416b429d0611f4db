package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
)

// The encoders that a run chooses from.
const (
	BaseEncoder  = "FacebookAI/xlm-roberta-base"
	SmallEncoder = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)

// candidates run from the most accurate to the quickest.
var candidates = []plan{{Encoder: BaseEncoder}, {Encoder: SmallEncoder}, {Encoder: SmallEncoder, Layers: 4}, {Encoder: NoEncoder}}

const (
	// A small set gets more than the usual epochs, since a new head needs some hundreds of steps, and a large one fewer.
	leastEpochs, usualEpochs, mostEpochs = 3, 5, 40
	leastSteps, plentyOfMessages         = 400, 300_000
	leastMessages                        = leastSteps * usualBatch
	usualAdaptEpochs                     = 2
	// With fewLabels, a self-trained encoder is only as good as its teacher, and the small one gets there in a third of the time.
	fewLabels = 2500
	// mostAdapted and mostGuessed keep a million unlabelled messages from taking weeks.
	mostAdapted, mostGuessed = 400_000, 100_000
	// overreach plans more steps than seem to fit a budget, since the clock can drop steps but not add any.
	overreach = 1.4
)

// plan is what a run will do, in messages.
type plan struct {
	Encoder string
	Layers  int
	// Adapted and Labelled count each message as often as it is learned. Guessed are labelled anew in each round.
	Adapted, Labelled, Guessed int
	// Plain says that the budget goes to the labelled messages alone, since there are plenty.
	Plain bool
	// Tight says that the budget leaves less than the usual training.
	Tight bool
}

func (r *run) epochs() int {
	if r.Epochs != nil {
		return *r.Epochs
	}
	usual := min(max(plentyOfMessages/len(r.Train), leastEpochs), usualEpochs)
	return min(max(usual, leastSteps*r.Batch/len(r.Train)), mostEpochs)
}

// makePlan fits the run to its machine and budget, and says what it will take. A resumed run keeps its plan.
func (r *run) makePlan(ctx context.Context) error {
	pace, err := measurePace()
	if err != nil {
		return err
	}
	name := fingerprint("plan", r.Encoder, r.Layers, r.Vocabulary, *r.Recipe, r.mayGoPlain, r.Setting, r.epochs(), r.AdaptEpochs, r.Budget, len(r.Train), len(r.Unlabelled))
	if r.plan, err = remembered(r.workshop, name, func() (plan, error) { return r.choosePlan(ctx, pace) }); err != nil {
		return err
	}
	if r.plan.Plain {
		r.Recipe = &Recipe{}
	}
	c, err := r.costsOf(ctx, r.plan)
	if err != nil {
		return err
	}
	bill := r.bill(r.plan, c)
	r.clock = &clock{costs: c, bill: bill, pace: pace}
	takes := time.Since(r.Started) + time.Duration(bill.total()*pace*float64(time.Second))
	least := time.Since(r.Started) + time.Duration(r.bill(r.amounts(r.plan, 0), c).total()*pace*float64(time.Second))
	if r.Budget > 0 {
		r.clock.deadline, takes = r.Started.Add(r.Budget), max(least, min(takes, r.Budget))
	}
	reader := "a screen alone"
	if r.plan.Encoder != NoEncoder {
		reader = fmt.Sprintf("%s (%d layers)", filepath.Base(r.plan.Encoder), c.config.Layers)
	}
	r.Progress.Stage(fmt.Sprintf("Training %s by recipe %s, on %d messages of %d intents and %d unlabelled, with %d for dev.",
		reader, r.Recipe, len(r.Train), len(r.intents), len(r.Unlabelled), len(r.tuning)+len(r.calibration)))
	if r.plan.Tight && least > r.Budget {
		r.Progress.Stage("The budget is too short even for the least that this run can do.")
	} else if r.plan.Tight {
		r.Progress.Stage("The budget leaves less than the usual training.")
	}
	r.Progress.Stage(fmt.Sprintf("That takes about %s and %s of memory.", Roughly(takes), humanize.Bytes(r.memory(c))))
	return nil
}

// choosePlan takes the first candidate that fits in memory and can learn enough in time.
func (r *run) choosePlan(ctx context.Context, pace float64) (p plan, err error) {
	choices := candidates
	if r.Recipe.Self && len(r.Train) < fewLabels {
		choices = choices[1:]
	}
	switch {
	case r.Encoder != "":
		choices = []plan{{Encoder: r.Encoder}}
	case r.Recipe.needsEncoder():
		choices = choices[:len(choices)-1]
	}
	atHand, err := memoryAtHand()
	if err != nil {
		return p, err
	}
	for _, choice := range choices {
		choice.Layers = cmp.Or(r.Layers, choice.Layers)
		c, err := r.costsOf(ctx, choice)
		if err != nil {
			return p, err
		}
		allowed := math.Inf(1)
		if r.Budget > 0 {
			allowed = (r.Budget - time.Since(r.Started)).Seconds() / pace
		}
		var learned float64
		p, learned = r.fitToTime(choice, c, allowed)
		if p.Tight && r.mayGoPlain && len(r.Train) > leastMessages {
			plain := *r
			plain.Recipe, choice.Plain = &Recipe{}, true
			p, learned = plain.fitToTime(choice, c, allowed)
		}
		// A larger encoder is the better one only if it gets past the start, and through the labelled messages once.
		// The smallest has only to add something to the screen.
		enough := 0.75 * max(float64(len(r.Train)), leastMessages)
		if choice.Encoder == SmallEncoder && choice.Layers != 0 {
			enough = leastMessages / 3
		}
		if r.memory(c) <= atHand && (!p.Tight || learned >= enough) {
			break
		}
	}
	return p, nil
}

// fitToTime gives a choice its usual amounts, or the share of them that there is time for, and returns how many messages that teaches.
func (r *run) fitToTime(choice plan, c costs, allowed flops) (p plan, learned float64) {
	p = r.amounts(choice, 1)
	if usual := r.bill(p, c).total(); usual > allowed {
		choice.Tight = true
		least, whole := r.bill(r.amounts(choice, 0), c).total(), r.bill(r.amounts(choice, 1), c).total()
		share := min(max(allowed-least, 0)/max(whole-least, 1), 1)
		learned = share * float64(p.Labelled+p.Guessed)
		if choice.Encoder != NoEncoder {
			share = min(overreach*share, 1)
		}
		p = r.amounts(choice, share)
	}
	return p, learned
}

// amounts fills in a share of the usual training.
func (r *run) amounts(p plan, share float64) plan {
	part := func(messages int) int { return max(int(share*float64(messages)), min(messages, r.Batch)) }
	p.Labelled = part(r.epochs() * len(r.Train))
	if r.Recipe.Adapt {
		p.Adapted = part(min(cmp.Or(r.AdaptEpochs, usualAdaptEpochs)*(len(r.Unlabelled)+len(r.Train)), max(mostAdapted, r.AdaptEpochs*len(r.Unlabelled))))
	}
	if r.Recipe.Self {
		p.Guessed = part(min(len(r.Unlabelled), mostGuessed))
	}
	return p
}

// Roughly writes a duration as a person would say it.
func Roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%.0f seconds", max(d.Seconds(), 2))
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f minutes", d.Minutes())
	}
	return fmt.Sprintf("%.1f hours", d.Hours())
}
