package console

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stretchr/testify/require"

	"kwanza/consumer/broker"
	"kwanza/desk"
	"kwanza/desk/accounts"
	"kwanza/desk/findings"
	"kwanza/desk/store/storetest"
	"kwanza/gateway/sms"
	"kwanza/gateway/sms/pretend"
	"kwanza/helpdesk/api"
	"kwanza/triage"
	"kwanza/triage/prose"
)

const (
	password = "four words will do"
	number   = "+254700000001"
	// hostile is in every text and label that a sender or a colleague controls.
	hostile = `=1+1 "'><script>alert(1)</script>`
	// Each kind of patient data has a word of its own, by which a test finds it in any answer.
	smsWord, noteWord, deadSMSWord, deadNoteWord = "kichwa", "lymphoma", "undecodedsms", "undecodednote"
)

var messageKey, noteKey, deadSMSKey, deadNoteKey = keyOf(1), keyOf(2), keyOf(3), keyOf(4)

func keyOf(n int) string { return fmt.Sprintf("%032x", n) }

// site is a console with one of everything. Its ticket waits in the queue nurses.
type site struct {
	*testing.T
	*console
	server     *httptest.Server
	operations huma.API
	letters    *letterBox
	history    []triage.Past
}

func newSite(t *testing.T, changes ...func(*desk.Settings)) *site {
	t.Parallel()
	db, quiet, mux := storetest.Open(t, filepath.Join(t.TempDir(), "kwanza.db")), slog.New(slog.DiscardHandler), http.NewServeMux()
	settings := desk.Settings{
		Lease: 5 * time.Minute, Deadlines: map[triage.Urgency]time.Duration{triage.Emergency: time.Hour, triage.High: time.Hour, triage.Normal: time.Hour, triage.Low: time.Hour},
		Numbers: supervisors,
		Policy: func() desk.Policy {
			return desk.Policy{Queues: []string{"nurses", "service"}, Intents: []string{"fever", hostile}}
		},
		Canned: []desk.Canned{{Name: hostile, Text: triage.Wording{{Text: "canned " + hostile}}}},
	}
	for _, change := range changes {
		change(&settings)
	}
	s := &site{T: t, operations: newAPI(t, mux, quiet), letters: &letterBox{letters: []broker.DeadLetter{
		{Key: deadSMSKey, Kind: "sms", Cause: hostile, Data: []byte(deadSMSWord + " " + number + " </textarea>" + hostile)},
		{Key: deadNoteKey, Kind: "hl7", Cause: hostile, Data: []byte(deadNoteWord + "\r" + hostile)},
	}}}
	phones := pretend.New(pretend.Phone{Name: "Wanjiru", Number: "+254700000009"})
	phones.Tell = func(context.Context, sms.Callback) error { return nil }
	s.console = newConsole(Options{
		DB: db, Desk: desk.New(db, settings), Accounts: accounts.NewDirectory(db), Findings: findings.NewIndex(db), Letters: s.letters, Phones: phones,
		IsStarter: func(model string) bool { return model == "starter" }, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		History: func(_ context.Context, _, _ time.Time, corrected bool) iter.Seq2[triage.Past, error] {
			return withoutErrors(slices.DeleteFunc(slices.Clone(s.history), func(past triage.Past) bool { return corrected && past.Truth == triage.Truth{} }))
		},
	})
	s.mount(mux, s.operations)
	s.server = httptest.NewServer(mux)
	t.Cleanup(s.server.Close)

	s.receive(messageKey, number, triage.High, hostile+" "+smsWord+" 0711 222 333")
	text := []rune(noteWord + " 😀 " + hostile)
	require.NoError(t, s.Findings.Put(t.Context(), &triage.Enriched{
		Note: triage.Note{Patient: hostile, Type: hostile, Text: string(text)}, Key: noteKey, Queue: "oncology", Urgency: triage.High, Reason: hostile, Model: "starter",
		AcceptedAt: time.Now(), Findings: triage.Findings{
			Entities:   []triage.Entity{{ID: "T1", Type: hostile, Span: prose.Span{Start: 11, End: len(text)}, Text: hostile, Assertion: prose.Absent}},
			Relations:  []triage.Relation{{Type: hostile, Head: "T1", Tail: "T1"}},
			Sentiments: []triage.Sentiment{{Domain: hostile, Sentiment: hostile, Span: prose.Span{End: len(text)}}},
		},
	}))
	return s
}

func newAPI(t *testing.T, mux *http.ServeMux, log *slog.Logger) huma.API {
	b, err := broker.Embed(t.TempDir(), "127.0.0.1:0", broker.Access{}, log)
	require.NoError(t, err)
	t.Cleanup(b.Close)
	retention := triage.DefaultRetention
	retention.MaxBytes = 200 << 20
	streams, err := b.Prepare(t.Context(), retention, 0)
	require.NoError(t, err)
	_, err = streams.PrepareReplies(t.Context(), 0)
	require.NoError(t, err)
	operations, err := api.New(t.Context(), mux, api.Options{Broker: b, Log: log})
	require.NoError(t, err)
	return operations
}

func (s *site) receive(key, from string, urgency triage.Urgency, text string) {
	meta, err := json.Marshal(map[string]string{"county": hostile})
	require.NoError(s, err)
	result := triage.Result{
		From: triage.Scalar(from), Text: text, Meta: jsontext.Value(meta), Key: key, Queue: "nurses", Model: "starter",
		Urgency: urgency, Reason: hostile, Intent: hostile, Intents: []triage.IntentScore{{Intent: hostile, Confidence: 0.9}},
	}
	require.NoError(s, s.Desk.Receive(s.Context(), &result))
	s.history = append(s.history, triage.Past{Result: result})
}

func withoutErrors[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

type letterBox struct {
	mu      sync.Mutex
	letters []broker.DeadLetter
	resent  []string
}

func (b *letterBox) DeadLetters(context.Context) iter.Seq2[broker.DeadLetter, error] {
	b.mu.Lock()
	defer b.mu.Unlock()
	return withoutErrors(slices.Clone(b.letters))
}

func (b *letterBox) DeadLetter(ctx context.Context, key string) (broker.DeadLetter, error) {
	for letter, err := range b.DeadLetters(ctx) {
		if letter.Key == key {
			return letter, err
		}
	}
	return broker.DeadLetter{}, broker.ErrNoLetter
}

func (b *letterBox) Resend(ctx context.Context, letter broker.DeadLetter) error {
	b.mu.Lock()
	b.resent = append(b.resent, string(letter.Data))
	b.mu.Unlock()
	return b.Drop(ctx, letter)
}

func (b *letterBox) Drop(_ context.Context, letter broker.DeadLetter) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.letters = slices.DeleteFunc(b.letters, func(l broker.DeadLetter) bool { return l.Key == letter.Key })
	return nil
}

// visitor has a browser without the script, and a token. A stranger has neither secret.
type visitor struct {
	*site
	who            account
	session, token string
}

func (s *site) stranger() *visitor { return &visitor{site: s} }

func (s *site) signIn(name string, queues []string, roles ...accounts.Role) *visitor {
	_, link, err := s.Accounts.Add(s.Context(), accounts.Operator, accounts.Account{Name: name, Roles: roles, Queues: queues})
	require.NoError(s, err)
	session, err := s.Accounts.SetPassword(s.Context(), link, "", password, "")
	require.NoError(s, err)
	token, err := s.Accounts.CreateToken(s.Context(), session.Account, "tests")
	require.NoError(s, err)
	return &visitor{s, session.Account, session.Secret, token}
}

type answer struct {
	status int
	header http.Header
	body   string
}

// start takes headers as pairs of name and value, and follows no redirect.
func (v *visitor) start(method, path, body string, headers ...string) *http.Response {
	request, err := http.NewRequestWithContext(v.Context(), method, v.server.URL+path, strings.NewReader(body))
	require.NoError(v, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := v.server.Client().Transport.RoundTrip(request)
	require.NoError(v, err)
	return response
}

func (v *visitor) send(method, path, body string, headers ...string) answer {
	response := v.start(method, path, body, headers...)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(v, err)
	return answer{response.StatusCode, response.Header, string(data)}
}

func (v *visitor) cookie() string { return sessionCookie + "=" + v.session }

func (v *visitor) get(path string) answer {
	return v.send(http.MethodGet, path, "", "Cookie", v.cookie())
}

func (v *visitor) post(path string, form url.Values, headers ...string) answer {
	return v.send(http.MethodPost, path, form.Encode(), append(headers, "Cookie", v.cookie(), "Content-Type", "application/x-www-form-urlencoded")...)
}

func (v *visitor) call(method, path, body string) answer {
	return v.send(method, apiPrefix+path, body, "Authorization", "Bearer "+v.token)
}
