package broker

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/nats-io/nats-server/v2/server/archive"
	"github.com/nats-io/nats.go"
)

// CopyStream writes a stream's events in the format of NATS's archives, and calls step after each.
//
// It reads them as any client does. The server's own snapshot would lose a ledger's entry
// that is overwritten meanwhile, such as an opt-out: the old one is gone, and the new one past its end.
func (b *Broker) CopyStream(ctx context.Context, c *StreamCopy, to io.Writer, step func()) error {
	// An entry is missed only if it is overwritten during every pass, and each is shorter than the last.
	passes := 1
	if c.Config.MaxMsgsPerSubject == 1 {
		passes = 10
	}
	buffer := bufio.NewWriter(to)
	events := archive.NewWriter(buffer)
	for range passes {
		read := c.Last
		if err := b.copyToEnd(ctx, c, func(event Stored) error { step(); return writeEvent(events, event) }); err != nil {
			return fmt.Errorf("copy stream %s: %w", c.Config.Name, err)
		} else if c.Last == read {
			break
		}
	}
	return buffer.Flush()
}

// copyToEnd goes from c.Last to where the stream ends now.
func (b *Broker) copyToEnd(ctx context.Context, c *StreamCopy, write func(Stored) error) error {
	state, err := b.state(ctx, c.Config.Name)
	if err != nil {
		return err
	}
	for event, err := range b.scan(ctx, c.Config.Name, c.Last+1) {
		if err == nil {
			err = write(event)
		}
		if err != nil {
			return err
		}
		c.count(event)
	}
	c.Last = max(c.Last, state.LastSeq)
	return nil
}

func (c *StreamCopy) count(event Stored) {
	c.First, c.Last, c.Events = cmp.Or(c.First, event.Sequence.Stream), event.Sequence.Stream, c.Events+1
	for i := range c.Readers {
		if event.Timestamp.Before(c.Readers[i].began) {
			c.Readers[i].Finished = c.Last
		}
	}
}

func writeEvent(to *archive.Writer, event Stored) error {
	headers := onTheWire(event.Headers())
	err := to.WriteHeader(&archive.Header{
		Name: event.Subject(), Sequence: event.Sequence.Stream, Timestamp: event.Timestamp.UnixNano(),
		HeaderSize: int64(len(headers)), PayloadSize: int64(len(event.Data())),
	})
	if err == nil {
		_, err = to.Write(append(headers, event.Data()...))
	}
	return err
}

func onTheWire(headers nats.Header) []byte {
	if len(headers) == 0 {
		return nil
	}
	wire := []byte("NATS/1.0\r\n")
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for _, value := range headers[name] {
			wire = fmt.Appendf(wire, "%s: %s\r\n", name, value)
		}
	}
	return append(wire, "\r\n"...)
}
