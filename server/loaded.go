package server

import (
	"context"
	"errors"
	"log/slog"

	"kwanza/consumer"
	"kwanza/consumer/broker"
	"kwanza/desk"
)

// loaded is a model and a policy, ready for a lane's events.
type loaded struct {
	handler       consumer.Handler
	model, policy string
	close         func() error
	// replies says that the policy has words to send, and forgetsReplies that it has not even the heading.
	replies, forgetsReplies bool
	// desk is nil for notes.
	desk *desk.Policy
	// version is zero for what the replica was started with.
	version broker.Version
}

// loader loads a version's content, which its errors call name, and checks it.
type loader func(ctx context.Context, name string, content []byte) (loaded, error)

func (e *Engine) loaded() loaded {
	return loaded{
		handler: consumer.Messages{Pipeline: e.Pipeline}, model: e.Model.Card().ID, policy: e.Config.Policy().ID, close: e.Close,
		replies: e.Config.HasReplies(), forgetsReplies: !e.Config.MentionsReplies(), desk: e.deskPolicy(),
	}
}

func (e *NoteEngine) loaded(streams *broker.Streams) loaded {
	return loaded{handler: consumer.Notes{Enricher: e.Enricher, Streams: streams}, model: e.Model.ID(), policy: e.Policy.ID, close: e.Close}
}

func (e *Engine) loader(log *slog.Logger) loader {
	return func(ctx context.Context, name string, content []byte) (loaded, error) {
		next, err := e.version(ctx, name, content, log)
		if err != nil {
			return loaded{}, err
		}
		return next.loaded(), nil
	}
}

func (e *NoteEngine) loader(streams *broker.Streams, log *slog.Logger) loader {
	return func(ctx context.Context, name string, content []byte) (loaded, error) {
		next, err := e.version(ctx, name, content, log)
		if err != nil {
			return loaded{}, err
		}
		if err := next.MayWriteToEHR(); err != nil {
			return loaded{}, errors.Join(err, next.Close())
		}
		return next.loaded(streams), nil
	}
}
