package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"

	"kwanza/eval/replay"
	"kwanza/models/dataset"
	"kwanza/server"
	"kwanza/triage"
)

type exportCommand struct {
	Out         string       `default:"-" placeholder:"FILE" help:"A new .jsonl, .csv, .tsv or .xlsx file. Default: JSON Lines on standard output."`
	Corrections bool         `help:"Only what a person has corrected or labelled."`
	Sample      uint         `placeholder:"N" help:"Only N at random, to audit. The model's answers are left out, so that they sway nobody."`
	Seed        uint64       `default:"1" help:"Seed of that sample."`
	Meta        []string     `placeholder:"FIELD" help:"Keep these fields of meta."`
	Unmasked    bool         `help:"Keep senders, ids, all of meta, and the phone numbers in texts."`
	History     historyFlags `embed:"" group:"History"`
}

func (c *exportCommand) Run(ctx context.Context) error {
	if c.Corrections && c.Sample > 0 {
		return errors.New("a sample of corrections would be no fair audit; give --corrections or --sample")
	}
	history, done, err := c.History.open(false)
	if err != nil {
		return err
	}
	options, written := dataset.ExportOptions{Unmasked: c.Unmasked, Meta: c.Meta, Blind: c.Sample > 0}, 0
	if policy, err := server.ReadPolicy(policyInForce()); err == nil { // a workbook only offers them
		options.Labels = slices.Sorted(maps.Keys(policy.Urgencies))
	}
	if c.History.Notes {
		written, err = dataset.ExportNotes(c.Out, options, chosen(ctx, c, history.Notes(ctx), func(past dataset.PastNote) bool { return past.Truth != nil }))
	} else {
		history.Corrected = c.Corrections && history.Labels == ""
		written, err = dataset.Export(c.Out, options, chosen(ctx, c, history.Messages(ctx), func(past triage.Past) bool { return past.Truth != triage.Truth{} }))
	}
	done()
	if printNotices(history.Notices()); err == nil {
		fmt.Fprintf(os.Stderr, "%d written.\n", written)
	}
	return err
}

func chosen[Past any](ctx context.Context, c *exportCommand, history iter.Seq2[Past, error], labelled func(Past) bool) iter.Seq2[Past, error] {
	wanted := func(yield func(Past, error) bool) {
		for past, err := range history {
			if err = cmp.Or(err, ctx.Err()); (err != nil || !c.Corrections || labelled(past)) && !yield(past, err) {
				return
			}
		}
	}
	if c.Sample > 0 {
		return replay.Sample(wanted, int(c.Sample), c.Seed)
	}
	return wanted
}
