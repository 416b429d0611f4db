package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"kwanza/config"
	"kwanza/models"
)

// Replica is a server on the model and the configuration that a user has chosen. Of
// those it loads only what its roles need: no model but its own, and no secret of another role's.
type Replica struct {
	*Server
	// Engine.Model is nil without the role triage. Notes is nil if they are off, and its Model without the role enrich.
	Engine *Engine
	Notes  *NoteEngine
}

// OpenReplica is [Open], with the options that the configuration decides.
func OpenReplica(ctx context.Context, choices Choices, options Options) (_ *Replica, err error) {
	r := &Replica{}
	defer func() {
		if err != nil {
			r.freeModels()
		}
	}()
	if options.Roles.Has(TriageRole) {
		r.Engine, err = Load(ctx, choices, options.Log)
	} else {
		r.Engine, err = loadPolicy(choices)
	}
	if err != nil {
		return nil, err
	}
	cfg := r.Engine.Config
	if err := options.connect(cfg); err != nil {
		return nil, err
	}
	if err := r.loadNotes(ctx, cfg, options); err != nil {
		return nil, err
	}
	options.Notes.Engine = r.Notes
	r.Server, err = Open(ctx, r.Engine, options)
	return r, err
}

func loadPolicy(choices Choices) (*Engine, error) {
	cfg, err := choices.ReadConfig()
	if err != nil {
		return nil, err
	}
	return withoutModel(intentSource(cmp.Or(choices.Model, cfg.Model)), cfg)
}

// withoutModel returns an Engine that triages nothing, and has read only its model's manifest.
func withoutModel(from source, cfg *config.Config) (*Engine, error) {
	manifest, err := models.ReadManifest(from.files)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", from.name, err)
	}
	if err := from.bequeath(cfg.Inherit); err != nil {
		return nil, err
	}
	e := &Engine{Config: cfg}
	return e, e.checkPolicy(from, manifest)
}

func (o *Options) connect(cfg *config.Config) (err error) {
	connections := namedConnections
	if o.Roles.Has(GatewayRole) {
		connections = Connections
	}
	if o.Helpdesk, err = connections(cfg); err != nil {
		return err
	}
	if o.Desk.On = !cfg.Desk.Off; o.Roles.Has(DeskRole) {
		o.Desk, err = DeskOf(cfg)
	}
	return err
}

func (r *Replica) loadNotes(ctx context.Context, cfg *config.Config, options Options) (err error) {
	switch {
	case cfg.Notes.Off && options.Notes.MLLP.Listen != "":
		return errors.New("--mllp-listen takes notes, which the policy has switched off")
	case cfg.Notes.Off:
	case options.Roles.Has(EnrichRole):
		r.Notes, err = LoadNotesBeside(ctx, cfg, options.Log)
	default:
		r.Notes = &NoteEngine{Config: cfg}
		r.Notes.FHIR, err = FHIRClient(cfg)
		return blameNotes(err)
	}
	return err
}

// Close is [Server.Close], and frees the models.
func (r *Replica) Close() {
	r.Server.Close()
	r.freeModels()
}

func (r *Replica) freeModels() {
	if r.Engine != nil && r.Engine.Model != nil {
		_ = r.Engine.Close() // the process is about to end
	}
	if r.Notes != nil && r.Notes.Model != nil {
		_ = r.Notes.Close()
	}
}
