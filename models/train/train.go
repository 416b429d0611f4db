// Package train fits screens, fine-tunes encoders in GoMLX, and writes model folders.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"kwanza/models"
	"kwanza/models/dataset"
	"kwanza/models/native"
	"kwanza/models/network"
	"kwanza/models/screen"
	"kwanza/triage"
)

// Options are a training run's inputs and recipe.
type Options struct {
	Train []dataset.Example
	// Dev picks the best epoch and calibrates. If it is empty, part of Train is held out.
	Dev []dataset.Example
	// Encoder is a Hugging Face name, a checkpoint folder, a model folder or NoEncoder.
	Encoder string
	// Layers and Vocabulary cut the encoder down. Zero keeps all.
	Layers, Vocabulary int
	// Epochs is nil for the default. Zero quantizes and calibrates again an Encoder that already knows the intents.
	Epochs *int
	Batch  int
	// Rate and Window are zero for their defaults.
	Rate         float64
	Window       int
	Seed         int64
	Name, Notice string
	// NoGate is for data that is not real traffic, on which neither a gate nor an early exit can be placed.
	NoGate bool
	// Out is the folder to write. It appears whole or not at all.
	Out      string
	Progress Progress
}

// NoEncoder trains a screen alone.
const NoEncoder = "none"

const (
	devShare    = 0.15
	usualWindow = 64
	// A small set gets more than the usual epochs, since a new head needs some hundreds of steps.
	usualEpochs, mostEpochs, leastSteps = 6, 40, 400
)

var (
	errTokenizerTooLarge  = errors.New("the encoder's tokenizer has more tokens than its word embeddings")
	errNothingToCalibrate = errors.New("no message is left to calibrate on: give more of each intent, or a --dev file with the same labels")
)

// Intents trains an intent model, writes its folder, and says how it did on dev.
func Intents(ctx context.Context, options Options) (Report, error) {
	rng := rand.New(rand.NewPCG(uint64(options.Seed), 0))
	if err := options.prepare(rng); err != nil {
		return Report{}, err
	}
	staging, err := stage(options.Out)
	if err != nil {
		return Report{}, err
	}
	defer staging.discard()

	folder := &models.Folder{Manifest: models.Manifest{Name: options.Name, Notice: options.Notice, Intents: dataset.Labels(options.Train)}}
	options.Progress.Stage("Fitting the screen")
	if folder.Ngrams, err = fitScreen(ctx, folder.Intents, options); err != nil {
		return Report{}, err
	}
	var samples []sample
	if options.Encoder == NoEncoder {
		samples, err = scoreDev(ctx, folder, options.Dev)
	} else {
		samples, err = addEncoder(ctx, folder, filepath.Join(staging.dir, models.FloatDir), options, rng)
	}
	if err != nil {
		return Report{}, err
	}
	report, err := calibrate(folder, samples, !options.NoGate)
	if err != nil {
		return Report{}, err
	}
	if err := folder.Write(staging.dir); err != nil {
		return Report{}, err
	}
	return report, staging.commit()
}

// addEncoder fine-tunes an encoder, saves its float weights in floatDir, puts its int8 form in folder, and scores dev.
func addEncoder(ctx context.Context, folder *models.Folder, floatDir string, options Options, rng *rand.Rand) ([]sample, error) {
	options.Progress.Stage("Loading " + options.Encoder)
	checkpoint, err := options.encoder(ctx, rng)
	if err != nil {
		return nil, err
	}
	inputs, err := fineTune(ctx, checkpoint, options, rng)
	if err != nil {
		return nil, err
	}
	if err := checkpoint.Save(floatDir); err != nil {
		return nil, err
	}
	options.Progress.Stage("Quantizing to int8 and calibrating")
	folder.Tokenizer = checkpoint.Tokenizer
	return quantize(ctx, folder, *checkpoint, inputs, options)
}

// prepare finds all that it can find wrong before the slow part starts, and makes the dev split.
func (o *Options) prepare(rng *rand.Rand) error {
	empty := func(e dataset.Example) bool { return triage.Normalize(e.Text) == "" }
	o.Train = slices.DeleteFunc(slices.Clone(o.Train), empty)
	if len(o.Dev) == 0 {
		if isModelFolder(o.Encoder) {
			return errors.New("a model that was trained before needs --dev, with messages that it never learned, or its danger threshold would be too high")
		}
		o.Train, o.Dev = dataset.Split(o.Train, devShare, rng)
	}
	intents := dataset.Labels(o.Train)
	switch {
	case withoutSIMD && o.Encoder != NoEncoder:
		return errors.New("this kwanza was built without GOEXPERIMENT=simd, and would train 25 times slower; build it with `make build`")
	case len(intents) < 2:
		return fmt.Errorf("training needs messages of two intents or more, and these have %d", len(intents))
	case len(intents) > screen.MaxClasses:
		return fmt.Errorf("the messages have %d labels, and the limit is %d", len(intents), screen.MaxClasses)
	case !slices.ContainsFunc(o.Dev, func(e dataset.Example) bool { return !empty(e) && slices.Contains(intents, e.Label) }):
		return errNothingToCalibrate
	case o.Batch < 1:
		return errors.New("--batch must be 1 or more")
	case o.Epochs != nil && *o.Epochs < 0 || !(o.Rate >= 0) || o.Vocabulary < 0:
		return errors.New("--epochs, --rate and --vocabulary cannot be negative")
	case o.Window != 0 && o.Window < models.MinWindow:
		return fmt.Errorf("--window must be %d or more", models.MinWindow)
	}
	if o.Encoder == NoEncoder {
		return nil
	}
	if o.Epochs == nil {
		o.Epochs = new(min(max(usualEpochs, leastSteps*o.Batch/len(o.Train)), mostEpochs))
	}
	return native.StartRuntime(native.CPU)
}

// encoder returns the checkpoint to train: loaded, cut down and given a head.
func (o *Options) encoder(ctx context.Context, rng *rand.Rand) (*network.Checkpoint, error) {
	checkpoint, err := LoadEncoder(ctx, o.Encoder)
	if err != nil {
		return nil, err
	}
	o.Window = cmp.Or(o.Window, min(usualWindow, checkpoint.Config.MaxTokens()))
	if o.Window > checkpoint.Config.MaxTokens() {
		return nil, fmt.Errorf("--window %d is more than the %d tokens that this encoder can read", o.Window, checkpoint.Config.MaxTokens())
	}
	if o.Layers != 0 {
		if err := checkpoint.KeepLayers(o.Layers); err != nil {
			return nil, err
		}
	}
	o.Rate = cmp.Or(o.Rate, usualRate(checkpoint.Config))
	if o.Vocabulary != 0 && o.Vocabulary < checkpoint.Config.Vocabulary {
		if err := prune(checkpoint, dataset.Texts(o.Train), o.Vocabulary); err != nil {
			return nil, err
		}
	}
	if added := addHead(checkpoint, dataset.Labels(o.Train), rng); added && *o.Epochs == 0 {
		return nil, errors.New("--epochs 0 needs an --encoder that was trained on these intents")
	}
	return checkpoint, nil
}

// fineTune trains checkpoint in place, and returns a sample of the inputs that it saw.
func fineTune(ctx context.Context, checkpoint *network.Checkpoint, options Options, rng *rand.Rand) (samples [][]int32, err error) {
	tokenizer, err := native.NewTokenizer(checkpoint.Tokenizer)
	if err != nil {
		return nil, err
	}
	defer tokenizer.Close()
	t := &intentTask{intents: dataset.Labels(options.Train), tokenizer: tokenizer, window: options.Window}
	if t.dev, err = t.encode(options.Dev); err != nil {
		return nil, err
	}
	var inputs [][]int32
	epochs := make([][]batch, max(*options.Epochs, 1))
	for i := range epochs {
		if epochs[i], err = t.epoch(options.Train, options.Batch, rng); err != nil {
			return nil, err
		}
		for _, b := range epochs[i] {
			inputs = append(inputs, b.inputs...)
		}
	}
	samples = sampleInputs(inputs, options.Window, rng)
	if *options.Epochs == 0 {
		return samples, nil
	}

	s, err := newSession(checkpoint, append(inputs, tokensOf(t.dev)...), options.Seed)
	if err != nil {
		return nil, err
	}
	defer s.close()
	options.Progress.Stage(fmt.Sprintf("Training on %d messages of %d intents, with %d for dev", len(options.Train), len(t.intents), len(options.Dev)))
	return samples, fit(ctx, s, t, epochs, checkpoint, options)
}
