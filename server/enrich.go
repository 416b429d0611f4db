package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"

	"kwanza/config"
	"kwanza/gateway/fhir"
	"kwanza/models"
	"kwanza/models/native"
	"kwanza/models/starter"
	"kwanza/triage"
	"kwanza/triage/terms"
)

// NoteEngine is [Engine] for notes.
type NoteEngine struct {
	*triage.Enricher
	Model  *models.NoteModel
	Config *config.Config
	// FHIR is nil unless the configuration names a server.
	FHIR *fhir.Client
}

// LoadNotes builds a NoteEngine. Choices.Model is then a model for notes.
func LoadNotes(ctx context.Context, choices Choices, log *slog.Logger) (_ *NoteEngine, err error) {
	e := &NoteEngine{}
	if e.Config, err = choices.ReadConfig(); err != nil {
		return nil, err
	}
	modelDir := cmp.Or(choices.Model, e.Config.Notes.Model)
	if modelDir == "" {
		base, err := config.Parse("the starter's policy", starter.NotePolicy)
		if err != nil {
			return nil, err
		}
		e.Config.InheritReviews(base)
	}
	if e.FHIR, err = FHIRClient(e.Config); err != nil {
		return nil, err
	}
	terminology, err := terms.Load(ctx, e.Config.Notes.Terminology...)
	if err == nil {
		e.Model, err = openNoteModel(ctx, modelDir, native.Device(e.Config.Device), choices.Float)
	}
	if err != nil {
		return nil, errors.Join(e.Config.Check(nil), err)
	}
	labels := e.Model.Labels
	policy, err := e.Config.NotePolicy(config.Vocabulary{
		Entities: labels.Entities, Domains: labels.Domains, Sentiments: labels.Sentiments, TerminologyID: terminology.ID(),
		Concept: func(name string) []triage.Code {
			if code, known := terminology.Resolve(name); known {
				return terminology.Within(code)
			}
			return nil
		},
	})
	if err != nil {
		return nil, errors.Join(err, e.Model.Close())
	}
	e.Enricher = &triage.Enricher{Finder: e.Model, Coder: terminology, Policy: policy, OnFailure: func(key string, err error) {
		log.Error("the model failed, so the note goes to a person", "key", key, "error", err)
	}}
	return e, nil
}

// FHIRClient returns the client of the configured server, or nil if there is none.
func FHIRClient(cfg *config.Config) (*fhir.Client, error) {
	if cfg.EHR.FHIRServer == "" {
		return nil, nil
	}
	return fhir.NewClient(cfg.EHR.FHIRServer, os.Getenv("KWANZA_FHIR_TOKEN"))
}

// Close frees the model.
func (e *NoteEngine) Close() error { return e.Model.Close() }
