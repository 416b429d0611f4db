package main

import (
	"context"
	"iter"
	"os"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

type tailCommand struct {
	Notes   bool           `help:"Follow notes, and not messages."`
	Queue   string         `placeholder:"NAME" help:"Only this queue."`
	Urgency triage.Urgency `placeholder:"NAME" help:"Only this urgency."`
	Last    uint64         `short:"n" default:"10" help:"Start this many results back, counted over all queues."`
	All     bool           `help:"Start from the oldest result."`
	Follow  bool           `default:"true" negatable:"" help:"Wait for more results."`
	JSON    bool           `name:"json" help:"Print each result as JSON."`
	Client  clientFlags    `embed:""`
}

func (c *tailCommand) Run(ctx context.Context) error {
	b, err := c.Client.connect()
	if err != nil {
		return err
	}
	defer b.Close()
	if c.All {
		c.Last = broker.FromStart
	}
	if c.Notes {
		return printNotes(b.Enriched(ctx, broker.Notes.Filter(c.Queue, c.Urgency, ""), c.Last, c.Follow), noteFormat{JSON: c.JSON})
	}
	for data, err := range b.Results(ctx, broker.Messages.Filter(c.Queue, c.Urgency, ""), c.Last, c.Follow) {
		if err == nil {
			err = printStored(data, c.JSON)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func printNotes(results iter.Seq2[*triage.Enriched, error], format noteFormat) error {
	for result, err := range results {
		if err == nil {
			err = format.print(os.Stdout, result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
