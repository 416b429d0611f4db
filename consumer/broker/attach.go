package broker

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// ErrUnprepared means that a lane's streams have yet to be made.
var ErrUnprepared = errors.New("no replica with the role janitor has made them yet")

// Attach returns a lane's streams as another process has prepared them, and changes nothing. That process runs their janitor.
func (b *Broker) Attach(ctx context.Context, lane *Lane) (_ *Streams, err error) {
	ctx, cancel := b.briefly(ctx)
	defer cancel()
	s := &Streams{Broker: b, Lane: lane, byName: map[string]jetstream.Stream{}}
	// The consumer is made last.
	if s.Events, err = b.js.Consumer(ctx, lane.Inputs, lane.Consumer); errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, ErrUnprepared
	} else if err != nil {
		return nil, fmt.Errorf("reach consumer %s: %w", lane.Consumer, err)
	}
	for _, name := range []string{attemptStream, lane.Inputs, lane.Results, lane.Dead} {
		if s.byName[name], err = b.js.Stream(ctx, name); err != nil {
			return nil, fmt.Errorf("reach stream %s: %w", name, err)
		}
		if err := checkFormat(s.byName[name].CachedInfo().Config); err != nil {
			return nil, err
		}
	}
	s.Identity = s.byName[lane.Inputs].CachedInfo().Config.Metadata[identityKey]
	s.retention.MaxBytes = lane.granted(s.byName[lane.Results])
	return s, nil
}
