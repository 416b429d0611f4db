package broker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// stillWanted marks the found events of a stream that a reader has yet to finish. The others stay finished, and need no further look.
func (t *Trail) stillWanted(ctx context.Context, name string) (map[uint64]bool, error) {
	wanted := map[uint64]bool{}
	if t.Patience == 0 || len(t.found[name]) == 0 {
		return wanted, nil
	}
	readers, err := t.broker.durables(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("list the readers of %s: %w", name, err)
	}
	for sequence, subject := range t.found[name] {
		wanted[sequence] = slices.ContainsFunc(readers, func(reader *jetstream.ConsumerInfo) bool { return wants(reader, sequence, subject) })
	}
	return wanted, nil
}

// awaitHands returns once no worker holds an event, since only an event that is still stored shows when its worker
// is done. It reports whether any reader has yet to finish it.
func (t *Trail) awaitHands(ctx context.Context, name string, sequence uint64) (wanted bool, _ error) {
	subject := t.found[name][sequence]
	for began := time.Now(); ; {
		readers, err := t.broker.durables(ctx, name)
		if err != nil {
			return false, err
		}
		readers = slices.DeleteFunc(readers, func(reader *jetstream.ConsumerInfo) bool { return !wants(reader, sequence, subject) })
		holder := slices.IndexFunc(readers, func(reader *jetstream.ConsumerInfo) bool {
			return reader.NumAckPending > 0 && sequence <= reader.Delivered.Stream && !slices.Contains(t.Holders, reader.Name)
		})
		switch {
		case holder < 0:
			return len(readers) > 0, nil
		case time.Since(began) > t.Patience:
			t.Holders = append(t.Holders, readers[holder].Name)
		case !Pause(ctx, 20*time.Millisecond):
			return false, ctx.Err()
		}
	}
}

// wants reports whether a consumer may have yet to finish an event.
func wants(reader *jetstream.ConsumerInfo, sequence uint64, subject string) bool {
	filters := reader.Config.FilterSubjects
	if reader.Config.FilterSubject != "" {
		filters = []string{reader.Config.FilterSubject}
	}
	if reader.Stream == OutboxStream && len(filters) > 0 { // a gateway's sender, whose replies are cancelled and may wait for hours
		return false
	}
	return reader.AckFloor.Stream < sequence && reader.NumPending+uint64(reader.NumAckPending) > 0 && admits(filters, subject)
}

// admits reports whether a consumer with these filters is given a subject's events.
func admits(filters []string, subject string) bool {
	return len(filters) == 0 || slices.ContainsFunc(filters, func(filter string) bool { return server.SubjectsCollide(filter, subject) })
}
