package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"kwanza/config"
	"kwanza/models"
	"kwanza/models/starter"
	"kwanza/server"
	"kwanza/triage"
)

type initCommand struct {
	Model  string `placeholder:"DIR" help:"Model folder. Default: the starter."`
	Config string `default:"kwanza.yaml" aliases:"out" placeholder:"FILE" help:"File to write. Default: ${default}."`
}

func (c *initCommand) Run() error {
	text, err := c.render()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(c.Config, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is already there; remove it, or name another file with --config", c.Config)
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err == nil {
		fmt.Printf("Wrote %s. Say there what is urgent, then run `kwanza check --config %[1]s`.\n", c.Config)
	}
	return err
}

func (c *initCommand) render() ([]byte, error) {
	if c.Model == "" {
		return slices.Concat(starter.Policy, starter.NotePolicy), nil
	}
	path, err := filepath.Abs(c.Model)
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(c.Model) && filepath.Dir(c.Config) == "." {
		path = c.Model
	}
	var text bytes.Buffer
	if folder := os.DirFS(c.Model); models.KindOf(folder) == models.Notes {
		model, readErr := models.ReadNoteManifest(folder)
		err = cmp.Or(readErr, config.WriteNoteTemplate(&text, path, config.Vocabulary{Entities: model.Labels.Entities, Domains: model.Labels.Domains, Sentiments: model.Labels.Sentiments}))
	} else if model, readErr := models.ReadManifest(folder); readErr != nil {
		err = readErr
	} else {
		err = config.WriteTemplate(&text, path, model.Intents)
	}
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", c.Model, err)
	}
	return text.Bytes(), nil
}

type checkCommand struct {
	File   string      `arg:"" optional:"" help:"Policy file, in place of --config."`
	Engine engineFlags `embed:""`
}

func (c *checkCommand) Run(ctx context.Context, log *slog.Logger) error {
	c.Engine.Config = cmp.Or(c.File, c.Engine.Config)
	engine, err := c.Engine.load(ctx, log)
	if err != nil {
		return err
	}
	defer engine.Close()
	if !engine.HasPolicy {
		return server.ErrNoPolicy
	}
	if err := engine.Config.RunExamples(ctx, engine.Pipeline); err != nil {
		return err
	}

	_, connectionsErr := server.Connections(engine.Config)
	if _, err := server.DeskOf(engine.Config); err != nil || connectionsErr != nil {
		return errors.Join(connectionsErr, err)
	}

	if !engine.Config.Notes.Off {
		notes, err := server.LoadNotesBeside(ctx, engine.Config, log)
		if err != nil {
			return err
		}
		printNotice(notes.Model.Notice)
		defer notes.Close()
		if err := notes.MayWriteToEHR(); err != nil {
			return err
		}
		defer fmt.Printf("Notes are read by %s, with %d reviews.\n", notes.Model.ID(), len(notes.Policy.Reviews))
	}

	policy, judge := engine.Config.Policy(), engine.Judge
	fmt.Printf("%s fits model %s: %d intents, %d rules, %d routes; %d examples pass.\n", cmp.Or(engine.Config.Path, "The starter's policy"),
		engine.Model.Card().ID, len(policy.Urgencies), len(policy.Rules), len(engine.Config.Routes), len(engine.Config.Examples))
	if judge.Gate.Open() {
		fmt.Println(describeGate(judge.Gate))
	}
	if len(policy.Danger) == 0 {
		fmt.Println("No intent is a danger, so only rules and unfamiliar text raise a message.")
		return nil
	}
	fmt.Printf("%d danger intents. For a miss rate of %.3g%% the threshold is %.3f, from %d danger messages that chose nothing else.\n",
		len(policy.Danger), 100*policy.MissRate, judge.Threshold, judge.DangerExamples)
	fmt.Printf("%.1f%% of the other messages pass it, as false alarms.\n", 100*judge.FalseAlarms)
	if judge.EmergencyThreshold > judge.Threshold {
		fmt.Printf("A danger under %.3f is only high.\n", judge.EmergencyThreshold)
	}
	if needed := triage.ExamplesNeeded(policy.MissRate); judge.DangerExamples < needed {
		fmt.Printf("That rate cannot be promised: it needs %d such messages, so %d more. Half of dev calibrates, so train again with %d more danger messages in dev.\n",
			needed, needed-judge.DangerExamples, 2*(needed-judge.DangerExamples))
		fmt.Println("Until then the threshold is the best guess from all of dev.")
	}
	return nil
}
