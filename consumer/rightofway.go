package consumer

import (
	"sync"
	"sync/atomic"
	"time"
)

// rightOfWay lets urgent work keep routine work off the cores.
type rightOfWay struct {
	claimed sync.RWMutex
	// until is when a timed claim ends.
	until atomic.Pointer[time.Time]
}

// claim holds routine work back until the function that it returns is called.
func (r *rightOfWay) claim() (release func()) {
	r.claimed.Lock()
	return r.claimed.Unlock
}

// claimFor holds routine work back for a while. It ends by itself, so a claimant that is kept waiting holds up nobody.
func (r *rightOfWay) claimFor(span time.Duration) { r.until.Store(new(time.Now().Add(span))) }

// timedClaim returns what is left of the last claimFor.
func (r *rightOfWay) timedClaim() time.Duration {
	if until := r.until.Load(); until != nil {
		return time.Until(*until)
	}
	return 0
}

// giveWay returns once there is no claim.
func (r *rightOfWay) giveWay() {
	for r.timedClaim() > 0 {
		time.Sleep(r.timedClaim())
	}
	r.claimed.RLock()
	defer r.claimed.RUnlock()
}
