package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"time"

	"kwanza/consumer/broker"
	"kwanza/gateway/fhir"
	"kwanza/server"
)

type deadCommand struct {
	List   deadList    `cmd:"" default:"withargs" help:"List the dead letters and their causes."`
	Show   deadShow    `cmd:"" help:"Print a dead letter's bytes as they were received."`
	Resend deadResend  `cmd:"" help:"Publish dead letters again, as they are or mended."`
	Drop   deadDrop    `cmd:"" help:"Remove dead letters for good."`
	Client clientFlags `embed:""`
}

// letterChoice picks dead letters.
type letterChoice struct {
	Keys []string `arg:"" optional:"" name:"key" help:"Keys, as listed."`
	All  bool     `help:"Every dead letter."`
}

// each calls visit on the chosen letters, and then fails if any key named none.
func (c *deadCommand) each(ctx context.Context, choice letterChoice, visit func(*broker.Broker, broker.DeadLetter) error) error {
	if choice.All == (len(choice.Keys) > 0) {
		return errors.New("give either keys or --all")
	}
	b, err := c.Client.connect()
	if err != nil {
		return err
	}
	defer b.Close()
	var missing error
	for letter, err := range choice.letters(ctx, b) {
		if errors.Is(err, broker.ErrNoLetter) {
			missing = errors.Join(missing, err)
			continue
		} else if err == nil {
			err = visit(b, letter)
		}
		if err != nil {
			return errors.Join(missing, err)
		}
	}
	return missing
}

func (c letterChoice) letters(ctx context.Context, b *broker.Broker) iter.Seq2[broker.DeadLetter, error] {
	if c.All {
		return b.DeadLetters(ctx)
	}
	return func(yield func(broker.DeadLetter, error) bool) {
		for _, key := range c.Keys {
			if !yield(b.DeadLetter(ctx, key)) {
				return
			}
		}
	}
}

type deadList struct {
	JSON bool `name:"json" help:"Print one object a line, with the bytes in base64."`
}

func (c *deadList) Run(ctx context.Context, dead *deadCommand) error {
	count := 0
	err := dead.each(ctx, letterChoice{All: true}, func(_ *broker.Broker, letter broker.DeadLetter) error {
		if count++; c.JSON {
			return printJSON(os.Stdout, letter)
		}
		_, err := fmt.Printf("%s  %-4s  %s  %s\n", letter.Key, letter.Kind, letter.Time.Format(time.RFC3339), printable(letter.Cause))
		return err
	})
	if err == nil {
		fmt.Fprintf(os.Stderr, "Dead letters: %d\n", count)
	}
	return err
}

type deadShow struct {
	Key string `arg:"" help:"A key, as listed."`
}

func (c *deadShow) Run(ctx context.Context, dead *deadCommand) error {
	return dead.each(ctx, letterChoice{Keys: []string{c.Key}}, func(_ *broker.Broker, letter broker.DeadLetter) error {
		if isTerminal(os.Stdout) {
			letter.Data = []byte(printable(string(letter.Data)) + "\n")
		}
		_, err := os.Stdout.Write(letter.Data)
		return err
	})
}

type deadResend struct {
	Choice letterChoice `embed:""`
	File   string       `placeholder:"FILE" help:"Send this mended event in place of one letter's bytes."`
	Config string       `placeholder:"FILE" env:"KWANZA_CONFIG" help:"Policy file, for the FHIR server that holds attachments."`
}

func (c *deadResend) Run(ctx context.Context, dead *deadCommand) error {
	if c.File != "" && len(c.Choice.Keys) != 1 {
		return errors.New("--file mends one letter, so give one key")
	}
	left := 0
	err := dead.each(ctx, c.Choice, func(b *broker.Broker, letter broker.DeadLetter) (err error) {
		if c.File != "" {
			if letter.Data, err = os.ReadFile(c.File); err != nil {
				return err
			}
		}
		letters := server.Letters{Broker: b, FHIR: func() (*fhir.Client, error) { return fhirServer(c.Config) }}
		if err = letters.Resend(ctx, letter); errors.Is(err, broker.ErrStillDead) {
			left++
			fmt.Fprintln(os.Stderr, err)
			return nil
		} else if err == nil {
			fmt.Println("resent", letter.Key)
		}
		return err
	})
	if err == nil && left > 0 {
		return fmt.Errorf("%d not resent; `kwanza dead show KEY` prints a letter, and --file sends it mended", left)
	}
	return err
}

type deadDrop struct {
	Choice letterChoice `embed:""`
}

func (c *deadDrop) Run(ctx context.Context, dead *deadCommand) error {
	return dead.each(ctx, c.Choice, func(b *broker.Broker, letter broker.DeadLetter) (err error) {
		if err = b.Drop(ctx, letter); err == nil {
			fmt.Println("dropped", letter.Key)
		}
		return err
	})
}
