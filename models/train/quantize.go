package train

import (
	"context"

	"kwanza/eval"
	"kwanza/models"
	"kwanza/models/dataset"
	onnx "kwanza/models/graph"
	"kwanza/models/network"
	"kwanza/triage"
)

// exitCost is how much an early exit may raise the encoder's log loss on dev.
const exitCost = 1.02

// quantize puts a checkpoint's int8 form in folder, with the earliest exit that dev allows, and returns its scores there.
func quantize(ctx context.Context, folder *models.Folder, checkpoint network.Checkpoint, inputs [][]int32, options Options) (best []sample, err error) {
	var limit float64
	for exit := range checkpoint.Config.Layers {
		checkpoint.Config.EarlyExit = exit
		trial := *folder
		trial.Encoder = &models.EncoderSettings{Name: encoderName(options.Encoder), Window: options.Window, EarlyExit: exit}
		samples, err := tryInt8(ctx, &trial, &checkpoint, inputs, options.Dev)
		if err != nil {
			return nil, err
		}
		logits := encoderReader(samples)
		loss := eval.LogLoss(classesOf(samples), eval.FitWeights(classesOf(samples), logits), logits)
		if exit == 0 {
			limit = exitCost * loss
		} else if loss > limit {
			break
		}
		*folder, best = trial, samples
		if options.NoGate || len(samples) < triage.GateEvidence {
			break
		}
	}
	return best, nil
}

func tryInt8(ctx context.Context, folder *models.Folder, checkpoint *network.Checkpoint, inputs [][]int32, dev []dataset.Example) ([]sample, error) {
	activations, err := measureActivations(ctx, checkpoint, inputs)
	if err != nil {
		return nil, err
	}
	if folder.ONNX, err = onnx.Int8(checkpoint, folder.Encoder.Window, activations); err != nil {
		return nil, err
	}
	return scoreDev(ctx, folder, dev)
}
