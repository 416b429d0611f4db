package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"kwanza/eval"
	"kwanza/models"
	"kwanza/models/dataset"
	"kwanza/triage"
)

const (
	// unfamiliarShare of ordinary messages may be taken for unfamiliar. Each costs an agent's early look.
	unfamiliarShare = 0.02
	// The bounds hold where dev is too small, or too easy, to place the limit.
	leastUnfamiliarFrom, mostUnfamiliarFrom = 0.002, 0.5
)

// calibrate finishes a folder from its int8 graph's answers on dev, so that the stored scores are those that serving gives.
func calibrate(ctx context.Context, folder *models.Folder, dev []dataset.Example) (eval.Scores, error) {
	model, err := models.New(folder)
	if err != nil {
		return eval.Scores{}, err
	}
	defer model.Close()
	if folder.References, err = model.ComputeReferences(ctx); err != nil {
		return eval.Scores{}, err
	}
	windows, err := model.Logits(ctx, dataset.Texts(dev))
	if err != nil {
		return eval.Scores{}, err
	}

	// A long text is scored by its best window, since any one of them can raise it.
	var logits [][]float32
	var classes []int
	for i, example := range dev {
		if class, known := slices.BinarySearch(folder.Intents, example.Label); known && len(windows[i]) > 0 {
			best := slices.MaxFunc(windows[i], func(a, b []float32) int {
				return cmp.Compare(models.Softmax(a, 1)[class], models.Softmax(b, 1)[class])
			})
			logits, classes = append(logits, best), append(classes, class)
		}
	}
	folder.Temperature = eval.FitTemperature(logits, classes)

	var outcomes []eval.Outcome
	var none []float64
	for i, row := range logits {
		all := models.Softmax(row, folder.Temperature)
		probabilities := all[:len(folder.Intents)]
		got := slices.Index(probabilities, slices.Max(probabilities))
		outcomes = append(outcomes, eval.Outcome{Want: folder.Intents[classes[i]], Got: folder.Intents[got]})
		none = append(none, all[len(folder.Intents)])
		for c, p := range probabilities {
			probabilities[c] = math.Floor(p*1e5) / 1e5 // short on disk, and errs towards a lower threshold
		}
		folder.Calibration = append(folder.Calibration, triage.Scored{Intent: classes[i], Probabilities: probabilities})
	}
	slices.Sort(none)
	limit := none[int((1-unfamiliarShare)*float64(len(none)))]
	folder.UnfamiliarFrom = min(max(limit, leastUnfamiliarFrom), mostUnfamiliarFrom)
	return eval.Score(outcomes), nil
}
