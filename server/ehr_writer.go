package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"kwanza/consumer/broker"
	"kwanza/desk/findings"
	"kwanza/gateway/fhir"
	"kwanza/models/starter"
)

// ehrWriter keeps a FHIR server's findings in step with the index.
type ehrWriter struct {
	index  *findings.Index
	server *fhir.Client
	// starterToo is consent for a starter's findings, which the index may still hold from before another model came.
	starterToo bool
	log        *slog.Logger
}

func (w ehrWriter) run(ctx context.Context) {
	const idle, longestPause = 500 * time.Millisecond, time.Minute
	for pause := idle; ctx.Err() == nil; {
		written, err := w.writeSome(ctx)
		if err == nil {
			pause = idle
		} else if ctx.Err() == nil {
			pause = min(2*pause, longestPause)
			w.log.Warn("cannot write findings to the EHR, and will keep trying", "error", err)
		}
		if written == 0 {
			broker.Pause(ctx, pause)
		}
	}
}

// writeSome goes on past a change that fails, which the index then offers behind the others.
func (w ehrWriter) writeSome(ctx context.Context) (written int, failure error) {
	const atOnce = 16
	var withheld []string
	if !w.starterToo {
		withheld = []string{starter.NoteName}
	}
	changes, failure := w.index.Unwritten(ctx, atOnce, withheld...)
	for _, change := range changes {
		// Write first: a crash before the mark repeats a PUT, which changes nothing.
		err := w.server.Put(ctx, fhir.Resources(change.Result, change.Withdrawn))
		if err == nil {
			err = w.index.MarkWritten(ctx, change)
		}
		if err != nil {
			failure = fmt.Errorf("result %s: %w", change.Result.Key, err)
		} else {
			written++
		}
	}
	return written, failure
}

// MayWriteToEHR fails if the policy would write a starter's findings there without saying so.
func (e *NoteEngine) MayWriteToEHR() error {
	if ehr := e.Config.EHR; ehr.WriteFindings && !ehr.WriteStarterFindings && starter.Is(e.Model.ID()) {
		return errors.New("the starter for notes has no clinical validation, so writing its findings to an EHR also takes ehr.write_starter_findings: on")
	}
	return nil
}
