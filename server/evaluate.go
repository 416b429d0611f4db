package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kwanza/eval"
	"kwanza/models"
	"kwanza/models/dataset"
	"kwanza/models/graph"
	"kwanza/models/network"
	"kwanza/triage"
)

// Chunk is how many messages a command hands the pipeline at once.
const Chunk = 2048

// Evaluation is how an Engine fared on labelled messages.
type Evaluation struct {
	Model string `json:"model"`
	eval.Scores
	// DangerRecall is the share of danger messages past the threshold, and FalseAlarms that of the others.
	// Both are left out if there are no such messages.
	DangerRecall *float64 `json:"danger_recall,omitzero"`
	FalseAlarms  *float64 `json:"false_alarms,omitzero"`
	Unfamiliar   float64  `json:"unfamiliar"`
	// Urgencies is the share of messages that were given each.
	Urgencies map[triage.Urgency]float64 `json:"urgencies"`
	// UnknownLabels are no intent of the model. Their messages count as wrong.
	UnknownLabels []string `json:"unknown_labels"`
}

// Evaluate runs labelled messages through the pipeline.
func (e *Engine) Evaluate(ctx context.Context, examples []dataset.Example) (Evaluation, error) {
	report := Evaluation{Model: e.Model.Card().ID, Urgencies: map[triage.Urgency]float64{}}
	danger := e.Config.Policy().Danger
	var outcomes []eval.Outcome
	var caught, alarmed []bool
	for chunk := range slices.Chunk(examples, Chunk) {
		inputs := make([]triage.Input, len(chunk))
		for i, example := range chunk {
			inputs[i].Message.Text = example.Text
		}
		results, err := e.Triage(ctx, inputs)
		if err != nil {
			return report, err
		}
		for i, result := range results {
			outcomes = append(outcomes, eval.Outcome{Want: chunk[i].Label, Got: result.Intent})
			report.Urgencies[result.Urgency] += 1 / float64(len(examples))
			if result.Unfamiliar {
				report.Unfamiliar += 1 / float64(len(examples))
			}
			if slices.Contains(danger, chunk[i].Label) {
				caught = append(caught, result.DangerIntent != "")
			} else if len(danger) > 0 {
				alarmed = append(alarmed, result.DangerIntent != "")
			}
		}
	}
	report.Scores, report.DangerRecall, report.FalseAlarms = eval.Score(outcomes), shareTrue(caught), shareTrue(alarmed)
	report.UnknownLabels = slices.DeleteFunc(dataset.Labels(examples), func(label string) bool { return slices.Contains(e.Model.Intents, label) })
	return report, nil
}

func shareTrue(flags []bool) *float64 {
	if len(flags) == 0 {
		return nil
	}
	total := float64(len(flags))
	return new(float64(len(slices.DeleteFunc(flags, func(flag bool) bool { return !flag }))) / total)
}

// UseFloat swaps the int8 graph for the float weights that it was made from, to show what int8 costs.
func (e *Engine) UseFloat() error {
	if e.modelDir == "" {
		return errors.New("the starter has no float weights; name a trained folder with --model")
	}
	folder, err := models.ReadFolder(os.DirFS(e.modelDir))
	if err != nil {
		return err
	}
	checkpoint, err := network.Load(filepath.Join(e.modelDir, models.FloatDir))
	if err != nil {
		return fmt.Errorf("read the float weights: %w", err)
	}
	if folder.ONNX, err = graph.Float(checkpoint, folder.Window); err != nil {
		return err
	}
	folder.Name += "-float"
	float, err := models.New(folder)
	if err != nil {
		return err
	}
	err = e.Model.Close()
	e.Model, e.Classifier = float, float
	return err
}
