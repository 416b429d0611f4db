package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"
	"time"

	"kwanza/consumer/broker"
	"kwanza/models/dataset"
	"kwanza/triage"
)

const defaultSender = dataset.Nobody

type sendCommand struct {
	Text    []string      `arg:"" optional:"" help:"The message or note."`
	File    string        `placeholder:"FILE" help:"Messages as JSON Lines, CSV, TSV or xlsx, or one a line in a .txt file. - is standard input."`
	From    string        `placeholder:"SENDER" help:"Sender, where a message names none. Default: cli."`
	Notes   bool          `aliases:"note" help:"Send notes. --file is then ${note_file}"`
	Patient string        `placeholder:"ID" help:"Patient, where a note names none. It implies --notes."`
	Config  string        `placeholder:"FILE" env:"KWANZA_CONFIG" help:"Policy file, for the FHIR server that holds attachments."`
	RunID   string        `name:"run" placeholder:"NAME" help:"Ask for fresh results, for messages that were sent before."`
	Wait    time.Duration `default:"5s" help:"How long to wait for the result of TEXT."`
	JSON    bool          `name:"json" help:"Print that result as JSON."`
	Table   tableFlags    `embed:""`
	Client  clientFlags   `embed:""`
}

func (c *sendCommand) Run(ctx context.Context) error {
	if (len(c.Text) == 0) == (c.File == "") {
		return errors.New("give either a text or --file")
	}
	b, err := c.Client.connect()
	if err != nil {
		return err
	}
	defer b.Close()
	if c.Notes || c.Patient != "" {
		return c.sendNotes(ctx, b)
	}
	if c.File != "" {
		return c.sendFile(ctx, b)
	}

	message := c.complete(triage.Message{ID: triage.Scalar(rand.Text()), Text: strings.ToValidUTF8(strings.Join(c.Text, " "), "\uFFFD")})
	if err := b.SendOne(ctx, message); err != nil {
		return err
	}
	return awaitResult(ctx, c.Wait, message.Key(""), "kwanza tail",
		func(ctx context.Context) iter.Seq2[[]byte, error] {
			return b.Results(ctx, broker.Messages.Filter("", 0, message.Key("")), broker.FromStart, true)
		},
		func(data []byte) error { return printStored(data, c.JSON) })
}

// awaitResult shows the first of some results or, if none comes in time, names the command that will.
func awaitResult[Result any](ctx context.Context, wait time.Duration, key, command string, results func(context.Context) iter.Seq2[Result, error], show func(Result) error) error {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for result, err := range results(ctx) {
		if err == nil {
			return show(result)
		} else if ctx.Err() == nil {
			return fmt.Errorf("it was accepted as %s, but its result cannot be read: %w", key, err)
		}
	}
	fmt.Fprintf(os.Stderr, "Accepted as %s. It has no result yet; `%s` will show it.\n", key, command)
	return nil
}

// sendFile goes on past a bad row, since to send the file again would double the rows without an id.
func (c *sendCommand) sendFile(ctx context.Context, b *broker.Broker) error {
	var rejected []dataset.Rejection
	sent, err := b.Send(ctx, func(yield func(triage.Message, error) bool) {
		for row, err := range dataset.Messages(c.File, c.Table.columns()) {
			if rejection, is := errors.AsType[*dataset.Rejection](err); is {
				rejected = append(rejected, *rejection)
			} else if !yield(c.complete(row.Message), err) {
				return
			}
		}
	})
	printRejections(rejected)
	fmt.Fprintf(os.Stderr, "%d messages accepted.\n", sent)
	switch {
	case err != nil || len(rejected) == 0:
		return err
	case sent == 0:
		return errors.New("no row is a message; for clinical notes, FHIR or HL7, add --notes")
	}
	return fmt.Errorf("%d rows were not sent; mend them, and send only those", len(rejected))
}

func (c *sendCommand) complete(message triage.Message) triage.Message {
	message.From, message.Run = cmp.Or(message.From, triage.Scalar(c.From), defaultSender), cmp.Or(triage.Scalar(c.RunID), message.Run)
	return message
}
