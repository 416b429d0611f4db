package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"

	"kwanza/models/dataset"
	"kwanza/server"
	"kwanza/triage"
)

type triageCommand struct {
	Texts  []string    `arg:"" optional:"" name:"text" help:"Messages, each in its own quotes."`
	File   string      `placeholder:"FILE" help:"Messages as JSON Lines, CSV, TSV or xlsx, or one a line in a .txt file. - is standard input."`
	JSON   bool        `name:"json" help:"Print one result a line, in input order."`
	Table  tableFlags  `embed:""`
	Engine engineFlags `embed:""`
}

func (c *triageCommand) Run(ctx context.Context, log *slog.Logger) error {
	if (len(c.Texts) == 0) == (c.File == "") {
		return errors.New("give either texts or --file")
	}
	engine, err := c.Engine.load(ctx, log)
	if err != nil {
		return err
	}
	defer engine.Close()
	if !engine.HasPolicy {
		fmt.Fprintln(os.Stderr, dim("This model has no policy, so every intent is normal. `kwanza init --model DIR` writes one."))
	}

	rows := dataset.Messages(c.File, c.Table.columns())
	if c.File == "" {
		rows = func(yield func(dataset.Row, error) bool) {
			for i, text := range c.Texts {
				if !yield(dataset.Row{Message: triage.Message{Text: text}, Place: dataset.Place{Line: i + 1}}, nil) {
					return
				}
			}
		}
	}
	var inputs []triage.Input
	for row, err := range rows {
		if err != nil {
			return cmp.Or(c.print(ctx, engine, inputs), err)
		}
		row.From = cmp.Or(row.From, defaultSender)
		if inputs = append(inputs, triage.Input{Key: row.Key(strconv.Itoa(row.Line)), Message: row.Message}); len(inputs) == server.Chunk {
			if err := c.print(ctx, engine, inputs); err != nil {
				return err
			}
			inputs = inputs[:0]
		}
	}
	return c.print(ctx, engine, inputs)
}

func (c *triageCommand) print(ctx context.Context, engine *server.Engine, inputs []triage.Input) error {
	results, err := engine.Triage(ctx, inputs)
	out := bufio.NewWriter(os.Stdout)
	for i := 0; i < len(results) && err == nil; i++ {
		if c.JSON {
			err = printJSON(out, &results[i])
		} else {
			err = printResult(out, &results[i])
		}
	}
	return cmp.Or(err, out.Flush())
}
