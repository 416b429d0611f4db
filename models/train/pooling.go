package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"kwanza/models/network"
)

// pooledInputs is how many messages show where the tokens' states lie.
const pooledInputs = 256

// startPooling makes the last layer of a pretrained encoder begin as the standardized mean of the tokens.
//
// Pretraining leaves the first token nearly the same for every text: in XLM-R, dropout moves it more than the
// words do. Fine-tuning would spend its first hundreds of steps on that, and few labels do not have so many.
// The network stays what it was, so it serves as fast and Hugging Face still loads it.
func (r *run) startPooling(ctx context.Context) error {
	if r.checkpoint.Config.IsT5() {
		return nil
	}
	rows, err := r.encode(draw(r.Train, pooledInputs, random(r.Seed, forHead)))
	if err != nil {
		return err
	}
	firsts, means, err := statesBeforeLastLayer(ctx, r.checkpoint, inOrderOfLength(rows, usualBatch))
	if err != nil {
		return err
	}
	width := r.checkpoint.Config.Width
	first, centre, spread := make([]float64, width), make([]float64, width), make([]float64, width)
	for i := range width {
		first[i] = stat.Mean(firsts[i], nil)
		centre[i], spread[i] = stat.MeanStdDev(means[i], nil)
	}
	least := max(quantile(slices.Clone(spread), 0.5), 0.01)

	weight := func(name string) network.Tensor {
		return r.checkpoint.Weights[network.LayerName(r.checkpoint.Config.Layers-1)+name]
	}
	for _, name := range []string{"attention.self.query", "attention.self.value", "attention.output.LayerNorm", "output.dense", "output.LayerNorm"} {
		clear(weight(name + ".weight").Data)
		clear(weight(name + ".bias").Data)
	}
	values, valueBias, outputs := weight("attention.self.value.weight"), weight("attention.self.value.bias").Data, weight("attention.output.dense.weight")
	for out := range width {
		weight("attention.output.LayerNorm.weight").Data[out], weight("output.LayerNorm.weight").Data[out] = 1, 1
		weight("attention.output.dense.bias").Data[out] = float32(-first[out])
		for in := range width {
			// Two Hartley transforms undo each other. Beside an identity's ones, int8 would round away all that is learned.
			sin, cos := math.Sincos(2 * math.Pi * float64(out*in) / float64(width))
			turn := (sin + cos) / math.Sqrt(float64(width))
			value := turn / max(spread[in], least)
			outputs.Row(out)[in], values.Row(out)[in] = float32(turn), float32(value)
			valueBias[out] -= float32(value * centre[in])
		}
	}
	return nil
}

// statesBeforeLastLayer returns, channel by channel, each input's first state and its mean state.
func statesBeforeLastLayer(ctx context.Context, checkpoint *network.Checkpoint, batches []batch) (firsts, means [][]float64, _ error) {
	s, err := newSession(checkpoint, inputsOf(batches))
	if err != nil {
		return nil, nil, err
	}
	defer s.close()
	s.config.Layers--
	exec, err := s.compile(func(o ops, _ []node) []node { return []node{network.Tokens[node](o, o.config)} })
	if err != nil {
		return nil, nil, err
	}
	defer exec.Finalize()
	width := s.config.Width
	firsts, means = make([][]float64, width), make([][]float64, width)
	for _, b := range batches {
		outputs, err := s.call(exec, b.inputs, len(b.inputs))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		for row, input := range b.inputs {
			states := outputs[0][row*s.length(b.inputs)*width:]
			for channel := range width {
				var sum float64
				for token := range input {
					sum += float64(states[token*width+channel])
				}
				firsts[channel], means[channel] = append(firsts[channel], float64(states[channel])), append(means[channel], sum/float64(len(input)))
			}
		}
	}
	return firsts, means, nil
}
