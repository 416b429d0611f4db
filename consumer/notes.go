package consumer

import (
	"context"
	"errors"
	"fmt"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

// Notes is the Handler that enriches clinical notes.
type Notes struct {
	Enricher *triage.Enricher
	Streams  *broker.Streams
}

// Handle implements [Handler].
func (n Notes) Handle(ctx context.Context, events []Event) ([]Output, error) {
	return handleDecoded(ctx, events, decodeNote, n.Enricher.Enrich, n.enriched)
}

// Harmless implements [Handler].
func (Notes) Harmless(event Event) bool {
	_, err := decodeNote(event)
	return err != nil
}

// Abandon implements [Handler]. The note still reaches a person.
func (n Notes) Abandon(event Event) Output {
	input, err := decodeNote(event)
	if err != nil {
		return Output{Dead: err}
	}
	return n.enriched(event, new(n.Enricher.Unread(input, errors.New("the process died each time that it read this note"))))
}

func decodeNote(event Event) (triage.NoteInput, error) {
	note, err := triage.DecodeNote(event.Data)
	return triage.NoteInput{Key: note.Key(event.Origin.Place()), Note: note, AcceptedAt: event.Origin.Time}, err
}

func (n Notes) enriched(event Event, result *triage.Enriched) Output {
	parts, err := result.EncodeParts(n.Streams.PartBytes())
	if err != nil {
		return Output{Dead: triage.ErrTooLarge}
	}
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	// It would wait for room for ever, and all later notes behind it.
	if size > n.Streams.LargestResult() || len(parts) > broker.MaxBatch {
		return Output{Dead: fmt.Errorf("its result of %d bytes is too large for the stream; raise notes.retention.max_bytes", size)}
	}
	decider := triage.ByEncoder
	if result.Unread {
		decider = triage.ByFallback
	}
	return Output{
		Record: broker.Notes.ResultRecord(result.Queue, result.Urgency, result.Key, event.Origin, parts...),
		Key:    result.Key, Queue: result.Queue, Urgency: result.Urgency.String(), DecidedBy: string(decider),
	}
}
