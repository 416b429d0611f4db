package chaos

import (
	"context"
	"encoding/json/v2"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

// provider takes every reply, and counts how often each has come.
type provider struct {
	*httptest.Server
	mu    sync.Mutex
	taken map[string]int
}

func newProvider() *provider {
	p := &provider{taken: map[string]int{}}
	p.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.taken[r.Header.Get("Idempotency-Key")]++
	}))
	return p
}

func (p *provider) times(key string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken[key]
}

// ProviderURL is where the replies go.
func (t *Trial) ProviderURL() string { return t.provider.URL }

// checkReplies holds that everyone who is owed a reply has one, which the provider took once or, if it is doubtful, at most once.
func (t *Trial) checkReplies(ctx context.Context, owed map[string]bool, v *Verdict) error {
	progress := map[string]triage.Progress{}
	if err := t.eachStored(ctx, broker.SentStream, "", func(event jetstream.Msg) error {
		var p triage.Progress
		err := json.Unmarshal(event.Data(), &p)
		progress[p.Key] = p
		return err
	}); err != nil {
		return err
	}
	if err := t.eachStored(ctx, broker.OutboxStream, "", func(event jetstream.Msg) error {
		var reply triage.Reply
		err := json.Unmarshal(event.Data(), &reply)
		delete(owed, string(reply.To))
		v.Replies++
		switch state, times := progress[reply.Key()].State, t.provider.times(reply.Key()); {
		case state == triage.Doubtful && times <= 1:
			v.Doubtful, v.Unsent = v.Doubtful+1, v.Unsent+1-times
		case state != triage.Sent || times != 1:
			v.wrong("reply %s is %q, and was sent %d times", reply.Key(), state, times)
		}
		return err
	}); err != nil {
		return err
	}
	for person := range owed {
		v.wrong("%s has no reply", person)
	}
	return nil
}
