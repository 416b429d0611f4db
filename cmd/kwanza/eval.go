package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"text/tabwriter"

	"kwanza/models/dataset"
	"kwanza/server"
)

type evalCommand struct {
	Data   string      `required:"" placeholder:"PATH" help:"JSON Lines of text and label, or a folder of .jsonl files."`
	Float  bool        `help:"Score the float weights, to see what int8 costs."`
	JSON   bool        `name:"json" help:"Print the scores as JSON."`
	Engine engineFlags `embed:""`
}

func (c *evalCommand) Run(ctx context.Context, log *slog.Logger) error {
	examples, err := dataset.Labelled(c.Data)
	if err != nil {
		return err
	}
	engine, err := c.Engine.load(ctx, log)
	if err != nil {
		return err
	}
	defer engine.Close()
	if c.Float {
		if err := engine.UseFloat(); err != nil {
			return err
		}
	}
	report, err := engine.Evaluate(ctx, examples)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(os.Stdout, report)
	}
	return printEvaluation(report)
}

func printEvaluation(r server.Evaluation) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "intent\tmessages\tprecision\trecall\tF1")
	for _, class := range r.Classes {
		fmt.Fprintf(table, "%s\t%d\t%.3f\t%.3f\t%.3f\n", printable(class.Label), class.Messages, class.Precision, class.Recall, class.F1)
	}
	fmt.Fprintf(table, "\n%s on %d messages\n", r.Model, r.Messages)
	fmt.Fprintf(table, "accuracy\t%.1f%%\nbalanced accuracy\t%.1f%%\n", 100*r.Accuracy, 100*r.BalancedAccuracy)
	fmt.Fprintf(table, "weighted F1\t%.3f\nmacro F1\t%.3f\nunfamiliar\t%.1f%%\n", r.WeightedF1, r.MacroF1, 100*r.Unfamiliar)
	if r.DangerRecall != nil {
		fmt.Fprintf(table, "danger recall\t%.1f%%\n", 100**r.DangerRecall)
	}
	if r.FalseAlarms != nil {
		fmt.Fprintf(table, "false alarms\t%.1f%%\n", 100**r.FalseAlarms)
	}
	if len(r.UnknownLabels) > 0 {
		fmt.Fprintf(table, "\nThe model lacks these labels, so their messages count as wrong: %s\n", printable(strings.Join(r.UnknownLabels, ", ")))
	}
	return table.Flush()
}
