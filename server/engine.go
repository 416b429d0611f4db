// Package server assembles kwanza from its rooms: a model and a policy into a
// pipeline, and that into a running stream processor.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"kwanza/config"
	"kwanza/models"
	"kwanza/models/native"
	"kwanza/models/starter"
	"kwanza/triage"
)

// Engine is a model and a configuration that have been checked against each other.
type Engine struct {
	*triage.Pipeline
	Model  *models.Model
	Config *config.Config
	// HasPolicy is false for a model that was given none, all of whose intents are then normal.
	HasPolicy bool
	modelDir  string
}

// Load builds an Engine. Without modelDir the model is the configuration's or
// else the starter, which brings its own policy. configPath may be empty.
func Load(ctx context.Context, modelDir, configPath string, log *slog.Logger) (*Engine, error) {
	cfg := config.Default()
	if configPath != "" {
		var err error
		if cfg, err = config.Read(configPath); err != nil {
			return nil, err
		}
	}
	modelDir = cmp.Or(modelDir, cfg.Model)
	if modelDir == "" {
		base, err := config.Parse("the starter's policy", starter.Policy)
		if err != nil {
			return nil, err
		}
		cfg.Inherit(base)
	}
	model, err := OpenModel(ctx, modelDir)
	if err != nil {
		return nil, errors.Join(cfg.Check(nil), err)
	}

	e := &Engine{Model: model, Config: cfg, HasPolicy: configPath != "" || modelDir == "", modelDir: modelDir}
	if e.HasPolicy {
		if err := cfg.Check(model.Intents); err != nil {
			return nil, errors.Join(err, model.Close())
		}
	}
	judge, err := triage.NewJudge(cfg.Policy(), model.Card())
	if err != nil {
		return nil, errors.Join(err, model.Close())
	}
	e.Pipeline = &triage.Pipeline{Classifier: model, Judge: judge, Router: cfg.Routes, OnFailure: func(key string, err error) {
		log.Error("the model failed, so the message goes to a person", "key", key, "error", err)
	}}
	return e, nil
}

// OpenModel loads the model in dir, or the starter if dir is empty.
func OpenModel(ctx context.Context, dir string) (*models.Model, error) {
	if err := native.StartRuntime(); err != nil {
		return nil, err
	}
	folder := starter.Model()
	if dir != "" {
		folder = os.DirFS(dir)
	}
	model, err := models.Open(ctx, folder)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", cmp.Or(dir, "starter"), err)
	}
	return model, nil
}

// Close frees the model.
func (e *Engine) Close() error { return e.Model.Close() }
