package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"kwanza/models/dataset"
	"kwanza/models/train"
)

type trainCommand struct {
	Intents trainIntentsCommand `cmd:"" help:"Train a model that names a message's intent."`
}

type trainIntentsCommand struct {
	Data       string  `required:"" placeholder:"PATH" help:"JSON Lines of text and label, or a folder of .jsonl files."`
	Dev        string  `placeholder:"FILE" help:"Messages that pick the best epoch and calibrate. Default: 15% of --data."`
	Out        string  `required:"" placeholder:"DIR" help:"Model folder to write."`
	Encoder    string  `default:"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2" placeholder:"NAME_OR_DIR" help:"A BERT, RoBERTa or XLM-R encoder, on Hugging Face or in a folder. Default: ${default}."`
	Layers     int     `placeholder:"N" help:"Keep only the encoder's first N layers."`
	Vocabulary int     `placeholder:"N" help:"Prune the vocabulary to at most N tokens."`
	Epochs     *int    `placeholder:"N" help:"Passes over the data. Default: 6, or more for a small set."`
	Batch      int     `default:"32" help:"Messages a step."`
	Rate       float64 `placeholder:"RATE" help:"Peak learning rate. Default: by the encoder's size."`
	Window     int     `placeholder:"N" help:"Most tokens read at once; longer texts are read in several windows. Default: 64."`
	Seed       int64   `default:"1" help:"Seed of the split, the order and dropout."`
	Name       string  `help:"The model's name in results. Default: that of --out."`
	Notice     string  `help:"A line shown whenever the model is used."`
}

func (c *trainIntentsCommand) Run(ctx context.Context) (err error) {
	options := train.Options{
		Encoder: c.Encoder, Layers: c.Layers, Vocabulary: c.Vocabulary,
		Epochs: c.Epochs, Batch: c.Batch, Rate: c.Rate, Window: c.Window, Seed: c.Seed,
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
	scores, err := train.Intents(ctx, options)
	if err != nil {
		return err
	}
	fmt.Printf("Wrote %s. On %d dev messages, in int8: accuracy %.1f%%, macro F1 %.3f.\n", c.Out, scores.Messages, 100*scores.Accuracy, scores.MacroF1)
	fmt.Printf("Next: `kwanza triage --model %s TEXT` to try it, `kwanza init --model %[1]s` to give it a policy.\n", c.Out)
	return nil
}
