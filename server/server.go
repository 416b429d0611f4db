package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"kwanza/consumer"
	"kwanza/consumer/broker"
)

// ErrNoPolicy refuses to serve a model whose intents have been given no urgency.
var ErrNoPolicy = errors.New("this model has no policy, so nothing would be urgent; name one with --config, or write one with `kwanza init --model DIR`")

// Options say where a server keeps its data and can be reached.
type Options struct {
	// NATS is an outside server's URL. Without it, one is embedded, on Data and at NATSListen.
	NATS, Data, NATSListen string
	Access                 broker.Access
	// Replicas is the number of copies of each stream, or zero for the default.
	Replicas int
	// Listen is the address of metrics and health, or empty for none. Beyond loopback it needs HTTPToken.
	Listen, HTTPToken string
	Log               *slog.Logger
}

// Server is a stream processor.
type Server struct {
	Streams *broker.Streams
	// HTTP is the address that Options.Listen came to.
	HTTP     string
	consumer *consumer.Consumer
	log      *slog.Logger
	closers  []func()
}

// Open readies a server. From then on it accepts messages, which wait until Start.
func Open(ctx context.Context, engine *Engine, options Options) (_ *Server, err error) {
	if !engine.HasPolicy {
		return nil, ErrNoPolicy
	}
	s := &Server{log: options.Log}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()

	var b *broker.Broker
	if options.NATS != "" {
		b, err = broker.Connect(options.NATS, options.Access)
	} else {
		b, err = broker.Embed(options.Data, options.NATSListen, options.Access, options.Log)
	}
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, b.Close)
	if s.Streams, err = b.Prepare(ctx, engine.Config.Retention, options.Replicas); err != nil {
		return nil, err
	}

	exporters, err := startTelemetry(ctx, options.Log)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, exporters.flush)
	telemetry, err := consumer.NewTelemetry(exporters.traces, exporters.metrics, s.Streams)
	if err != nil {
		return nil, err
	}
	s.consumer = consumer.New(s.Streams, consumer.Messages{Pipeline: engine.Pipeline}, telemetry, options.Log)
	if options.Listen != "" {
		if err := s.listen(options.Listen, options.HTTPToken, exporters.prometheus); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Start processes messages until ctx ends or drain is called. drain returns once those in hand are finished.
func (s *Server) Start(ctx context.Context) (drain func()) {
	ctx, stop := context.WithCancel(ctx)
	var group sync.WaitGroup
	group.Go(func() { s.Streams.RunJanitor(ctx, s.log) })
	group.Go(func() { s.consumer.Run(ctx) })
	return func() { stop(); group.Wait() }
}

// Close releases what Open took. A started server must be drained first.
func (s *Server) Close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
