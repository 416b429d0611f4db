package server

import (
	"context"
	"time"

	"kwanza/consumer"
	"kwanza/consumer/broker"
)

// openLanes reaches the streams. A replica of some roles waits out an outage, or its supervisor would start it ever more rarely.
func (s *Server) openLanes(ctx context.Context, engine *Engine, options Options) error {
	for told := ""; ; {
		err := s.reachLanes(ctx, engine, options)
		if options.NATS == "" || !options.Roles.split() || !broker.Passing(err) {
			return err
		}
		if err.Error() != told {
			told = err.Error()
			s.log.Warn("waiting for the streams", "error", err)
		}
		if !broker.Pause(ctx, 250*time.Millisecond) {
			return ctx.Err()
		}
	}
}

func (s *Server) reachLanes(ctx context.Context, engine *Engine, options Options) (err error) {
	var b *broker.Broker
	if options.NATS != "" {
		b, err = broker.Connect(options.NATS, options.Access)
	} else {
		b, err = broker.Embed(options.Data, options.NATSListen, options.Access, options.Log)
	}
	if err != nil {
		return err
	}
	if options.Roles.Has(JanitorRole) {
		err = s.prepareLanes(ctx, b, engine, options)
	} else {
		err = s.attachLanes(ctx, b, options)
	}
	if err != nil {
		b.Close()
		return err
	}
	s.closers = append(s.closers, b.Close)
	return nil
}

func (s *Server) prepareLanes(ctx context.Context, b *broker.Broker, engine *Engine, options Options) (err error) {
	if s.Streams, err = b.Prepare(ctx, engine.Config.Retention, options.Replicas); err == nil {
		s.replies, err = s.Streams.PrepareReplies(ctx, options.Replicas)
	}
	if notes := options.Notes.Engine; err == nil && notes != nil {
		s.notes, err = s.Streams.PrepareNotes(ctx, notes.Config.Notes.Retention, options.Replicas)
	}
	return err
}

func (s *Server) attachLanes(ctx context.Context, b *broker.Broker, options Options) (err error) {
	if s.Streams, err = b.Attach(ctx, broker.Messages); err == nil {
		s.replies, err = b.Attach(ctx, broker.Replies)
	}
	if err == nil && options.Notes.Engine != nil {
		s.notes, err = b.Attach(ctx, broker.Notes)
	}
	return err
}

func (s *Server) lanes() []*broker.Streams {
	if s.notes == nil {
		return []*broker.Streams{s.Streams, s.replies}
	}
	return []*broker.Streams{s.Streams, s.replies, s.notes}
}

func (s *Server) openTriage(_ context.Context, engine *Engine, _ Options) (err error) {
	s.triage, err = s.consume(s.Streams, engine.loaded(), engine.loader(s.log))
	return err
}

func (s *Server) openEnrich(_ context.Context, _ *Engine, options Options) error {
	engine := options.Notes.Engine
	if engine == nil {
		return nil
	}
	if err := engine.MayWriteToEHR(); err != nil {
		return err
	}
	notes, err := s.consume(s.notes, engine.loaded(s.notes), engine.loader(s.notes, s.log))
	if err == nil && s.triage != nil {
		notes.consumer.Before = s.triage.consumer
	}
	return err
}

// consume adds the job that runs a lane, on own until a version is in use.
func (s *Server) consume(streams *broker.Streams, own loaded, load loader) (*follower, error) {
	instruments, err := s.telemetry.of(streams)
	if err != nil {
		return nil, err
	}
	c := consumer.New(streams, own.handler, instruments, s.log)
	f := newFollower(streams, c, own, load, s.log)
	s.jobs, s.workers = append(s.jobs, f.run), append(s.workers, c)
	return f, nil
}
