package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"kwanza/config"
	"kwanza/consumer/broker"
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

func (f engineFlags) load(ctx context.Context, log *slog.Logger) (*server.Engine, error) {
	if f.Config == "" {
		f.Config = config.Find(f.Model)
	}
	engine, err := server.Load(ctx, server.Choices(f), log)
	if err == nil && engine.Model.Notice != "" {
		fmt.Fprintln(os.Stderr, dim(engine.Model.Notice))
	}
	return engine, err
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
