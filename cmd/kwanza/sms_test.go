package main

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/gateway/sms/smstest"
	"kwanza/triage"
)

const stolen, balance, hours = "my card was stolen", "what is my balance", "when do you open"

// line is a bank with a gateway at a provider's stand-in, on an address that outlasts restarts.
type line struct {
	*user
	*smstest.Provider
	serving serving
	address string
}

var standIns = map[string]func(testing.TB) *smstest.Provider{"africastalking": smstest.AfricasTalking, "twilio": smstest.Twilio}

func eachProvider(t *testing.T, rate int, test func(*line)) {
	t.Parallel()
	for name := range standIns {
		t.Run(name, func(t *testing.T) { test(newLine(t, name, rate, "")) })
	}
}

func newLine(t *testing.T, provider string, rate int, more string) *line {
	listener, err := net.Listen("tcp", anyPort)
	require.NoError(t, err)
	l := &line{user: newUser(t), Provider: standIns[provider](t), address: listener.Addr().String()}
	l.PointAt("http://" + l.address + "/sms/main")
	account := l.Account()
	l.env = append(l.env, "KEY="+account.APIKey, "SECRET="+cmp.Or(account.Secret, "unused"))
	l.write("kwanza.yaml", fmt.Sprintf(`model: %s/bank
notes: off
intents: {stolen_card: emergency, balance: normal, opening_hours: low}
routes: [{queue: security, urgency: emergency}, {queue: tellers}]
replies: {danger: {sw: tumezuia, en: card stolen and blocked}, sensitive: [], intents: {opening_hours: eight to four}, confidence: 50%%}
sms:
  region: KE
  public_url: http://%s
  gateways: {name: main, provider: %s, account: %q, api_key: $KEY, secret: $SECRET, from: %q, url: %q, rate: %d}
%s`, testdata, l.address, provider, account.ID, account.From, account.URL, rate, more))
	require.NoError(t, listener.Close())
	return l
}

func (l *line) open() {
	l.serving = l.serve("--listen", l.address)
	l.env = append(l.env, "KWANZA_NATS="+l.serving.nats)
}

func (l *line) restart(meanwhile func()) {
	l.serving.kill()
	l.env = l.env[:len(l.env)-1]
	meanwhile()
	l.open()
}

func (l *line) text(from, body string) { require.Equal(l, http.StatusOK, l.Text(from, body)) }

func (l *line) stored() []triage.Result { return l.results("tail", "--all", "--no-follow") }

// settle returns who has had which words, once no part has work left.
func (l *line) settle() (sent []string) {
	busy := regexp.MustCompile(`(?m)^kwanza_(reader_)?backlog\S* [^0]`)
	// Work moves on while the parts are being asked, so one look could miss it at every stage but all.
	for idle := 0; idle < 5; idle++ {
		require.Eventually(l, func() bool {
			_, metrics := l.serving.get("/metrics", "")
			if busy.MatchString(metrics) {
				idle = 0
			}
			return !busy.MatchString(metrics)
		}, patience, poll)
	}
	for _, sms := range l.Sent() {
		sent = append(sent, sms.To+" "+strings.Split(sms.Text, "\n")[0])
	}
	return sent
}

func (l *line) states() (states []string) {
	for entry := range strings.Lines(l.run("outbox", "--all", "--json")) {
		var p triage.Progress
		require.NoError(l, json.Unmarshal([]byte(entry), &p))
		states = append(states, string(p.State))
	}
	return states
}

func TestADangerIsAnsweredOnceWhereItWasWrittenAndItsDeliveryIsKnown(t *testing.T) {
	eachProvider(t, 100, func(l *line) {
		l.open()
		var retries sync.WaitGroup
		for range 5 {
			retries.Go(func() { assert.Equal(l, http.StatusOK, l.TextAs("one", "0110000001", stolen, time.Now())) })
		}
		retries.Wait()
		for i, spelling := range []string{"254110000001", "+254 110 000 001", " 254110000001"} {
			require.Equal(l, http.StatusOK, l.TextAs(fmt.Sprint("again", i), spelling, stolen, time.Now()))
		}
		l.text("+254110000002", "\xed\xa0\xbd "+balance)
		assert.Equal(l, []string{"+254110000001 tumezuia"}, l.settle())
		results := l.stored()
		assert.Len(l, results, 5)
		assert.Len(l, slices.DeleteFunc(results, func(r triage.Result) bool { return r.From != "+254110000001" }), 4)

		reply := l.Sent()[0]
		assert.Equal(l, []string{l.Account().From, "tumezuia\ncard stolen and blocked"}, []string{reply.From, reply.Text})
		require.Equal(l, http.StatusOK, l.Report(reply.ID, true))
		assert.Equal(l, []string{"delivered"}, l.states())
		_, metrics := l.serving.get("/metrics", "")
		assert.NotRegexp(l, `110000001|stolen and`, metrics+l.serving.stderr.String())
	})
}

func TestOptOutsAreRespectedAndTheirDangersStillQueued(t *testing.T) {
	eachProvider(t, 100, func(l *line) {
		l.open()
		l.text("+254110000001", "STOP")
		l.text("+254110000002", "Stop. Thank you")
		require.Equal(l, http.StatusOK, l.OptOut("+254110000003"))
		l.text("+254110000004", "STOP")
		l.text("+254110000004", "START")
		for n := 1; n <= 5; n++ {
			l.text(fmt.Sprint("+25411000000", n), stolen+" and it won't stop")
		}
		require.Equal(l, http.StatusOK, l.TextAs("early", "+254110000002", balance, time.Now()))
		l.settle()
		l.text("+254110000002", "STOP")
		require.Equal(l, http.StatusOK, l.TextAs("early", "+254110000002", balance, time.Now()), "a provider's repeat")
		assert.ElementsMatch(l, []string{"+254110000004 tumezuia", "+254110000005 tumezuia"}, slices.DeleteFunc(l.settle(), func(sent string) bool { return !strings.HasSuffix(sent, "tumezuia") }))

		keys := map[triage.Scalar]string{}
		for _, result := range l.results("tail", "--all", "--no-follow", "--queue", "security") {
			keys[result.From] = result.Key
		}
		l.run("outbox", "reply", keys["+254110000001"], "wrote since")
		l.run("outbox", "reply", keys["+254110000002"], "has not")
		assert.Subset(l, l.settle(), []string{"+254110000001 wrote since"})
		assert.Regexp(l, `^\w+ .* failed +main +the person has opted out\n$`, l.run("outbox"))
	})
}

func TestAMachineThatAnswersEveryReplyStartsNoLoop(t *testing.T) {
	l := newLine(t, "africastalking", 100, "")
	l.open()
	l.OnSend(func(sms smstest.SentSMS) smstest.Outcome {
		for _, from := range []string{sms.To, "40404", "SAFARICOM"} {
			l.Text(from, stolen)
			l.Text(from, hours)
		}
		return smstest.Accept
	})
	l.text("+254110000001", stolen)
	assert.ElementsMatch(t, []string{"+254110000001 tumezuia", "+254110000001 eight to four"}, l.settle())
}

func TestStaleReplayedAndHandSentMessagesGetNoReply(t *testing.T) {
	l := newLine(t, "africastalking", 100, "")
	l.open()
	require.Equal(t, http.StatusOK, l.TextAs("old", "+254110000001", stolen, time.Now().Add(-time.Hour)))
	l.run("send", "--from", "+254110000002", stolen)
	l.write("again.jsonl", `{"from":"+254110000003","gateway":"main","text":"`+stolen+`"}`)
	l.run("replay", "--file", "again.jsonl", "--to", "kwanza.in.sms")
	assert.Empty(t, l.settle())
	assert.Len(t, l.stored(), 3)
}

func TestARefusedSendIsTriedAgainAndADoubtfulOneNever(t *testing.T) {
	eachProvider(t, 100, func(l *line) {
		l.open()
		var throttled atomic.Bool
		l.OnSend(func(sms smstest.SentSMS) smstest.Outcome {
			if sms.To == "+254110000001" && !throttled.Swap(true) {
				return smstest.Throttle
			}
			return map[string]smstest.Outcome{"+254110000002": smstest.HangUp, "+254110000003": smstest.Reject}[sms.To]
		})
		for n := 1; n <= 3; n++ {
			l.text(fmt.Sprint("+25411000000", n), stolen)
		}
		assert.ElementsMatch(l, []string{"+254110000001 tumezuia", "+254110000002 tumezuia"}, l.settle())
		assert.ElementsMatch(l, []string{"sent", "doubtful", "failed"}, l.states())

		l.OnSend(nil)
		key := regexp.MustCompile(`(\w{32}) .* doubtful`).FindStringSubmatch(l.run("outbox"))[1]
		l.run("outbox", "resend", key)
		assert.Contains(l, l.fail("outbox", "resend", key), "resent already")
		assert.Len(l, l.settle(), 3)
		assert.NotContains(l, l.run("outbox"), key)
	})
}

func TestAnEmergencysReplyPassesThoseThatWaitForTheRate(t *testing.T) {
	l := newLine(t, "twilio", 2, "")
	l.open()
	for n := range 300 {
		l.text(fmt.Sprintf("+254110001%03d", n), hours)
	}
	l.text("+254110000001", stolen)
	place := func() int {
		return slices.IndexFunc(l.Sent(), func(sms smstest.SentSMS) bool { return sms.To == "+254110000001" })
	}
	require.Eventually(t, func() bool { return place() >= 0 }, patience, poll)
	assert.Less(t, place(), 200)
}

func TestAfterAKillEachMessageHasOneResultAndNoReplyWentTwice(t *testing.T) {
	eachProvider(t, 1000, func(l *line) {
		const senders = 120
		l.open()
		var writing sync.WaitGroup
		for n := range senders * 2 / 3 {
			writing.Go(func() { l.Text(fmt.Sprintf("+254110001%03d", n), stolen) })
		}
		require.Eventually(l, func() bool { return len(l.Sent()) > 0 }, patience, time.Millisecond)
		l.restart(func() {
			for n := senders * 2 / 3; n < senders; n++ {
				assert.Zero(l, l.TextAs(fmt.Sprint(n), fmt.Sprintf("+254110001%03d", n), stolen, time.Now()))
			}
			writing.Wait()
		})
		require.Eventually(l, func() bool { return len(l.stored()) >= senders }, patience, 25*poll)
		require.Equal(l, http.StatusOK, l.TextAs(fmt.Sprint(senders-1), fmt.Sprintf("+254110001%03d", senders-1), stolen, time.Now()), "a late retry")

		sent, states := l.settle(), l.states()
		assert.Len(l, l.stored(), senders)
		assert.Len(l, slices.Compact(slices.Sorted(slices.Values(sent))), len(sent))
		assert.Len(l, states, senders)
		assert.Subset(l, []string{"sent", "doubtful"}, states)
		assert.GreaterOrEqual(l, len(sent), len(slices.DeleteFunc(states, func(state string) bool { return state != "sent" })))
	})
}

func TestAStrangersRequestStoresNothing(t *testing.T) {
	eachProvider(t, 1, func(l *line) {
		l.open()
		status := func(path, body string, headers ...string) int {
			request, err := http.NewRequestWithContext(l.Context(), http.MethodPost, "http://"+l.address+path, strings.NewReader(body))
			require.NoError(l, err)
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			for _, name := range headers {
				request.Header.Set(name, "10.0.0.1")
			}
			response, err := http.DefaultClient.Do(request)
			require.NoError(l, err)
			require.NoError(l, response.Body.Close())
			return response.StatusCode
		}
		const form = "id=1&from=0110000001&text=a&MessageSid=SM1&From=0110000001&Body=a"
		assert.Equal(l, []int{401, 401, 413, 401, 401}, []int{
			status("/sms/main", form), status("/sms/main/a-wrong-secret-of-length", form, "X-Twilio-Signature"),
			status("/sms/main/"+cmp.Or(l.Account().Secret, "a"), form+strings.Repeat("a", 300<<10)),
			status("/api/v1/messages", `{"from":"a","text":"a"}`), status("/metrics", "", "X-Forwarded-For"),
		})
		l.settle()
		assert.Empty(l, l.stored())
	})
}

func TestAnotherHelpdeskGetsItsQueuesSignedAndTheMostUrgentFirstAfterAnOutage(t *testing.T) {
	const secret = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE="
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	var up atomic.Bool
	var got output
	desk := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var result triage.Result
		if body, _ := io.ReadAll(r.Body); !up.Load() || verifier.Verify(body, r.Header) != nil || json.Unmarshal(body, &result) != nil || result.Key != r.Header.Get("Idempotency-Key") {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			fmt.Fprint(&got, result.Urgency.String()[:1])
		}
	}))
	t.Cleanup(desk.Close)
	l := newLine(t, "twilio", 100, "webhooks: {name: desk, url: "+desk.URL+", secret: $DESK}")
	l.env = append(l.env, "DESK="+secret)
	l.open()
	l.write("day.txt", strings.Repeat(hours+"\n"+balance+"\n"+stolen+"\n", 20))
	l.run("send", "--file", "day.txt")
	l.serving.awaitIdle()
	up.Store(true)
	l.settle()
	// Those that were tried in the outage come when their pause is over.
	order := got.String()
	assert.Equal(t, []int{20, 20, 20}, []int{strings.Count(order, "e"), strings.Count(order, "n"), strings.Count(order, "l")})
	assert.Regexp(t, `e{5}.*n{5}.*l{5}`, order)
}

func TestTheAPITakesAMessageAndItsReplyWithATokenUntilThatIsRevoked(t *testing.T) {
	l := newLine(t, "twilio", 100, "")
	l.open()
	token := strings.TrimSpace(l.run("token", "create", "app", "--can", "send,read,reply"))
	post := func(what, body string) (key string) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+l.address+"/api/v1/"+what, strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		var accepted triage.Progress
		require.NoError(t, json.UnmarshalRead(response.Body, &accepted))
		return accepted.Key
	}
	key := post("messages", `{"from":"0110000001","text":"`+balance+`"}`)
	_, result := l.serving.get("/api/v1/results/"+key+"?wait=30s", token)
	assert.Contains(t, result, `"intent":"balance"`)
	for range 2 {
		key = post("replies", `{"id":1,"to":"0110 000 001","text":"nil"}`)
	}
	assert.Equal(t, []string{"+254110000001 nil"}, l.settle())
	_, progress := l.serving.get("/api/v1/replies/"+key, token)
	assert.Contains(t, progress, `"state":"sent"`)

	l.run("token", "revoke", "app")
	require.Eventually(t, func() bool {
		status, _ := l.serving.get("/api/v1/replies/"+key, token)
		return status == http.StatusUnauthorized
	}, patience, poll)
}

func TestTheDemoHeedsNoConfiguration(t *testing.T) {
	l := newLine(t, "twilio", 100, "")
	l.env = append(l.env, "KWANZA_CONFIG=kwanza.yaml")
	demo := l.start("demo", "--listen", l.address, "--nats-listen", anyPort)
	demo.await(&demo.stderr, "Try your own")
	assert.Equal(t, http.StatusNotFound, l.Text("+254110000001", stolen))
	demo.stop()
}
