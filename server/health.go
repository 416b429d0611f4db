package server

import (
	"errors"
	"sync/atomic"
	"time"

	"kwanza/consumer"
)

// stalledAfter is how long work may stand still before health turns red. Readiness turns at once.
const stalledAfter = time.Minute

// health is what the probes ask.
type health struct {
	workers []worker
	// ehrRefused is when something from an EHR last failed to be stored, in Unix seconds.
	ehrRefused atomic.Int64
}

type worker interface {
	// Fault is nil while work flows.
	Fault() *consumer.Fault
}

// alive heeds messages alone where they are triaged. A restart for the sake of notes or a database would hold them up.
func (s *Server) alive() error {
	vital := s.workers
	if s.triage != nil {
		vital = []worker{s.triage.consumer}
	}
	for _, w := range vital {
		if fault := w.Fault(); fault != nil && time.Since(fault.Since) >= stalledAfter {
			return fault
		}
	}
	return nil
}

func (s *Server) ready() error {
	for _, w := range s.workers {
		if fault := w.Fault(); fault != nil {
			return fault
		}
		if lane, is := w.(*consumer.Consumer); is && lane.DeadLettersWait() {
			return errors.New("there is no room for dead letters; see `kwanza dead`")
		}
	}
	switch {
	case !s.Streams.Connected():
		return errors.New("not connected to NATS")
	case time.Since(time.Unix(s.ehrRefused.Load(), 0)) < time.Minute:
		return errors.New("something from the EHR could not be stored; see the log")
	}
	return nil
}
