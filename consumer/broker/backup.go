package broker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// Nothing stops for a backup, so its order is what makes it whole:
//
//   - Readers' positions come first. Whatever a reader had finished is then in what follows, and the rest is read again.
//   - Then it follows the events downstream. What the janitor removes ahead of it has moved on, and is met further down.
//   - The lasting ledgers lead, since they also hold positions: how far an inbox was read, and which erasures are done.
//   - The desk publishes replies and corrections, so those follow the database.
//   - Last, each stream's sequences are reserved to its end. A result may be in the backup without its input,
//     and the janitor would take a new input of that sequence for finished.
var (
	beforeDatabase = []string{stateStream, MessageStream, NoteStream, DeadStream, DeadNoteStream, ResultStream, EnrichedStream}
	afterDatabase  = []string{FeedbackStream, ReplyStream, DeadReplyStream, OutboxStream, SentStream, recentStream, rolloutStream, versionStream}
)

// StreamCopy describes a stream in a backup. Like NATS's own types, it is written for the first encoding/json.
type StreamCopy struct {
	Config  jetstream.StreamConfig `json:"config"`
	Readers []Position             `json:"readers"`
	Events  uint64                 `json:"events"`
	// First is the sequence of the first event, if any. No sequence up to Last is used again after a restore.
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
}

func isOurs(stream string) bool {
	return strings.HasPrefix(stream, "KWANZA_") || stream == versionStream
}

// Check fails for a stream that this program might misread.
func (c *StreamCopy) Check() error {
	switch name := c.Config.Name; {
	case !isOurs(name):
		return fmt.Errorf("stream %q is not kwanza's", name)
	case name == versionStream && c.Config.Metadata[formatKey] != unfinishedFormat: // each version has its own format
		return nil
	}
	return checkFormat(c.Config)
}

// PlanBackup notes the readers' positions, and returns the streams to copy before the database and after it, in order.
func (b *Broker) PlanBackup(ctx context.Context) (before, after []*StreamCopy, _ error) {
	configs, err := b.ourStreams(ctx)
	if err != nil {
		return nil, nil, err
	}
	var copies []*StreamCopy
	for _, config := range configs {
		c := &StreamCopy{Config: config}
		if config.Metadata[formatKey] == "" && config.Name != versionStream { // another program's, such as a mirror
			continue
		}
		if err := c.Check(); err != nil {
			return nil, nil, err
		}
		if c.Readers, err = b.positions(ctx, config.Name); err != nil {
			return nil, nil, fmt.Errorf("list the readers of %s: %w", config.Name, err)
		}
		copies = append(copies, c)
	}
	order := slices.Concat(beforeDatabase, afterDatabase)
	slices.SortFunc(copies, func(a, b *StreamCopy) int {
		return cmp.Compare(slices.Index(order, a.Config.Name), slices.Index(order, b.Config.Name))
	})
	for _, c := range copies {
		if name := c.Config.Name; slices.Contains(beforeDatabase, name) {
			before = append(before, c)
		} else if name != attemptStream { // a day's crashes are no use to another machine
			after = append(after, c)
		}
	}
	if len(before) == 0 {
		return nil, nil, errNoStream
	}
	return before, after, nil
}

func (b *Broker) ourStreams(ctx context.Context) (configs []jetstream.StreamConfig, _ error) {
	streams := b.js.ListStreams(ctx)
	for info := range streams.Info() {
		if isOurs(info.Config.Name) {
			configs = append(configs, info.Config)
		}
	}
	if err := streams.Err(); err != nil {
		return nil, fmt.Errorf("list the streams: %w", err)
	}
	// A cluster leaves out of that list any stream whose leader does not answer.
	names := b.js.StreamNames(ctx)
	var silent error
	for name := range names.Name() {
		if isOurs(name) && !slices.ContainsFunc(configs, func(c jetstream.StreamConfig) bool { return c.Name == name }) {
			silent = fmt.Errorf("stream %s does not answer; try again once it has a leader", name)
		}
	}
	return configs, cmp.Or(names.Err(), silent)
}

// ReserveSequences is the last step of a backup.
func (b *Broker) ReserveSequences(ctx context.Context, copies []*StreamCopy) error {
	for _, c := range copies {
		stream, err := b.js.Stream(ctx, c.Config.Name)
		if err != nil {
			return fmt.Errorf("look up stream %s: %w", c.Config.Name, err)
		}
		if stream.CachedInfo().Config.Metadata[identityKey] != c.Config.Metadata[identityKey] {
			return fmt.Errorf("stream %s was made anew during the backup", c.Config.Name)
		}
		c.Last = max(c.Last, stream.CachedInfo().State.LastSeq)
	}
	return nil
}
