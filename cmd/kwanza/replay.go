package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kwanza/consumer/broker"
	"kwanza/eval/replay"
	"kwanza/eval/report"
	"kwanza/server"
)

type replayCommand struct {
	History    historyFlags   `embed:"" group:"History"`
	Candidates candidateFlags `embed:"" group:"Candidates, each of which can be repeated"`

	Truth   string               `group:"Report" placeholder:"FILE" help:"Policy that says how urgent each label truly is. Default: the most urgent of $KWANZA_CONFIG or kwanza.yaml, and all candidates."`
	By      []string             `group:"Report" placeholder:"FIELD" help:"Slice by this field of meta, or column of the file."`
	Reports []string             `group:"Report" name:"report" sep:"none" placeholder:"FILE" help:"Also write the report to a .html or .json file. - prints it as JSON. Can be repeated."`
	JSON    bool                 `group:"Report" name:"json" help:"Print each result as JSON, in place of the report."`
	Require []replay.Requirement `group:"Report" placeholder:"BOUND" help:"Exit with status 3 unless every candidate meets this, such as 'danger_recall>=0.95'. Can be repeated."`

	Staffing staffingFlags `embed:"" group:"Waiting times"`

	To    string  `group:"Republishing" placeholder:"SUBJECT" help:"Judge nothing, and publish the events again here. On kwanza.in.sms or kwanza.in.note they get fresh, live results."`
	Speed float64 `group:"Republishing" placeholder:"N" help:"Keep their pace, N times as fast. Default: as fast as they are taken."`
	RunID string  `group:"Republishing" name:"run" placeholder:"NAME" help:"The run that they get. Default: replay, and the time."`
}

func (c *replayCommand) Run(ctx context.Context, log *slog.Logger) error {
	if err := c.check(); err != nil {
		return err
	}
	c.History.Notes = c.History.Notes || c.To == broker.NoteSubject || c.Candidates.namesNoteModel()
	history, done, err := c.History.open(c.To != "" || len(c.Candidates.Versions) > 0)
	if err != nil {
		return err
	}
	if c.To != "" {
		run := cmp.Or(c.RunID, "replay-"+time.Now().UTC().Format("20060102T150405.000"))
		sent, err := history.Republish(ctx, server.Rerun{Subject: c.To, Run: run, Speed: c.Speed, Notes: c.History.Notes})
		done()
		printNotices(append(history.Notices(), fmt.Sprintf("%d events published to %s, as run %s.", sent, c.To, run)))
		return err
	}

	found, err := c.judge(ctx, history, log)
	if done(); err != nil {
		printNotices(history.Notices())
		return err
	}
	defer found.Close()
	found.Rejected = history.Rejected
	found.Source, found.Notices = cmp.Or(c.History.File, "the stream"), slices.Concat(history.Notices(), found.Notices)
	return cmp.Or(c.write(found), found.Check(c.Require))
}

// check refuses at once what would otherwise fail, or be ignored, after a long run.
func (c *replayCommand) check() error {
	f := c.Candidates
	switch {
	case c.To == "" && (c.Speed != 0 || c.RunID != ""):
		return errors.New("--speed and --run are for --to")
	case !(c.Speed >= 0):
		return errors.New("--speed must be above 0")
	case c.To != "" && (len(slices.Concat(f.Models, f.Configs, f.Versions, f.Predictions, c.Reports, c.By, c.Staffing.Agents))+len(c.Require) > 0 || c.JSON):
		return errors.New("--to only publishes, so it takes no candidate and makes no report; `kwanza model use` picks the model that reads the events")
	case c.JSON && slices.Contains(c.Reports, "-"):
		return errors.New("--json and --report - would both print; give the report a file")
	}
	for _, path := range c.Reports {
		if ending := strings.ToLower(filepath.Ext(path)); path != "-" && ending != ".html" && ending != ".json" {
			return fmt.Errorf("--report %s: name a file that ends in .html or .json", path)
		} else if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("--report: %w", err)
		}
		for _, input := range append([]string{c.History.File, c.History.Labels}, f.Predictions...) {
			read, _ := os.Stat(input)
			if written, _ := os.Stat(path); os.SameFile(read, written) {
				return fmt.Errorf("--report %s would replace what is being replayed", path)
			}
		}
	}
	return nil
}

func (c *replayCommand) judge(ctx context.Context, history *server.History, log *slog.Logger) (found *replay.Report, err error) {
	options := replay.Options{By: c.By, Zone: history.Clock.Zone}
	if options.Plan, err = c.Staffing.plan(options.Zone); err != nil {
		return nil, err
	}
	if c.JSON {
		out := bufio.NewWriter(os.Stdout)
		defer func() { err = cmp.Or(err, out.Flush()) }()
		options.Each = func(result any) error { return printJSON(out, result) }
	}
	if c.History.Notes {
		loaded, err := loadEngines(ctx, c.Candidates, history.Broker, log, engineFlags.loadNotes, server.LoadNoteVersion)
		defer loaded.close()
		if err != nil {
			return nil, err
		}
		all, err := candidates(loaded, (*server.NoteEngine).Candidate, c.Candidates.Predictions, loaded.all[0].Predictions)
		if err != nil {
			return nil, err
		}
		return replay.Notes(ctx, history.Notes(ctx), all, options)
	}
	loaded, err := loadEngines(ctx, c.Candidates, history.Broker, log, engineFlags.load, server.LoadVersion)
	defer loaded.close()
	if err != nil {
		return nil, err
	}
	all, err := candidates(loaded, (*server.Engine).Candidate, c.Candidates.Predictions, server.Predictions)
	if err != nil {
		return nil, err
	}
	if c.Truth != "" {
		options.Truth, err = server.ReadPolicy(c.Truth)
	} else {
		options.Truth, err = server.TruthOf(policyInForce(), loaded.all)
	}
	if err != nil {
		return nil, err
	}
	return replay.Messages(ctx, history.Messages(ctx), all, options)
}

func (c *replayCommand) write(found *replay.Report) error {
	page, err := report.Replay(found)
	if err != nil {
		return err
	}
	for _, path := range c.Reports {
		write := func(w io.Writer) error { return printJSON(w, found) }
		if strings.EqualFold(filepath.Ext(path), ".html") {
			write = page.WriteHTML
		}
		err = errors.Join(err, writePrivate(path, write))
	}
	// The files come first, since a pipe that closes ends the process.
	if c.JSON {
		printNotices(found.Notices)
	} else if !slices.Contains(c.Reports, "-") {
		err = errors.Join(err, page.WriteText(os.Stdout))
	}
	return err
}

// writePrivate writes a file that holds patients' words, or to standard output for "-".
func writePrivate(path string, write func(io.Writer) error) (err error) {
	file := os.Stdout
	if path != "-" {
		if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
	}
	out := bufio.NewWriter(file)
	return cmp.Or(write(out), out.Flush())
}
