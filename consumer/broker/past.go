package broker

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	parallel "github.com/sourcegraph/conc/iter"
	"golang.org/x/sync/errgroup"

	"kwanza/triage"
)

// A page is read whole before it is used, so that no consumer is left idle on the server while a slow model works.
const pageEvents, pageBytes = 16384, 16 << 20

// Range picks events by when they were accepted and by their sequence in the input stream. Any bound may be zero.
type Range struct {
	// Until is the first time that is left out.
	Since, Until time.Time
	First, Last  uint64
}

// HasTime reports whether a time lies in the range.
func (r Range) HasTime(at time.Time) bool {
	return !at.Before(r.Since) && (r.Until.IsZero() || at.Before(r.Until))
}

// Archive is a range of a lane's history, as it stood when it was opened. It reads results, each of
// which repeats its event and outlives it. They come in the order in which they were stored.
type Archive struct {
	broker *Broker
	lane   *Lane
	bounds Range
	// Progress, if set, hears how many stored events have been passed, of at most how many.
	Progress func(done, total int)
	// Only, if set, picks results by key, and spares decoding the others.
	Only func(key string) bool
	// KeptFrom is set if retention has removed results that may have been in the range: those before it.
	KeptFrom time.Time
	// Waiting counts accepted events that have no result yet.
	Waiting uint64
	// Overtaken counts results that were removed after the archive was opened, and Foreign what kwanza did not write.
	Overtaken, Foreign uint64

	first, last uint64
}

// Archive opens a range of history. Reading it moves no durable consumer, and leaves none of its own.
func (b *Broker) Archive(ctx context.Context, lane *Lane, bounds Range) (*Archive, error) {
	state, err := b.state(ctx, lane.Results)
	if err != nil {
		return nil, explain(err)
	}
	progress, err := b.progress(ctx, lane.Inputs, lane.Consumer)
	if err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, explain(err)
	}
	a := &Archive{broker: b, lane: lane, bounds: bounds, Waiting: progress.Waiting, first: max(state.FirstSeq, 1), last: state.LastSeq}

	// No result is stored before its event, so those up to the start of the range need not be read.
	start := bounds.Since
	if inputs, err := b.js.Stream(ctx, lane.Inputs); err == nil && bounds.First > 0 {
		if first, err := inputs.GetMsg(ctx, bounds.First); err == nil && first.Time.After(start) {
			start = first.Time
		}
	}
	if state.FirstSeq > 1 && (state.Msgs == 0 || start.Before(state.FirstTime)) {
		a.KeptFrom = time.Now()
		if state.Msgs > 0 {
			a.KeptFrom = state.FirstTime
		}
	}
	if start.After(state.FirstTime) {
		const skew = time.Minute // the streams of a cluster have different leaders' clocks
		a.first = a.last + 1
		config := jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: new(start.Add(-skew)), HeadersOnly: true}
		for event, err := range b.read(ctx, lane.Results, config, false) {
			if err != nil {
				return nil, err
			}
			a.first = event.Sequence.Stream
			break
		}
	}
	return a, nil
}

// Messages yields the results for messages, less their runner-up intents. It ends after an error.
func (a *Archive) Messages(ctx context.Context) iter.Seq2[*triage.Result, error] {
	return decodeArchive(ctx, a, func(event Stored) (*triage.Result, time.Time, error) {
		var result struct {
			triage.Result
			Intents skipped `json:"intents"`
		}
		if json.Unmarshal(event.Data(), &result, triage.Lenient) != nil || result.Urgency == 0 {
			return nil, time.Time{}, ErrNoResult
		}
		return &result.Result, result.AcceptedAt, nil
	})
}

// skipped is a field that is not worth its decoding.
type skipped struct{}

func (*skipped) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	_, err := in.ReadValue()
	return err
}

// Notes yields the results for notes, each whole. It ends after an error.
func (a *Archive) Notes(ctx context.Context) iter.Seq2[*triage.Enriched, error] {
	return decodeArchive(ctx, a, func(event Stored) (*triage.Enriched, time.Time, error) {
		result, err := a.broker.Whole(ctx, event)
		if err != nil {
			return nil, time.Time{}, err
		}
		return result, result.AcceptedAt, nil
	})
}

func decodeArchive[T any](ctx context.Context, a *Archive, decode func(Stored) (*T, time.Time, error)) iter.Seq2[*T, error] {
	type decoded struct {
		result *T
		err    error
	}
	return func(yield func(*T, error) bool) {
		next := a.first
		for page, err := range a.pages(ctx) {
			if err != nil {
				yield(nil, fmt.Errorf("read %s: %w", a.lane.Results, err))
				return
			}
			for i, d := range parallel.Map(page, func(event *Stored) decoded {
				if isPart(event.Subject()) || !a.hasSequence(*event) || a.Only != nil && !a.Only(event.Key()) {
					return decoded{}
				}
				result, at, err := decode(*event)
				if err != nil || !a.bounds.HasTime(at) {
					return decoded{err: err}
				}
				return decoded{result: result}
			}) {
				a.Overtaken, next = a.Overtaken+page[i].Sequence.Stream-next, page[i].Sequence.Stream+1
				if a.Progress != nil {
					a.Progress(int(next-a.first), int(a.last+1-a.first))
				}
				if errors.Is(d.err, ErrNoResult) {
					a.Foreign++
				} else if d != (decoded{}) && (!yield(d.result, d.err) || d.err != nil) {
					return
				}
			}
		}
		a.Overtaken += max(a.last+1, next) - next
	}
}

// pages fetches each page while the one before it is used.
func (a *Archive) pages(ctx context.Context) iter.Seq2[[]Stored, error] {
	return func(yield func([]Stored, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var fetching errgroup.Group
		defer fetching.Wait()
		defer cancel()
		var coming []Stored
		fetch := func(from uint64) {
			if coming = nil; from <= a.last {
				fetching.Go(func() (err error) { coming, err = a.page(ctx, from); return err })
			}
		}
		for fetch(a.first); ; {
			if err := fetching.Wait(); err != nil {
				yield(nil, err)
				return
			}
			page := coming
			if len(page) == 0 {
				return
			}
			if fetch(page[len(page)-1].Sequence.Stream + 1); !yield(page, nil) {
				return
			}
		}
	}
}

func (a *Archive) hasSequence(result Stored) bool {
	sequence := parseOrigin(result.Headers().Get(originHeader)).Sequence
	return a.bounds.First <= sequence && sequence <= cmp.Or(a.bounds.Last, math.MaxUint64)
}

func (a *Archive) page(ctx context.Context, from uint64) (page []Stored, _ error) {
	size := 0
	for event, err := range a.broker.scan(ctx, a.lane.Results, from) {
		if err != nil || event.Sequence.Stream > a.last {
			return page, err
		}
		if page, size = append(page, event), size+len(event.Data()); len(page) == pageEvents || size >= pageBytes {
			break
		}
	}
	return page, nil
}
