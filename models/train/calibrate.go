package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"kwanza/eval"
	"kwanza/models"
	"kwanza/models/dataset"
	"kwanza/models/native"
	"kwanza/triage"
)

// unfamiliarShare of ordinary messages may be taken for unfamiliar. Each costs an agent's early look.
const unfamiliarShare = 0.02

// Report is how a new model did on dev.
type Report struct {
	// Screen and Encoder are each reader's accuracy alone. Encoder is zero if there is none.
	Screen, Encoder float64
	// Scores are the whole model's, without the gate.
	eval.Scores
	// Gate is what it would be under a policy that makes nothing urgent.
	Gate triage.Gate
}

// sample is a dev message, as the readers scored it.
type sample struct {
	class int
	// alone is by the screen, in its own windows, and whole by the whole model.
	alone, whole models.Scores
	short        bool
}

// calibrate finishes a folder from its answers on dev, so that the stored scores are those that serving gives.
func calibrate(folder *models.Folder, samples []sample, gated bool) (Report, error) {
	fitScreenSettings(&folder.Screen, samples)
	if folder.Encoder != nil {
		fitEncoderSettings(folder.Encoder, samples)
	}

	var report Report
	var outcomes []eval.Outcome
	for _, s := range samples {
		whole := folder.Read(s.whole).Probabilities
		outcomes = append(outcomes, eval.Outcome{Want: folder.Intents[s.class], Got: folder.Intents[top(whole)]})
		scored := triage.Scored{Intent: s.class, Probabilities: shorten(whole)}
		if screened := folder.Read(s.alone); gated && folder.Encoder != nil && s.short && !screened.Unfamiliar {
			scored.Screen = shorten(screened.Probabilities)
		}
		folder.Calibration = append(folder.Calibration, scored)
		if top(s.alone.Screen) == s.class {
			report.Screen += 1 / float64(len(samples))
		}
		if folder.Encoder != nil && top(s.whole.Encoder[:len(folder.Intents)]) == s.class {
			report.Encoder += 1 / float64(len(samples))
		}
	}
	judge, err := triage.NewJudge(triage.Policy{}, triage.Card{Intents: folder.Intents, Calibration: folder.Calibration})
	if err != nil {
		return Report{}, err
	}
	report.Scores, report.Gate = eval.Score(outcomes), judge.Gate
	return report, nil
}

func scoreDev(ctx context.Context, folder *models.Folder, dev []dataset.Example) (samples []sample, err error) {
	model, err := models.New(folder, native.CPU)
	if err != nil {
		return nil, err
	}
	defer model.Close()
	both := make([][]models.Scores, len(dev))
	if folder.Encoder != nil {
		if folder.Encoder.References, err = model.ComputeReferences(ctx); err != nil {
			return nil, err
		}
		if both, err = model.BothScores(ctx, dataset.Texts(dev)); err != nil {
			return nil, err
		}
	}
	for i, example := range dev {
		alone := model.ScreenScores(example.Text)
		if folder.Encoder == nil {
			both[i] = alone
		}
		if class, known := slices.BinarySearch(folder.Intents, example.Label); known && len(alone) > 0 && len(both[i]) > 0 {
			samples = append(samples, sample{class, bestWindow(alone, class), bestWindow(both[i], class), len(alone) == 1})
		}
	}
	if len(samples) == 0 {
		return nil, errNothingToCalibrate
	}
	return samples, nil
}

// bestWindow stands for a long text, since any one of its windows can raise it.
func bestWindow(windows []models.Scores, class int) models.Scores {
	fit := func(window models.Scores) float64 {
		if window.Encoder != nil {
			return models.Softmax(window.Encoder, 1)[class]
		}
		return models.Softmax(window.Screen, 1)[class]
	}
	return slices.MaxFunc(windows, func(a, b models.Scores) int { return cmp.Compare(fit(a), fit(b)) })
}

// The bounds on weights and limits hold where dev is too small, or too easy, to place them.

func fitScreenSettings(settings *models.ScreenSettings, samples []sample) {
	alone := eval.Reader{Scores: column(samples, func(s sample) []float32 { return s.alone.Screen }), Least: 1, Most: 12}
	settings.Weight = eval.FitWeights(classesOf(samples), alone)[0]
	known := column(samples, func(s sample) float64 { return s.alone.Known })
	settings.FamiliarFrom = min(max(quantile(known, unfamiliarShare), 0.25), 0.85)
}

func fitEncoderSettings(settings *models.EncoderSettings, samples []sample) {
	logits := encoderReader(samples)
	settings.Weight = eval.FitWeights(classesOf(samples), logits)[0]
	settings.UnfamiliarFrom = min(max(quantile(column(logits.Scores, settings.None), 1-unfamiliarShare), 0.002), 0.5)
	blend := eval.FitWeights(classesOf(samples),
		eval.Reader{Scores: column(samples, func(s sample) []float32 { return s.whole.Screen }), Least: 0.1, Most: 7},
		logits)
	settings.Blend = models.Blend{Screen: blend[0], Encoder: blend[1]}
}

func encoderReader(samples []sample) eval.Reader {
	return eval.Reader{Scores: column(samples, func(s sample) []float32 { return s.whole.Encoder }), Least: 0.2, Most: 2}
}

func column[Row, Value any](rows []Row, get func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = get(row)
	}
	return values
}

func classesOf(samples []sample) []int { return column(samples, func(s sample) int { return s.class }) }

func quantile(values []float64, share float64) float64 {
	slices.Sort(values)
	return values[int(share*float64(len(values)))]
}

func top[T cmp.Ordered](scores []T) int { return slices.Index(scores, slices.Max(scores)) }

// shorten keeps probabilities small on disk, and errs towards a lower threshold.
func shorten(probabilities []float64) []float64 {
	return column(probabilities, func(p float64) float64 { return math.Floor(p*1e5) / 1e5 })
}
