package server

import (
	"cmp"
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

// Trial says what Bench times.
type Trial struct {
	// Messages is how many to time, going round Texts.
	Texts    []string
	Messages int
	NoStream bool
	// Urgent, if set, is an emergency to time behind Backlog messages.
	Urgent  string
	Backlog int
}

// Speed is what Bench measured. Rates are in messages a second, tokenizing included.
type Speed struct {
	Model    string `json:"model"`
	Cores    int    `json:"cores"`
	Messages int    `json:"messages"`
	// PipelineRate is without NATS, and PipelineMillis are lone messages' times there, in rising order.
	PipelineRate   float64   `json:"pipeline_rate"`
	PipelineMillis []float64 `json:"pipeline_ms"`
	// StreamRate is from stored messages to stored results.
	StreamRate float64 `json:"stream_rate,omitzero"`
	// These latencies are a lone message's, from publishing it to reading its result.
	MedianMillis float64 `json:"latency_p50_ms,omitzero"`
	P99Millis    float64 `json:"latency_p99_ms,omitzero"`
	// UrgentSeconds is from starting on a stored backlog to the result of the emergency at its end.
	UrgentSeconds float64 `json:"urgent_seconds,omitzero"`
}

const latencySamples = 200

// Bench times the engine alone, and then with an embedded server on a throw-away folder.
func (e *Engine) Bench(ctx context.Context, trial Trial, log *slog.Logger) (speed Speed, err error) {
	speed = Speed{Model: e.Model.Card().ID, Cores: runtime.GOMAXPROCS(0), Messages: trial.Messages}
	backlog, lone := trial.inputs("backlog", trial.Messages), trial.inputs("lone", latencySamples)
	if err := e.timePipeline(ctx, backlog, lone[:latencySamples/2], &speed); err != nil || trial.NoStream {
		return speed, err
	}
	err = e.withBacklog(ctx, backlog, log, func(s *Server) error { return s.timeStream(ctx, len(backlog), lone, &speed) })
	if err != nil || trial.Urgent == "" {
		return speed, err
	}

	urgent := triage.Input{Message: triage.Message{ID: "urgent", From: "bench", Text: trial.Urgent}}
	if results, err := e.Triage(ctx, []triage.Input{urgent}); err != nil || results[0].Urgency != triage.Emergency {
		return speed, cmp.Or(err, errors.New("the --urgent text is no emergency to this model and policy"))
	}
	err = e.withBacklog(ctx, append(trial.inputs("backlog", trial.Backlog), urgent), log, func(s *Server) error {
		start := time.Now()
		for _, err := range s.Streams.Results(ctx, broker.Messages.Filter("", triage.Emergency, urgent.Message.Key("")), broker.FromStart, true) {
			speed.UrgentSeconds = time.Since(start).Seconds()
			return err
		}
		return ctx.Err()
	})
	return speed, err
}

func (t Trial) inputs(kind string, count int) []triage.Input {
	inputs := make([]triage.Input, count)
	for i := range inputs {
		inputs[i].Message = triage.Message{ID: triage.Scalar(kind + strconv.Itoa(i)), From: "bench", Text: t.Texts[i%len(t.Texts)]}
	}
	return inputs
}

func (e *Engine) timePipeline(ctx context.Context, backlog, lone []triage.Input, speed *Speed) (err error) {
	if _, err := e.Triage(ctx, backlog[:len(backlog)/10]); err != nil { // warms up
		return err
	}
	start := time.Now()
	for chunk := range slices.Chunk(backlog, Chunk) {
		if _, err := e.Triage(ctx, chunk); err != nil {
			return err
		}
	}
	speed.PipelineRate = float64(len(backlog)) / time.Since(start).Seconds()
	speed.PipelineMillis, err = timeEach(lone, func(input triage.Input) error {
		_, err := e.Triage(ctx, []triage.Input{input})
		return err
	})
	return err
}

// withBacklog stores messages in a new server, starts it, and calls measure at once.
func (e *Engine) withBacklog(ctx context.Context, backlog []triage.Input, log *slog.Logger, measure func(*Server) error) error {
	dir, err := os.MkdirTemp("", "kwanza-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	trial := *e
	trial.HasPolicy = true // these results reach nobody
	s, err := Open(ctx, &trial, Options{Data: dir, Log: log})
	if err != nil {
		return err
	}
	defer s.Close()
	if _, err := s.Streams.Send(ctx, messagesOf(backlog)); err != nil {
		return err
	}
	defer s.Start(ctx)()
	return measure(s)
}

func (s *Server) timeStream(ctx context.Context, backlog int, lone []triage.Input, speed *Speed) error {
	start := time.Now()
	for done := false; !done; time.Sleep(5 * time.Millisecond) { // reading the results would take a share of the cores
		progress, err := s.Streams.Progress(ctx)
		if err != nil {
			return err
		}
		done = progress.Finished >= uint64(backlog)
	}
	speed.StreamRate = float64(backlog) / time.Since(start).Seconds()

	next, stop := iter.Pull2(s.Streams.Results(ctx, broker.Messages.Filter("", 0, ""), 1, true))
	defer stop()
	await := func() error {
		_, err, _ := next()
		return cmp.Or(err, ctx.Err())
	}
	if err := await(); err != nil {
		return err
	}
	millis, err := timeEach(lone, func(input triage.Input) error {
		if err := s.Streams.SendOne(ctx, input.Message); err != nil {
			return err
		}
		return await()
	})
	if err == nil {
		speed.MedianMillis, speed.P99Millis = millis[len(millis)/2], millis[len(millis)*99/100-1]
	}
	return err
}

// timeEach returns the milliseconds that do takes for each input, in rising order.
func timeEach(inputs []triage.Input, do func(triage.Input) error) (millis []float64, err error) {
	for _, input := range inputs {
		start := time.Now()
		if err := do(input); err != nil {
			return nil, err
		}
		millis = append(millis, time.Since(start).Seconds()*1000)
	}
	slices.Sort(millis)
	return millis, nil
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
