package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kwanza/eval"
	"kwanza/eval/report"
	"kwanza/models/train"
)

type compareCommand struct {
	Lesson  lessonFlags    `embed:""`
	Test    []string       `sep:"none" placeholder:"PATH" help:"Labelled messages for the table, which choose nothing. Default: 20% of --data."`
	Recipe  []train.Recipe `aliases:"recipes" placeholder:"METHODS" help:"Recipes to compare, each against the first. Default: plain and contrast; with --unlabelled also adapt, adapt+weights and self, or else weights."`
	Encoder []string       `aliases:"encoders" default:"${small_encoder}" placeholder:"NAME_OR_DIR" help:"Encoders to train by each recipe. Default: ${default}."`
	Seeds   int            `default:"3" placeholder:"N" help:"Models for each recipe and setting. Default: ${default}."`
	Batch   []int          `default:"0" placeholder:"N" help:"Batch sizes to try."`
	Rate    []float64      `default:"0" placeholder:"RATE" help:"Peak learning rates to try."`
	Window  []int          `default:"0" placeholder:"N" help:"Window lengths to try."`
	Out     string         `default:"comparison" placeholder:"DIR" help:"Folder for report.html and the finished trials. Default: ${default}."`
	Caption string         `help:"What the data is, for the report."`
	JSON    bool           `name:"json" help:"Print each trial as JSON."`
}

func (c *compareCommand) Run(ctx context.Context) error {
	if c.Seeds < 1 {
		return errors.New("--seeds must be 1 or more")
	}
	options, err := c.Lesson.options()
	if err != nil {
		return err
	}
	test, err := c.Lesson.Data.Labels.labelled(c.Test...)
	if err != nil {
		return err
	}
	study := train.Study{Grid: c.grid(), Seeds: c.Seeds, Dir: c.Out, Progress: options.Progress}
	contest := train.Contest{Options: options, Encoders: c.Encoder, Recipes: c.Recipe, Test: test.Examples}
	trials, summary, err := train.CompareIntents(ctx, study, contest)
	if err != nil {
		return err
	}

	page := report.Comparison("Recipes compared", []string{c.Caption, summary}, eval.Standings(trials), []report.View{
		{Key: train.Alone, Title: "The encoder alone, as it was trained"},
		{Key: train.Served, Title: "As served: with the screen, calibrated and gated"},
	}, []string{eval.Precision, eval.Recall, eval.F1, eval.BalancedAccuracy})
	file, err := os.Create(filepath.Join(c.Out, "report.html"))
	if err != nil {
		return err
	}
	if err := errors.Join(page.WriteHTML(file), file.Close()); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "\nWrote %s.\n\n", file.Name())
	if !c.JSON {
		return page.WriteText(os.Stdout)
	}
	for _, trial := range trials {
		err = errors.Join(err, printJSON(os.Stdout, trial))
	}
	return err
}

func (c *compareCommand) grid() (grid []train.Setting) {
	for _, batch := range c.Batch {
		for _, rate := range c.Rate {
			for _, window := range c.Window {
				if setting := (train.Setting{Batch: batch, Rate: rate, Window: window}); !slices.Contains(grid, setting) {
					grid = append(grid, setting)
				}
			}
		}
	}
	return grid
}
