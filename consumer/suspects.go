package consumer

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// suspectBytes bounds the memory of waiting suspects. Past it the least sure half is left to the pull loop.
const suspectBytes = 64 << 20

// suspects are the events that wait to be read ahead. It is safe for concurrent use.
type suspects struct {
	mu      sync.Mutex
	waiting []suspect
	bytes   int
	sorted  bool
	// added has room for one signal.
	added chan struct{}
}

type suspect struct {
	delivery
	suspicion float64
}

func (s suspect) bytes() int {
	const overhead = 512
	return len(s.Data()) + overhead
}

func (s *suspects) add(d delivery, suspicion float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	added := suspect{d, suspicion}
	s.waiting, s.sorted = append(s.waiting, added), false
	if s.bytes += added.bytes(); s.bytes > suspectBytes {
		s.sort()
		for _, dropped := range s.waiting[:len(s.waiting)/2] {
			s.bytes -= dropped.bytes()
		}
		s.waiting = slices.Delete(s.waiting, 0, len(s.waiting)/2)
	}
	select {
	case s.added <- struct{}{}:
	default:
	}
}

// take removes and returns the surest suspects, and drops those that it meets of a sequence up to finished.
func (s *suspects) take(limit int, finished uint64) (taken []delivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sort()
	for size := 0; len(s.waiting) > 0 && len(taken) < limit && size < batchBytes/8; {
		last := len(s.waiting) - 1
		next := s.waiting[last]
		s.waiting, s.bytes = slices.Delete(s.waiting, last, last+1), s.bytes-next.bytes()
		if next.Sequence.Stream > finished {
			taken, size = append(taken, next.delivery), size+len(next.Data())
		}
	}
	return taken
}

// sort puts the surest suspect last and, of equally sure ones, the oldest.
func (s *suspects) sort() {
	if !s.sorted {
		slices.SortFunc(s.waiting, func(a, b suspect) int {
			return cmp.Or(cmp.Compare(a.suspicion, b.suspicion), cmp.Compare(b.Sequence.Stream, a.Sequence.Stream))
		})
		s.sorted = true
	}
}

func (s *suspects) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.waiting)
}

// await returns true once a suspect has been added, and false if ctx ends first.
func (s *suspects) await(ctx context.Context) bool {
	select {
	case <-s.added:
		return true
	case <-ctx.Done():
		return false
	}
}
