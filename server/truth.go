package server

import (
	"maps"
	"slices"
	"strings"

	"kwanza/models/starter"
	"kwanza/triage"
)

// ReadPolicy returns what a file says of intents without loading its model, or the starter's policy for "".
func ReadPolicy(path string) (triage.Policy, error) {
	cfg, err := Choices{Config: path}.ReadConfig()
	if err == nil && cfg.Model == "" {
		err = intentSource("").bequeath(cfg.Inherit)
	}
	if err != nil {
		return triage.Policy{}, err
	}
	return cfg.Policy(), cfg.Check(nil)
}

// TruthOf gives each intent the highest urgency that any engine's policy does, or the one in force, at path.
// Otherwise a candidate would catch all danger by calling less of it one.
func TruthOf(path string, engines []*Engine) (triage.Policy, error) {
	var policies []triage.Policy
	if path != "" || slices.ContainsFunc(engines, func(e *Engine) bool { return e.Model.Name == starter.Name }) {
		inForce, err := ReadPolicy(path)
		if err != nil {
			return inForce, err
		}
		policies = append(policies, inForce)
	}
	for _, engine := range engines {
		if engine.HasPolicy {
			policies = append(policies, engine.Config.Policy())
		}
	}
	truth, ids := triage.Policy{Urgencies: map[string]triage.Urgency{}}, map[string]bool{}
	for _, policy := range policies {
		for intent, urgency := range policy.Urgencies {
			truth.Urgencies[intent] = max(truth.Urgencies[intent], urgency)
		}
		truth.Danger, ids[policy.ID] = append(truth.Danger, policy.Danger...), true
	}
	truth.ID = strings.Join(slices.Sorted(maps.Keys(ids)), ", ")
	return truth, nil
}
