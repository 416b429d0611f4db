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
	c.Engine.Float = c.Float
	engine, err := c.Engine.load(ctx, log)
	if err != nil {
		return err
	}
	defer engine.Close()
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
	if r.ReadAhead != nil {
		fmt.Fprintf(table, "emergencies read ahead\t%.1f%%\n", 100**r.ReadAhead)
	}
	if g := r.Gate; g != nil {
		fmt.Fprintf(table, "\nThe gate settled %.1f%% of the messages. Without it, accuracy is %.1f%%.\n", 100*g.Settled, 100*g.UngatedAccuracy)
		fmt.Fprintf(table, "It hid %d of %d danger flags, and %d of %d unfamiliar texts.\n", g.FlagsLost, g.Flagged, g.UnfamiliarLost, g.Unfamiliar)
	}
	if len(r.UnknownLabels) > 0 {
		fmt.Fprintf(table, "\nThe model lacks these labels, so their messages count as wrong: %s\n", printable(strings.Join(r.UnknownLabels, ", ")))
	}
	return table.Flush()
}
