package server

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/config"
	"kwanza/consumer/broker"
	"kwanza/desk"
	"kwanza/desk/accounts"
	"kwanza/gateway/sms/smstest"
	"kwanza/triage"
)

// deskPolicy lets a rule decide, so that no test rests on a model's word.
const deskPolicy = "rules: {name: test, urgency: emergency, phrases: [sasa hivi]}\nreplies: {from_starter: on, danger: nenda hospitali}\n"

var matron = &accounts.Account{Name: "Matron", Roles: []accounts.Role{accounts.Supervisor}, Capacity: 3}

// openDesk starts a replica without notes, as `kwanza serve` would.
func openDesk(t *testing.T, policy string, options Options) *replica {
	path := policyFile(t, deskPolicy+policy)
	cfg, err := config.Read(path)
	require.NoError(t, err)
	options.Helpdesk, err = Connections(cfg)
	require.NoError(t, err)
	options.Desk, err = DeskOf(cfg)
	require.NoError(t, err)
	options.Listen = "127.0.0.1:0"
	return openReplica(t, Choices{Config: path}, options).start()
}

// awaitTicket looks at the first ticket after each signal, until it is as wanted.
func (r *replica) awaitTicket(wanted func(*desk.Conversation) bool) *desk.Conversation {
	changed := r.desk.Watch(r.Context())
	for patience := time.After(ampleTime); ; {
		if conversation, err := r.desk.Conversation(r.Context(), matron, 1, 0); err == nil && wanted(conversation) {
			return conversation
		}
		select {
		case <-changed:
		case <-patience:
			require.FailNow(r, "the ticket never came to that")
		}
	}
}

func hasReply(text string, state triage.State) func(*desk.Conversation) bool {
	return func(c *desk.Conversation) bool {
		return slices.ContainsFunc(c.Entries, func(e desk.Entry) bool { return e.Text == text && e.Delivery == state })
	}
}

func TestMessageBecomesATicketWhoseAnswerAndCorrectionGoOut(t *testing.T) {
	provider := smstest.AfricasTalking(t)
	account := provider.Account()
	t.Setenv("KEY", account.APIKey)
	t.Setenv("SECRET", account.Secret)
	r := openDesk(t, fmt.Sprintf(`sms: {region: KE, gateways: {name: main, provider: africastalking, account: %q, api_key: $KEY, secret: $SECRET, url: %q, rate: 100}}`,
		account.ID, account.URL), Options{Data: t.TempDir()})
	provider.PointAt("http://" + r.HTTP + "/sms/main")

	require.Equal(t, http.StatusOK, provider.Text("+254712345678", "natokwa na damu nyingi sasa hivi"))
	require.True(t, r.awaitTicket(hasReply("nenda hospitali", triage.Sent)).Unanswered())
	require.NoError(t, r.Streams.SendOne(t.Context(), triage.Message{From: "0712 345 678", Text: "asante"}))
	ticket := r.awaitTicket(func(c *desk.Conversation) bool { return c.Messages == 2 })

	_, err := r.desk.Next(t.Context(), matron)
	require.NoError(t, err)
	_, err = r.desk.Reply(t.Context(), matron, 1, 2, desk.Draft{Token: "a", Text: "gari linakuja"})
	require.NoError(t, err)
	r.awaitTicket(hasReply("gari linakuja", triage.Sent))
	require.Len(t, provider.Sent(), 2)
	require.Equal(t, http.StatusOK, provider.Report(provider.Sent()[1].ID, true))
	r.awaitTicket(hasReply("gari linakuja", triage.Delivered))

	_, err = r.desk.Correct(t.Context(), matron, 1, ticket.Cause, triage.Truth{Urgency: triage.High})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		corrections, _ := r.Streams.Corrections(t.Context())
		return corrections.ByKey[ticket.Cause].Urgency == triage.High
	}, ampleTime, 10*time.Millisecond)
}

func TestReplicasShareTicketsAndSignalsAndEscalateOnce(t *testing.T) {
	alerts := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		alerts <- request.Header.Get("Webhook-Signature") + string(body)
	}))
	defer receiver.Close()
	t.Setenv("SECRET", "whsec_"+base64.StdEncoding.EncodeToString(make([]byte, 32)))
	policy := fmt.Sprintf(`desk: {deadlines: {emergency: 1ms}, escalate: {webhook: {url: %q, secret: $SECRET}}}`, receiver.URL)
	database := filepath.Join(t.TempDir(), "shared.db")
	first := openDesk(t, policy, Options{Data: t.TempDir(), Database: database})
	second := openDesk(t, policy, Options{NATS: first.Streams.URL(), Data: t.TempDir(), Database: database})

	require.NoError(t, first.Streams.SendOne(t.Context(), triage.Message{From: "+254712345678", Text: "sasa hivi"}))
	alert := <-alerts
	assert.Regexp(t, `^v1,.*"ticket.escalated"`, alert)
	assert.NotRegexp(t, `712345678|sasa`, alert)

	changed := second.desk.Watch(t.Context())
	_, err := first.desk.Claim(t.Context(), matron, 1)
	require.NoError(t, err)
	<-changed
	second.awaitTicket(func(c *desk.Conversation) bool { return c.Holder == matron.Name })

	var metrics string
	for _, r := range []*replica{first, second} {
		answer, err := http.Get("http://" + r.HTTP + "/metrics")
		require.NoError(t, err)
		body, err := io.ReadAll(answer.Body)
		require.NoError(t, err)
		require.NoError(t, answer.Body.Close())
		metrics += string(body)
	}
	assert.Equal(t, 1, strings.Count(metrics, `kwanza_desk_escalations_total{urgency="emergency"} 1`))
	assert.Equal(t, 2, strings.Count(metrics, `kwanza_desk_open{urgency="emergency"} 1`))
	assert.Contains(t, metrics, `kwanza_desk_longest_wait_seconds{urgency="emergency"}`)
	assert.Empty(t, alerts)
}

func TestTheDeskHasTheRoutesAndIntentsOfTheVersionInUse(t *testing.T) {
	whole := openDesk(t, "", Options{Data: t.TempDir()})
	apart := openDesk(t, "", Options{Roles: Roles{DeskRole}, NATS: whole.Streams.URL(), Database: filepath.Join(t.TempDir(), "apart.db")})
	awaitPolicy := func(queue, intent string) {
		for _, r := range []*replica{whole, apart} {
			require.Eventually(t, func() bool {
				policy := r.desk.Settings().Policy()
				return policy.Router.Route(&triage.Result{Decision: triage.Decision{Urgency: triage.Emergency}}) == queue &&
					slices.Contains(policy.Queues, queue) && slices.Contains(policy.Intents, intent)
			}, ampleTime, 10*time.Millisecond, queue)
		}
	}
	whole.awaitReplicas(broker.Messages.Kind, 1)
	v := pushed(t, whole.Streams.Broker, broker.Messages, Choices{Model: bankFolder, Config: policyFile(t, bankPolicy+"replies: {}\nroutes: [{queue: security}]")})
	_, err := Use(t.Context(), whole.Streams.Broker, v.Name, ampleTime)
	require.NoError(t, err)
	awaitPolicy("security", "stolen_card")
	_, err = Rollback(t.Context(), whole.Streams.Broker, broker.Messages, false, ampleTime)
	require.NoError(t, err)
	awaitPolicy("on-call", "fever")
}

// BenchmarkDeskCatchesUp times the way from stored results to tickets, as when a desk is first switched on.
func BenchmarkDeskCatchesUp(b *testing.B) {
	policy := filepath.Join(b.TempDir(), "kwanza.yaml")
	require.NoError(b, os.WriteFile(policy, []byte(bankPolicy), 0o600))
	engine, err := Load(b.Context(), Choices{Model: bankFolder, Config: policy}, unlogged)
	require.NoError(b, err)
	defer engine.Close()
	options := Options{Data: b.TempDir(), Log: unlogged}
	options.Helpdesk.Region = "KE"
	serve := func(work func(*Server)) {
		s, err := Open(b.Context(), engine, options)
		require.NoError(b, err)
		defer s.Close()
		defer s.Start(b.Context())()
		work(s)
	}
	serve(func(s *Server) {
		_, err := s.Streams.Send(b.Context(), func(yield func(triage.Message, error) bool) {
			for i := range b.N {
				if !yield(triage.Message{From: triage.Scalar(fmt.Sprint("+2547", 10_000_000+i*7919%9_000_000)), Text: "what is the balance of my account"}, nil) {
					return
				}
			}
		})
		require.NoError(b, err)
		require.Eventually(b, func() bool { p, _ := s.Streams.Progress(b.Context()); return p.Finished == uint64(b.N) }, 10*ampleTime, 10*time.Millisecond)
	})
	options.Desk.On = true
	serve(func(s *Server) {
		b.ResetTimer()
		for changed, waiting := s.desk.Watch(b.Context()), 0; waiting < b.N; {
			counts, err := s.desk.Counts(b.Context(), matron)
			require.NoError(b, err)
			if waiting = counts.Sum("", 0).Waiting; waiting < b.N {
				<-changed
			}
		}
		b.StopTimer()
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "results/s")
}
