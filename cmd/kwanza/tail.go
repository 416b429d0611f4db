package main

import (
	"context"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

type tailCommand struct {
	Queue   string         `placeholder:"NAME" help:"Only this queue."`
	Urgency triage.Urgency `placeholder:"NAME" help:"Only this urgency."`
	Last    uint64         `short:"n" default:"10" help:"Start this many results back, counted over all queues."`
	All     bool           `help:"Start from the oldest result."`
	Follow  bool           `default:"true" negatable:"" help:"Wait for more results."`
	JSON    bool           `name:"json" help:"Print each result as it is stored."`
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
	for data, err := range b.Results(ctx, broker.ResultFilter(c.Queue, c.Urgency, ""), c.Last, c.Follow) {
		if err == nil {
			err = printStored(data, c.JSON)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
