package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"kwanza/config"
	"kwanza/consumer/broker"
	"kwanza/gateway/fhir"
	"kwanza/models"
	"kwanza/server"
)

// engineFlags pick a model and a policy.
type engineFlags struct {
	Model  string `placeholder:"DIR" help:"Model folder. Default: the policy's, or else the starter."`
	Config string `placeholder:"FILE" env:"KWANZA_CONFIG" help:"Policy file. Default: kwanza.yaml, if it is here and for this model."`
	Device string `enum:",cpu,cuda" default:"" placeholder:"NAME" help:"Where the encoder runs: cpu or cuda. Default: the policy's, or else cpu."`
	NoGate bool   `help:"Have the encoder read every message."`
	// Float is a flag of eval alone.
	Float bool `kong:"-"`
}

func (f engineFlags) choices() server.Choices {
	if f.Config == "" {
		f.Config = config.Find(f.Model)
	}
	return server.Choices(f)
}

// policyInForce is the file that `kwanza serve` would read here, if any.
func policyInForce() string { return engineFlags{Config: os.Getenv("KWANZA_CONFIG")}.choices().Config }

func (f engineFlags) load(ctx context.Context, log *slog.Logger) (*server.Engine, error) {
	engine, err := server.Load(ctx, f.choices(), log)
	if err == nil {
		printNotice(engine.Model.Notice)
	}
	return engine, err
}

func (f engineFlags) loadNotes(ctx context.Context, log *slog.Logger) (*server.NoteEngine, error) {
	engine, err := server.LoadNotes(ctx, f.choices(), log)
	if err == nil {
		printNotice(engine.Model.Notice)
	}
	return engine, err
}

func (f engineFlags) namesNoteModel() bool {
	return f.Model != "" && models.KindOf(os.DirFS(f.Model)) == models.Notes
}

func printNotice(notice string) {
	if notice != "" {
		fmt.Fprintln(os.Stderr, dim(notice))
	}
}

// accessFlags get into a NATS server.
type accessFlags struct {
	Token       string `name:"nats-token" env:"KWANZA_NATS_TOKEN" placeholder:"TOKEN" help:"NATS token. Prefer the variable, which other users cannot see."`
	Credentials string `name:"nats-creds" env:"KWANZA_NATS_CREDS" placeholder:"FILE" help:"NATS credentials file."`
	CA          string `name:"nats-ca" env:"KWANZA_NATS_CA" placeholder:"FILE" help:"Authority that signed the NATS server's certificate."`
	Certificate string `name:"nats-cert" env:"KWANZA_NATS_CERT" placeholder:"FILE" help:"TLS certificate to show."`
	Key         string `name:"nats-key" env:"KWANZA_NATS_KEY" placeholder:"FILE" help:"That certificate's key."`
}

// clientFlags reach a running server.
type clientFlags struct {
	NATS   string      `name:"nats" env:"KWANZA_NATS" default:"nats://127.0.0.1:4222" placeholder:"URL" help:"NATS server. Default: ${default}."`
	Access accessFlags `embed:""`
}

func (f clientFlags) connect() (*broker.Broker, error) {
	return broker.Connect(f.NATS, broker.Access(f.Access))
}

// fhirServer returns the one that a policy file names, or nil.
func fhirServer(path string) (*fhir.Client, error) {
	cfg, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	return server.FHIRClient(cfg)
}

// readConfig is for commands that load no model.
func readConfig(path string) (*config.Config, error) {
	cfg, err := engineFlags{Config: path}.choices().ReadConfig()
	if err != nil {
		return nil, err
	}
	return cfg, cfg.Check(nil)
}
