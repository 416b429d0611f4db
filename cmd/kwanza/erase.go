package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"kwanza/server/erase"
)

type eraseCommand struct {
	Sender   string     `arg:"" optional:"" help:"A phone number in any spelling, or any other sender. - reads it from standard input, out of the shell's history."`
	Patient  string     `placeholder:"SYSTEM|VALUE" help:"A patient, as their notes name them. - reads the next line of standard input."`
	DryRun   bool       `help:"Say what would be erased, and change nothing."`
	Yes      bool       `help:"Do not ask."`
	Resume   bool       `help:"Name nobody, and finish the erasures that were interrupted or that a restore has undone."`
	Place    placeFlags `embed:""`
	Erasures string     `env:"KWANZA_ERASURES" placeholder:"FILE" help:"The list of erasures, as the server has it. Default: erasures.jsonl in --data."`
	Config   string     `placeholder:"FILE" env:"KWANZA_CONFIG" help:"Policy file, for sms.region. Default: kwanza.yaml, if it is here."`
}

var looksDialled = regexp.MustCompile(`(\d\D*){7}`)

var errRemnants = errors.New("streams or tables still return some of it")

func (c *eraseCommand) Run(ctx context.Context, log *slog.Logger) error {
	switch named := c.Sender != "" || c.Patient != ""; {
	case c.Resume && (named || c.DryRun):
		return errors.New("--resume takes no person, and has no --dry-run")
	case !c.Resume && !named:
		return errors.New("name a sender, or a patient with --patient; - reads either from standard input")
	}
	input := bufio.NewReader(os.Stdin)
	person, err := c.person(ctx, input)
	if err != nil {
		return err
	}
	eraser, err := erase.Open(ctx, erase.Options{Place: c.Place.place(log), Erasures: c.Erasures})
	if err != nil {
		return err
	}
	defer eraser.Close()
	if c.Resume {
		finished, err := eraser.Resume(ctx)
		if err == nil {
			fmt.Println("Erasures finished:", finished)
		}
		return err
	}

	if person.Region == "" && looksDialled.MatchString(person.Sender) {
		fmt.Fprintln(os.Stderr, "There is no sms.region here, so a number without its country code is found only as it is spelled. Give the server's --config, or erase each spelling.")
	}
	search, err := eraser.Find(ctx, person)
	if err != nil {
		return err
	}
	if printHoldings(search.Holdings); c.DryRun {
		return nil
	}
	if !c.Yes {
		if answer, err := ask(ctx, input, "This cannot be undone. Type yes to erase: "); err != nil || !strings.EqualFold(answer, "yes") {
			return cmp.Or(err, errors.New("nothing is erased; answer yes, or give --yes"))
		}
	}
	outcome, err := search.Erase(ctx)
	if outcome.Searched != nil {
		printOutcome(outcome, err == nil)
	}
	if err == nil && len(outcome.Returned) > 0 {
		return errRemnants
	}
	return err
}

func (c *eraseCommand) person(ctx context.Context, input *bufio.Reader) (person erase.Person, err error) {
	if person.Region, err = regionOf(c.Config); err != nil {
		return person, err
	}
	read := func(given, what string) (string, error) {
		if given != "-" {
			return given, nil
		}
		line, err := ask(ctx, input, "The "+what+": ")
		if err == nil && line == "" {
			err = fmt.Errorf("standard input has no line for the %s", what)
		}
		return line, err
	}
	if person.Sender, err = read(c.Sender, "sender"); err == nil {
		person.Patient, err = read(c.Patient, "patient")
	}
	return person, err
}

// ask returns the next line of input, and "" at its end.
func ask(ctx context.Context, input *bufio.Reader, prompt string) (string, error) {
	if isTerminal(os.Stdin) {
		fmt.Fprint(os.Stderr, prompt)
	}
	answer := make(chan string, 1)
	go func() { // if ctx ends first, so does the process
		line, _ := input.ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func printHoldings(h erase.Holdings) {
	if len(h.Events)+h.Entries+len(h.Results) == 0 {
		fmt.Println("Nothing of theirs is stored. An erasure would still be applied to a restored backup.")
		return
	}
	fmt.Println("Stored of this person:")
	row := func(count int, what string) {
		if count > 0 {
			fmt.Printf("%7d  %s\n", count, what)
		}
	}
	for _, stream := range slices.Sorted(maps.Keys(h.Events)) {
		row(h.Events[stream], "in stream "+stream)
	}
	row(h.Entries, "in tickets")
	row(len(h.Results), "in the index of findings")
	var written []string
	for _, result := range h.Results {
		if result.InEHR {
			written = append(written, printable(result.Key))
		}
	}
	if len(written) > 0 {
		fmt.Printf("The findings of these results went to the EHR, and stay there:\n  %s\n", strings.Join(written, "\n  "))
	}
}

func printOutcome(o erase.Outcome, searchedAll bool) {
	fmt.Printf("Erased, as %s. Keep %s out of backups, and in place through a restore.\n", o.ID, o.Journal)
	if remnants := slices.Concat(o.Returned, o.InFiles); len(remnants) == 0 && searchedAll {
		fmt.Printf("No remnant in %s.\n", strings.Join(o.Searched, ", "))
	} else if len(remnants) > 0 {
		fmt.Println(bold("Remnants:"))
		for _, r := range remnants {
			fmt.Printf("  %s holds %s", printable(r.Place), r.Holds)
			if r.Count > 0 {
				fmt.Printf(" (%d) %s", r.Count, printable(strings.Join(r.Keys, " ")))
			}
			fmt.Printf("\n    %s\n", dim(r.Remedy))
		}
	}
}
