package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"

	"kwanza/consumer/broker"
	"kwanza/server"
	"kwanza/triage"
)

func (c *sendCommand) sendNotes(ctx context.Context, b *broker.Broker) error {
	if c.File == "" {
		return c.sendNote(ctx, b)
	}
	attachments, err := fhirServer(c.Config)
	if err != nil {
		return err
	}
	notes, dead := 0, 0
	fitted := func(yield func(triage.Delivery, error) bool) {
		for delivery, err := range server.NoteFile(ctx, c.File, c.Patient, attachments) {
			for i, note := range delivery.Notes {
				delivery.Notes[i].Run = cmp.Or(triage.Scalar(c.RunID), note.Run)
			}
			if !yield(b.Fitted(delivery), err) {
				return
			}
		}
	}
	err = inBatches(fitted, func(delivery triage.Delivery) error {
		err := b.Accept(ctx, delivery)
		if err == nil {
			notes, dead = notes+len(delivery.Notes), dead+len(delivery.Unreadable)
		}
		return err
	})
	fmt.Fprintf(os.Stderr, "%d notes accepted, and %d dead letters.\n", notes, dead)
	return err
}

func (c *sendCommand) sendNote(ctx context.Context, b *broker.Broker) error {
	if c.Patient == "" {
		return errors.New("a note needs its --patient")
	}
	delivery, err := server.TextNote(strings.Join(c.Text, " "), c.Patient)
	if err != nil {
		return err
	}
	note := &delivery.Notes[0]
	note.ID, note.Run = triage.Scalar(rand.Text()), triage.Scalar(c.RunID)
	if err := b.Accept(ctx, delivery); err != nil {
		return err
	}
	return awaitResult(ctx, c.Wait, note.Key(""), "kwanza tail --notes",
		func(ctx context.Context) iter.Seq2[*triage.Enriched, error] {
			return b.Enriched(ctx, broker.Notes.Filter("", 0, note.Key("")), broker.FromStart, true)
		},
		func(result *triage.Enriched) error { return noteFormat{JSON: c.JSON}.print(os.Stdout, result) })
}
