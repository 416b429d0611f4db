package server

import (
	"context"
	"slices"

	"kwanza/eval"
	"kwanza/models/dataset"
	"kwanza/triage"
)

// Chunk is how many messages a command hands the pipeline at once.
const Chunk = 16384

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
	// ReadAhead is the share of emergencies that the screen or a rule suspects, and that so pass a backlog.
	ReadAhead *float64 `json:"read_ahead,omitzero"`
	// Gate is left out if the gate is shut.
	Gate *GateCost `json:"gate,omitzero"`
	// MissRates are there if they were asked for.
	MissRates []MissRate `json:"miss_rates,omitzero"`
	// UnknownLabels are no intent of the model. Their messages count as wrong.
	UnknownLabels []string `json:"unknown_labels"`
}

// GateCost compares an Engine with the same one without its gate.
type GateCost struct {
	// Settled is the share of messages that the screen decided alone.
	Settled         float64 `json:"settled"`
	UngatedAccuracy float64 `json:"ungated_accuracy"`
	// Flagged counts the messages that pass the danger threshold without the gate, and FlagsLost those that do not with it.
	Flagged   int `json:"flagged"`
	FlagsLost int `json:"flags_lost"`
	// Unfamiliar and UnfamiliarLost count likewise.
	Unfamiliar     int `json:"unfamiliar"`
	UnfamiliarLost int `json:"unfamiliar_lost"`
}

// Evaluate runs labelled messages through the pipeline.
func (e *Engine) Evaluate(ctx context.Context, examples []dataset.Example) (Evaluation, error) {
	report := Evaluation{Model: e.Model.Card().ID, Urgencies: map[triage.Urgency]float64{}}
	examples = dataset.Respell(examples, e.Model.Intents)
	danger := e.Config.Policy().Danger
	var outcomes []eval.Outcome
	var caught, alarmed, suspected []bool
	if e.Judge.Gate.Open() {
		report.Gate = &GateCost{}
	}
	for chunk := range slices.Chunk(examples, Chunk) {
		inputs := make([]triage.Input, len(chunk))
		for i, example := range chunk {
			inputs[i].Message.Text = example.Text
		}
		results, err := e.Triage(ctx, inputs)
		if err == nil && report.Gate != nil {
			err = e.weighGate(ctx, chunk, results, 1/float64(len(examples)), report.Gate)
		}
		if err != nil {
			return report, err
		}
		for i, result := range results {
			outcomes = append(outcomes, eval.Outcome{Want: chunk[i].Label, Got: result.Intent})
			report.Urgencies[result.Urgency] += 1 / float64(len(examples))
			if result.Urgency == triage.Emergency {
				suspected = append(suspected, e.Suspicion(result.Text) > 0)
			}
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
	report.ReadAhead = shareTrue(suspected)
	report.UnknownLabels = slices.DeleteFunc(dataset.Labels(examples), func(label string) bool { return slices.Contains(e.Model.Intents, label) })
	return report, nil
}

// weighGate has the whole model read what the gate settled. Each example is this share of all.
func (e *Engine) weighGate(ctx context.Context, examples []dataset.Example, gated []triage.Result, share float64, cost *GateCost) error {
	ungated := slices.Clone(gated)
	var texts []string
	var settled []int
	for i, example := range examples {
		if e.Judge.Gate.Settles(e.Model.Screen(example.Text)) {
			texts, settled = append(texts, example.Text), append(settled, i)
		}
	}
	predictions, err := e.Model.Classify(ctx, texts)
	if err != nil {
		return err
	}
	for n, i := range settled {
		ungated[i].Decision = e.Judge.Decide(texts[n], predictions[n])
	}
	cost.Settled += share * float64(len(settled))
	tally := func(without, with bool, all, lost *int) {
		if without {
			if *all++; !with {
				*lost++
			}
		}
	}
	for i, whole := range ungated {
		if whole.Intent == examples[i].Label {
			cost.UngatedAccuracy += share
		}
		tally(whole.DangerIntent != "", gated[i].DangerIntent != "", &cost.Flagged, &cost.FlagsLost)
		tally(whole.Unfamiliar, gated[i].Unfamiliar, &cost.Unfamiliar, &cost.UnfamiliarLost)
	}
	return nil
}

func shareTrue(flags []bool) *float64 {
	if len(flags) == 0 {
		return nil
	}
	total := float64(len(flags))
	return new(float64(len(slices.DeleteFunc(flags, func(flag bool) bool { return !flag }))) / total)
}
