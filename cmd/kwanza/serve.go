package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"kwanza/consumer/broker"
	"kwanza/server"
)

type serveCommand struct {
	Engine     engineFlags   `embed:""`
	Roles      []server.Role `default:"gateway,triage,enrich,desk,janitor" enum:"gateway,triage,enrich,desk,janitor" env:"KWANZA_ROLES" placeholder:"ROLE" help:"What this replica does. Default: all of ${default}."`
	Data       string        `default:"kwanza-data" env:"KWANZA_DATA" placeholder:"DIR" help:"Where the embedded server keeps its streams, the tickets and the findings. Default: ${default}."`
	Listen     string        `default:"127.0.0.1:8080" env:"KWANZA_LISTEN" placeholder:"ADDR" help:"Address of the console, /sms, /api, /fhir, /metrics, /healthz and /readyz. Default: ${default}."`
	HTTPToken  string        `name:"http-token" env:"KWANZA_HTTP_TOKEN" placeholder:"TOKEN" help:"Bearer token for /fhir and /metrics, required beyond loopback."`
	NATSListen string        `name:"nats-listen" default:"127.0.0.1:4222" env:"KWANZA_NATS_LISTEN" placeholder:"ADDR" help:"Address of the embedded server. Default: ${default}."`
	NATS       string        `name:"nats" env:"KWANZA_NATS" placeholder:"URL" help:"Use this server or cluster, and embed none."`
	Replicas   int           `placeholder:"N" help:"Copies of each stream. Default: 3 on a cluster, otherwise 1."`
	Access     accessFlags   `embed:""`
	Database   string        `env:"KWANZA_DATABASE" placeholder:"URL_OR_FILE" help:"Keep tickets and findings at this postgres:// URL or in this SQLite file. Default: in --data, but nowhere with --nats."`
	Erasures   string        `env:"KWANZA_ERASURES" placeholder:"FILE" help:"The list of erasures, which a restore must leave in place. Default: erasures.jsonl in --data."`
	MLLP       mllpFlags     `embed:""`
}

type mllpFlags struct {
	Listen      string `name:"mllp-listen" env:"KWANZA_MLLP_LISTEN" placeholder:"ADDR" help:"Take HL7 v2 here, such as 127.0.0.1:2575."`
	Certificate string `name:"mllp-cert" env:"KWANZA_MLLP_CERT" placeholder:"FILE" help:"TLS certificate for that, required beyond loopback."`
	Key         string `name:"mllp-key" env:"KWANZA_MLLP_KEY" placeholder:"FILE" help:"That certificate's key."`
	CA          string `name:"mllp-ca" env:"KWANZA_MLLP_CA" placeholder:"FILE" help:"Authority that signed the senders' certificates."`
}

func (c *serveCommand) Run(ctx context.Context, log *slog.Logger) error {
	s, err := server.OpenReplica(ctx, c.Engine.choices(), server.Options{
		Roles: c.Roles, NATS: c.NATS, Data: c.Data, NATSListen: c.NATSListen, Access: broker.Access(c.Access),
		Replicas: c.Replicas, Listen: c.Listen, HTTPToken: c.HTTPToken, Log: log,
		Database: c.Database, Erasures: c.Erasures, Notes: server.NoteOptions{MLLP: server.MLLPOptions(c.MLLP)},
	})
	if err != nil {
		return err
	}
	defer s.Close()
	policy, serving := s.Engine.Config.Policy(), []any{"nats", s.Streams.URL(), "http", s.HTTP}
	if model := s.Engine.Model; model != nil {
		printNotice(model.Notice)
		serving = append(serving, "model", model.Card().ID)
	}
	if len(policy.Danger)+len(policy.Rules) == 0 {
		log.Warn("the policy makes no intent or phrase urgent", "policy", s.Engine.Config.Path)
	}
	link, err := s.FirstLink(ctx)
	if err != nil {
		return err
	}
	defer s.Start(ctx)()
	if notes := s.Notes; notes != nil && notes.Model != nil {
		printNotice(notes.Model.Notice)
		log.Info("reading notes", "model", notes.Model.ID(), "policy", notes.Policy.ID)
	}
	if s.MLLP != "" {
		log.Info("taking HL7", "mllp", s.MLLP)
	}
	log.Info("serving", append(serving, "policy", policy.ID, "roles", c.Roles)...)
	if link != "" {
		fmt.Fprintf(os.Stderr, "\nThe desk has no account yet. Make the first one here:\n\n    %s\n\n", link)
	}
	err = s.Streams.Watch(ctx)
	log.Info("finishing the events in hand")
	return err
}
