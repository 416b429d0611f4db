package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"text/tabwriter"

	"kwanza/models/train"
	"kwanza/server"
)

type evalCommand struct {
	Data      dataFlags   `embed:""`
	Splits    int         `placeholder:"N" help:"Also test the policy's miss rate, and 10%, 5% and 2%, over N random calibration splits. The messages must be new to the model: not its dev."`
	Notes     bool        `help:"The data is notes. That goes without saying if --model is a model for them."`
	Relations string      `default:"*" placeholder:"PATTERN" help:"For notes, score only the relations whose type matches, such as 'Has_*'."`
	Float     bool        `help:"Score the float weights, to see what int8 costs."`
	JSON      bool        `name:"json" help:"Print the scores as JSON."`
	Engine    engineFlags `embed:""`
}

func (c *evalCommand) Run(ctx context.Context, log *slog.Logger) error {
	if c.Engine.Float = c.Float; c.Notes || c.Engine.namesNoteModel() {
		return c.scoreNotes(ctx, log)
	}
	set, err := c.Data.read()
	if err != nil {
		return err
	}
	engine, err := c.Engine.load(ctx, log)
	if err != nil {
		return err
	}
	defer engine.Close()
	report, err := engine.Evaluate(ctx, set.Examples)
	if err == nil && c.Splits > 0 {
		report.MissRates, err = engine.TestMissRates(ctx, set.Examples, c.Splits)
	}
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(os.Stdout, report)
	}
	return printEvaluation(report)
}

func (c *evalCommand) scoreNotes(ctx context.Context, log *slog.Logger) error {
	documents, err := readNotes(c.Data.Data, c.Relations)
	if err != nil {
		return err
	}
	engine, err := c.Engine.loadNotes(ctx, log)
	if err != nil {
		return err
	}
	defer engine.Close()
	scores, err := train.ScoreNotes(ctx, engine.Model, documents, func(relation string) bool { return matches(c.Relations, relation) })
	if err != nil {
		return err
	} else if c.JSON {
		return printJSON(os.Stdout, scores)
	}
	fmt.Printf("%s on %d notes\n", engine.Model.ID(), scores.Documents)
	return printNoteScores(scores, true)
}

func printEvaluation(r server.Evaluation) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "intent\tmessages\tprecision\trecall\tF1")
	for _, class := range r.Classes {
		fmt.Fprintf(table, "%s\t%d\t%.3f\t%.3f\t%.3f\n", printable(class.Label), class.Messages, class.Precision, class.Recall, class.F1)
	}
	fmt.Fprintf(table, "\n%s on %d messages\n", r.Model, r.Messages)
	fmt.Fprintf(table, "accuracy\t%.1f%%\nbalanced accuracy\t%.1f%%\n", 100*r.Accuracy, 100*r.BalancedAccuracy)
	fmt.Fprintf(table, "weighted precision\t%.3f\nweighted recall\t%.3f\n", r.WeightedPrecision, r.WeightedRecall)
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
	if len(r.MissRates) > 0 {
		fmt.Fprintln(table, "\nstated miss rate\tmissed\tstandard error\tfalse alarms\tthreshold")
	}
	for _, m := range r.MissRates {
		fmt.Fprintf(table, "%.3g%%\t%.2f%%\t%.2f\t%.1f%%\t%.3f\n", 100*m.Stated, 100*m.Missed, 100*m.Error, 100*m.FalseAlarms, m.Threshold)
	}
	if len(r.UnknownLabels) > 0 {
		fmt.Fprintf(table, "\nThe model lacks these labels, so their messages count as wrong: %s\n", printable(strings.Join(r.UnknownLabels, ", ")))
	}
	return table.Flush()
}
