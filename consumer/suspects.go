package consumer

import (
	"cmp"
	"context"
	"sync"

	"github.com/tidwall/btree"
)

// suspectBytes bounds the memory of waiting suspects. Past it the least sure are left to the pull loop.
const suspectBytes = 64 << 20

// suspects are the events that wait to be read ahead. It is safe for concurrent use.
type suspects struct {
	mu      sync.Mutex
	waiting *btree.BTreeG[suspect]
	bytes   int
	// This replica is number rank of replicas.
	rank, replicas uint64
	// added has room for one signal.
	added chan struct{}
}

type suspect struct {
	delivery
	suspicion float64
	// foreign marks one that another replica reads first.
	foreign bool
}

// isLong tells an event of more than a dozen SMS, which may take the encoder seconds.
func isLong(d delivery) bool { return len(d.Data()) > 2<<10 }

// tier puts likely suspects before the others and, within each, short ones and then this replica's own first.
// So replicas seldom read the same suspect, and none depends on another being alive.
func (s suspect) tier() (tier int) {
	if s.suspicion < likely {
		tier += 4
	}
	if isLong(s.delivery) {
		tier += 2
	}
	if s.foreign {
		tier++
	}
	return tier
}

// before puts the surest suspect of a tier first and, of equally sure ones, the oldest.
func (s suspect) before(other suspect) bool {
	return cmp.Or(cmp.Compare(s.tier(), other.tier()), cmp.Compare(other.suspicion, s.suspicion), cmp.Compare(s.Sequence.Stream, other.Sequence.Stream)) < 0
}

func (s suspect) bytes() int {
	const overhead = 512
	return len(s.Data()) + overhead
}

func newSuspects() *suspects {
	return &suspects{waiting: btree.NewBTreeG(suspect.before), replicas: 1, added: make(chan struct{}, 1)}
}

// Share tells a consumer that it is number rank, from zero, of so many replicas. That only orders its reading ahead, so it may be out of date.
func (c *Consumer) Share(rank, replicas int) {
	s := c.suspects
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rank == uint64(rank) && s.replicas == uint64(replicas) {
		return
	}
	s.rank, s.replicas = uint64(rank), uint64(replicas)
	all := s.waiting.Items()
	s.waiting.Clear()
	for _, one := range all {
		s.waiting.Set(s.placed(one))
	}
}

func (s *suspects) placed(one suspect) suspect {
	one.foreign = one.Sequence.Stream%s.replicas != s.rank
	return one
}

func (s *suspects) add(one suspect) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old, replaced := s.waiting.Set(s.placed(one)); replaced { // a scan that starts again meets it again
		s.bytes -= old.bytes()
	}
	for s.bytes += one.bytes(); s.bytes > suspectBytes; {
		dropped, _ := s.waiting.PopMax()
		s.bytes -= dropped.bytes()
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
	for size := 0; s.waiting.Len() > 0 && len(taken) < limit && size < batchBytes/8; {
		if next, _ := s.waiting.Min(); len(taken) > 0 && isLong(next.delivery) && !isLong(taken[0]) { // they would wait for it
			break
		}
		first, _ := s.waiting.PopMin()
		if s.bytes -= first.bytes(); first.Sequence.Stream > finished {
			taken, size = append(taken, first.delivery), size+len(first.Data())
		}
	}
	return taken
}

func (s *suspects) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting.Clear()
	s.bytes = 0
}

// surest returns the suspicion of the first, or zero if none waits.
func (s *suspects) surest() float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, _ := s.waiting.Min()
	return first.suspicion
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
