package main

import (
	"context"
	"log/slog"

	"kwanza/consumer/broker"
	"kwanza/server"
)

type serveCommand struct {
	Engine     engineFlags `embed:""`
	Data       string      `default:"kwanza-data" env:"KWANZA_DATA" placeholder:"DIR" help:"Where the embedded server keeps its streams. Default: ${default}."`
	Listen     string      `default:"127.0.0.1:8080" env:"KWANZA_LISTEN" placeholder:"ADDR" help:"Address of /metrics, /healthz and /readyz. Default: ${default}."`
	HTTPToken  string      `name:"http-token" env:"KWANZA_HTTP_TOKEN" placeholder:"TOKEN" help:"Bearer token for those, required beyond loopback."`
	NATSListen string      `name:"nats-listen" default:"127.0.0.1:4222" env:"KWANZA_NATS_LISTEN" placeholder:"ADDR" help:"Address of the embedded server. Default: ${default}."`
	NATS       string      `name:"nats" env:"KWANZA_NATS" placeholder:"URL" help:"Use this server or cluster, and embed none."`
	Replicas   int         `placeholder:"N" help:"Copies of each stream. Default: 3 on a cluster, otherwise 1."`
	Access     accessFlags `embed:""`
}

func (c *serveCommand) Run(ctx context.Context, log *slog.Logger) error {
	engine, err := c.Engine.load(ctx, log)
	if err != nil {
		return err
	}
	defer engine.Close()
	s, err := server.Open(ctx, engine, server.Options{
		NATS: c.NATS, Data: c.Data, NATSListen: c.NATSListen, Access: broker.Access(c.Access),
		Replicas: c.Replicas, Listen: c.Listen, HTTPToken: c.HTTPToken, Log: log,
	})
	if err != nil {
		return err
	}
	defer s.Close()
	if policy := engine.Config.Policy(); len(policy.Danger)+len(policy.Rules) == 0 {
		log.Warn("the policy makes no intent or phrase urgent", "policy", engine.Config.Path)
	}
	defer s.Start(ctx)()
	log.Info("serving", "nats", s.Streams.URL(), "http", s.HTTP, "model", engine.Model.Card().ID, "policy", engine.Config.Policy().ID)
	err = s.Streams.Watch(ctx)
	log.Info("finishing the messages in hand")
	return err
}
