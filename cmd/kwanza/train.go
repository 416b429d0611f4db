package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"kwanza/models/dataset"
	"kwanza/models/train"
	"kwanza/triage"
)

type trainCommand struct {
	Intents trainIntentsCommand `cmd:"" help:"Train a model that names a message's intent."`
}

type trainIntentsCommand struct {
	Data       string  `required:"" placeholder:"PATH" help:"JSON Lines of text and label, or a folder of .jsonl files."`
	Dev        string  `placeholder:"FILE" help:"Messages that pick the best epoch and calibrate. Default: 15% of --data."`
	Out        string  `required:"" placeholder:"DIR" help:"Model folder to write."`
	Encoder    string  `default:"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2" placeholder:"NAME_OR_DIR" help:"A BERT, RoBERTa or XLM-R encoder, on Hugging Face or in a folder; none trains a screen alone, in seconds. Default: ${default}."`
	Layers     int     `placeholder:"N" help:"Keep only the encoder's first N layers."`
	Vocabulary int     `placeholder:"N" help:"Prune the vocabulary to at most N tokens."`
	Epochs     *int    `placeholder:"N" help:"Passes over the data. Default: 6, or more for a small set."`
	Batch      int     `default:"32" help:"Messages a step."`
	Rate       float64 `placeholder:"RATE" help:"Peak learning rate. Default: by the encoder's size."`
	Window     int     `placeholder:"N" help:"Most tokens read at once; longer texts are read in several windows. Default: 64."`
	Seed       int64   `default:"1" help:"Seed of the split, the order and dropout."`
	NoGate     bool    `help:"Give the model no gate and no early exit. For data that is not real traffic."`
	Name       string  `help:"The model's name in results. Default: that of --out."`
	Notice     string  `help:"A line shown whenever the model is used."`
}

func (c *trainIntentsCommand) Run(ctx context.Context) (err error) {
	options := train.Options{
		Encoder: c.Encoder, Layers: c.Layers, Vocabulary: c.Vocabulary,
		Epochs: c.Epochs, Batch: c.Batch, Rate: c.Rate, Window: c.Window, Seed: c.Seed, NoGate: c.NoGate,
		Name: cmp.Or(c.Name, filepath.Base(c.Out)), Notice: c.Notice, Out: c.Out, Progress: &trainingProgress{},
	}
	if options.Train, err = dataset.Labelled(c.Data); err != nil {
		return err
	}
	if c.Dev != "" {
		if options.Dev, err = dataset.Labelled(c.Dev); err != nil {
			return err
		}
	}
	report, err := train.Intents(ctx, options)
	if err != nil {
		return err
	}
	fmt.Printf("Wrote %s. On %d dev messages: accuracy %.1f%%, macro F1 %.3f.\n", c.Out, report.Messages, 100*report.Accuracy, report.MacroF1)
	if c.Encoder != train.NoEncoder {
		fmt.Printf("Alone, the screen gets %.1f%% and the int8 encoder %.1f%%.\n", 100*report.Screen, 100*report.Encoder)
		fmt.Println(describeGate(report.Gate))
	}
	fmt.Printf("Next: `kwanza triage --model %s TEXT` to try it, `kwanza init --model %[1]s` to give it a policy.\n", c.Out)
	return nil
}

func describeGate(gate triage.Gate) string {
	if !gate.Open() {
		return fmt.Sprintf("There is no gate, so the encoder reads every message. A gate needs %d short dev messages of real traffic.", triage.GateEvidence)
	}
	return fmt.Sprintf("The gate settles %.1f%% of dev without the encoder, at an expected cost of %.2f point of accuracy.", 100*gate.Settled, 100*gate.Loss)
}
