package chaos

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"kwanza/consumer/broker"
	"kwanza/server"
	"kwanza/triage"
)

const (
	people, publishers, batchSize = 20_000, 4, 100
	// One message in postedShare is a provider's post to a gateway.
	postedShare = 50
	emergency   = "my card was stolen"
	glance      = 100 * time.Millisecond
	// patience bounds a wait for something that must come.
	patience = 3 * time.Minute
)

var routine = []string{"what is my balance", "when do you open", "how much is in my account", "are you open on sunday"}

// load numbers the events of one kind. Each is sent until it is accepted, as a provider would, so in the end all numbers are.
type load struct {
	numbered, accepted atomic.Int64
}

func sender(number int64) string { return fmt.Sprintf("+2547%08d", number%people) }

func (l *load) next() int64 { return l.numbered.Add(1) - 1 }

// nextMessage chooses a text, unless it is given one.
func (t *Trial) nextMessage(text string) triage.Message {
	number := t.messages.next()
	switch {
	case text != "":
	case number%97 == 0:
		text = emergency
	default:
		text = routine[number%int64(len(routine))]
	}
	message := triage.Message{ID: triage.Scalar(strconv.FormatInt(number, 10)), From: triage.Scalar(sender(number)), Text: text}
	if text == emergency { // only one that names its gateway gets a reply
		message.Gateway = []byte(`"main"`)
	}
	return message
}

// send keeps up a rate, and makes up for an outage, for as long as more says.
func (t *Trial) send(ctx context.Context, perSecond int, more func() bool) error {
	const catchUp = 30 // seconds
	pace := rate.NewLimiter(rate.Limit(perSecond), catchUp*perSecond+batchSize)
	pace.AllowN(time.Now(), pace.Burst())
	group, ctx := errgroup.WithContext(ctx)
	repeat := func(round func() error) {
		group.Go(func() (err error) {
			for err == nil && more() {
				err = round()
			}
			return err
		})
	}
	repeat(func() error {
		broker.Pause(ctx, noteShare*time.Second/time.Duration(perSecond))
		return t.publishNote(ctx)
	})
	for range publishers {
		repeat(func() error {
			if err := pace.WaitN(ctx, batchSize); err != nil {
				return err
			}
			batch := make([]triage.Message, batchSize)
			for i := range batch {
				batch[i] = t.nextMessage("")
			}
			return t.publish(ctx, batch...)
		})
		repeat(func() error {
			broker.Pause(ctx, publishers*postedShare*time.Second/time.Duration(perSecond))
			return t.post(ctx, t.nextMessage(""))
		})
	}
	return group.Wait()
}

func (t *Trial) publish(ctx context.Context, batch ...triage.Message) error {
	events := make([][]byte, len(batch))
	for i, message := range batch {
		events[i], _ = json.Marshal(message) // its fields are strings
	}
	err := insist(ctx, 5*time.Second, func(ctx context.Context) error { return t.broker.Requeue(ctx, broker.Messages, events) })
	if err != nil {
		return fmt.Errorf("publish: %w", err)
	}
	t.messages.accepted.Add(int64(len(batch)))
	return nil
}

func (t *Trial) post(ctx context.Context, message triage.Message) error {
	body, _ := json.Marshal(message) // its fields are strings
	gateways, turn := t.Serving[server.GatewayRole], int(t.messages.numbered.Load())
	err := insist(ctx, 5*time.Second, func(ctx context.Context) error {
		turn++
		_, err := call(ctx, http.MethodPost, gateways[turn%len(gateways)].Address+"/sms/main/"+secret, bytes.NewReader(body))
		return err
	})
	if err != nil {
		return fmt.Errorf("post: %w", err)
	}
	t.messages.accepted.Add(1)
	return nil
}

func (t *Trial) probe(ctx context.Context) (r recovery, _ error) {
	var both errgroup.Group
	both.Go(func() (err error) { r.emergency, err = t.time(ctx, emergency); return err })
	both.Go(func() (err error) { r.routine, err = t.time(ctx, routine[0]); return err })
	err := both.Wait()
	return r, err
}

// time sends a text through whichever node takes it, and returns how long its result took to be stored.
func (t *Trial) time(ctx context.Context, text string) (time.Duration, error) {
	message, start := t.nextMessage(text), time.Now()
	ctx, routed := context.WithCancel(ctx)
	defer routed()
	outcomes := make(chan error, len(t.byNode))
	for _, b := range t.byNode {
		go func() {
			err := insist(ctx, time.Second, func(ctx context.Context) error { return b.SendOne(ctx, message) })
			if err == nil {
				err = awaitResult(ctx, b, message)
			}
			outcomes <- err
		}()
	}
	if err := <-outcomes; err != nil {
		return 0, fmt.Errorf("route %q: %w", text, err)
	}
	t.messages.accepted.Add(1)
	return time.Since(start), nil
}

func awaitResult(ctx context.Context, b *broker.Broker, message triage.Message) error {
	return insist(ctx, time.Second, func(ctx context.Context) error {
		result, err := b.Result(ctx, broker.Messages, message.Key(""))
		if err == nil && result == nil {
			return fmt.Errorf("message %s has no result", message.ID)
		}
		return err
	})
}
