package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go/jetstream"
)

const defaultMaxBytes = 4 << 30

// diskPercent divides Retention.MaxBytes. A result is about four times the size of its message.
var diskPercent = map[string]int64{MessageStream: 25, ResultStream: 70, DeadStream: 4, attemptStream: 1}

func (s *Streams) maxBytes(stream string) int64 {
	return s.retention.MaxBytes / 100 * diskPercent[stream]
}

// diskBudget keeps the streams within what the disk or the account can hold. What
// they were once granted they keep, so that a fuller disk neither stops a restart nor costs history.
func (b *Broker) diskBudget(ctx context.Context, wanted int64, replicas int) (int64, error) {
	account, err := b.js.AccountInfo(ctx)
	if err != nil {
		return 0, fmt.Errorf("reach JetStream: %w", err)
	}
	room := account.Limits.MaxStore / int64(replicas)
	if b.embedded != nil {
		if room, err = b.embedded.freeBytes(); err != nil {
			return 0, err
		}
		room += int64(account.Store)
	}
	var granted int64
	if results, err := b.js.Stream(ctx, ResultStream); err == nil {
		granted = results.CachedInfo().Config.MaxBytes / diskPercent[ResultStream] * 100
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return 0, err
	}
	switch {
	case room <= 0: // no limit is known
		return cmp.Or(wanted, defaultMaxBytes), nil
	case wanted > room && wanted/100 > granted/100:
		return 0, fmt.Errorf("retention.max_bytes is %s, but there is room for %s", humanize.Bytes(uint64(wanted)), humanize.Bytes(uint64(room)))
	}
	return cmp.Or(wanted, min(defaultMaxBytes, max(room/2, granted))), nil
}
