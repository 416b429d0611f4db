package triage

import (
	"context"
	"time"
)

// Stage is one timed step of a batch: screen, tokenize, infer or route.
type Stage struct {
	Name       string
	Start, End time.Time
}

type stagesKey struct{}

// RecordStages returns a context under which each finished stage is appended
// to stages. A batch mixes many traces, so its owner turns these into spans.
func RecordStages(ctx context.Context, stages *[]Stage) context.Context {
	return context.WithValue(ctx, stagesKey{}, stages)
}

// TimeStage starts a stage and returns the function that ends it.
func TimeStage(ctx context.Context, name string) (end func()) {
	start := time.Now()
	return func() {
		if stages, ok := ctx.Value(stagesKey{}).(*[]Stage); ok {
			*stages = append(*stages, Stage{name, start, time.Now()})
		}
	}
}
