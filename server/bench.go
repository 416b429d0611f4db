package server

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

// Speed is what Bench measured. Rates are in messages a second, tokenizing included.
type Speed struct {
	Model    string `json:"model"`
	Cores    int    `json:"cores"`
	Messages int    `json:"messages"`
	// PipelineRate is without NATS. StreamRate is from stored messages to stored results.
	PipelineRate float64 `json:"pipeline_rate"`
	StreamRate   float64 `json:"stream_rate"`
	// The latencies are a lone message's, from publishing it to reading its result.
	MedianMillis float64 `json:"latency_p50_ms"`
	P99Millis    float64 `json:"latency_p99_ms"`
}

const latencySamples = 200

// Bench times the engine on count messages, going round texts, with an embedded server on a throw-away folder.
func (e *Engine) Bench(ctx context.Context, texts []string, count int, log *slog.Logger) (speed Speed, err error) {
	speed = Speed{Model: e.Model.Card().ID, Cores: runtime.GOMAXPROCS(0), Messages: count}
	inputs := make([]triage.Input, count+latencySamples)
	for i := range inputs {
		inputs[i].Message = triage.Message{ID: triage.Scalar(strconv.Itoa(i)), From: "bench", Text: texts[i%len(texts)]}
	}
	backlog, lone := inputs[:count], inputs[count:]

	if _, err := e.Triage(ctx, lone); err != nil { // warms up
		return speed, err
	}
	start := time.Now()
	for chunk := range slices.Chunk(backlog, Chunk) {
		if _, err := e.Triage(ctx, chunk); err != nil {
			return speed, err
		}
	}
	speed.PipelineRate = float64(count) / time.Since(start).Seconds()

	dir, err := os.MkdirTemp("", "kwanza-bench-")
	if err != nil {
		return speed, err
	}
	defer os.RemoveAll(dir)
	trial := *e
	trial.HasPolicy = true // these results reach nobody
	s, err := Open(ctx, &trial, Options{Data: dir, Log: log})
	if err != nil {
		return speed, err
	}
	defer s.Close()
	err = s.timeStream(ctx, backlog, lone, &speed)
	return speed, err
}

func (s *Server) timeStream(ctx context.Context, backlog, lone []triage.Input, speed *Speed) error {
	if _, err := s.Streams.Send(ctx, messagesOf(backlog)); err != nil {
		return err
	}
	start := time.Now()
	defer s.Start(ctx)()
	next, stop := iter.Pull2(s.Streams.Results(ctx, broker.ResultFilter("", 0, ""), broker.FromStart, true))
	defer stop()
	await := func(results int) error {
		for range results {
			if _, err, more := next(); !more || err != nil {
				return errors.Join(err, ctx.Err())
			}
		}
		return nil
	}
	if err := await(len(backlog)); err != nil {
		return err
	}
	speed.StreamRate = float64(len(backlog)) / time.Since(start).Seconds()

	var millis []float64
	for _, input := range lone {
		start := time.Now()
		if err := s.Streams.SendOne(ctx, input.Message); err != nil {
			return err
		}
		if err := await(1); err != nil {
			return err
		}
		millis = append(millis, time.Since(start).Seconds()*1000)
	}
	slices.Sort(millis)
	speed.MedianMillis, speed.P99Millis = millis[len(millis)/2], millis[len(millis)*99/100-1]
	return nil
}

func messagesOf(inputs []triage.Input) iter.Seq2[triage.Message, error] {
	return func(yield func(triage.Message, error) bool) {
		for _, input := range inputs {
			if !yield(input.Message, nil) {
				return
			}
		}
	}
}
