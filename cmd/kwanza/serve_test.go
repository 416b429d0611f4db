package main

import (
	"encoding/hex"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/models/starter"
	"kwanza/triage"
)

// connect returns a plain NATS client, which knows of kwanza only what its docs say.
func connect(t *testing.T, url string, options ...nats.Option) jetstream.JetStream {
	conn, err := nats.Connect(url, options...)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	return js
}

func publish(t *testing.T, js jetstream.JetStream, events ...string) {
	for _, event := range events {
		_, err := js.Publish(t.Context(), "kwanza.in.sms", []byte(event))
		require.NoError(t, err)
	}
}

func (u *user) stored(url string) []triage.Result {
	return u.results("tail", "--all", "--no-follow", "--nats", url)
}

func TestTheDemoShowsAnEmergencyAndALineThatWorks(t *testing.T) {
	u := newUser(t)
	demo := u.start("demo", "--pace", "1ms", "--nats-listen", anyPort, "--listen", anyPort)
	demo.await(&demo.stdout, `EMERGENCY +on-call .* natokwa na damu nyingi`)
	line := demo.await(&demo.stderr, ` send --nats (\S+) "(.*)"`)
	assert.Contains(t, u.run("send", "--wait", "1m", "--nats", line[1], line[2]), "EMERGENCY")
	demo.await(&demo.stdout, line[2])
	assert.Contains(t, demo.stderr.String(), "starter")
	demo.stop()
}

func TestAwkwardMessagesComeOutRight(t *testing.T) {
	const bleeding = "natokwa na damu nyingi"
	u := newUser(t)
	s := u.serve()
	js := connect(t, s.nats)
	for _, text := range []string{
		`habari\u0000 ` + bleeding, strings.ToUpper(bleeding), "habari \xff" + bleeding,
		strings.Repeat("asante kwa ujumbe wenu ", 220)[:5000-len(bleeding)-1] + " " + bleeding,
	} {
		publish(t, js, `{"from":"a","text":"`+text+`","meta":"emergency on-call"}`)
	}
	for _, sender := range []string{"+254700000001", "M PESA", "a..b", ">", ""} {
		publish(t, js, `{"from":"`+sender+`","text":"when is my next clinic visit?","meta":"normal nurses"}`)
	}
	for _, text := range []string{"", "  ", "xqzv bnmp wrtk", "asdfgh jkl", "#*&^ 9q8z"} {
		publish(t, js, `{"from":"a","text":"`+text+`","meta":"high nurses unfamiliar"}`)
	}
	s.awaitIdle()

	results := u.stored(s.nats)
	require.Len(t, results, 14)
	for _, r := range results {
		got := r.Urgency.String() + " " + r.Queue
		if r.Unfamiliar && r.Urgency == triage.High {
			got += " unfamiliar"
		}
		assert.Equal(t, string(r.Meta), `"`+got+`"`, "%.60q: %s", r.Text, r.Reason)
	}
}

func TestTheStreamGivesWhatTriageGivesEachMessageAlone(t *testing.T) {
	u := newUser(t)
	var lines []string
	for i, text := range starter.Samples() {
		lines = append(lines, fmt.Sprintf(`{"id":%d,"from":"a","text":%q}`, i, text))
	}
	u.write("all.jsonl", strings.Join(lines, "\n"))
	s := u.serve()
	publish(t, connect(t, s.nats), lines[:10]...)
	u.run("send", "--file", "all.jsonl", "--nats", s.nats)
	s.awaitIdle()

	timeless := func(results []triage.Result) []triage.Result {
		for i := range results {
			results[i].AcceptedAt, results[i].ProcessedAt = time.Time{}, time.Time{}
		}
		return results
	}
	streamed := timeless(u.stored(s.nats))
	assert.ElementsMatch(t, timeless(u.results("triage", "--file", "all.jsonl")), streamed)
	u.write("one.jsonl", lines[15])
	assert.Subset(t, streamed, timeless(u.results("triage", "--file", "one.jsonl")))
}

func TestABadRowKeepsNoOtherFromBeingSent(t *testing.T) {
	u := newBank(t)
	s := u.serve()
	u.write("some.jsonl", `{"text":"what is my balance"}`+"\n{}\n"+`{"text":"my card was stolen"}`)
	assert.Regexp(t, `some.jsonl:2: rejected.*\n2 messages accepted`, u.fail("send", "--file", "some.jsonl", "--nats", s.nats))
	s.awaitIdle()
	assert.Len(t, u.stored(s.nats), 2)
}

func TestAnyNATSClientCanWorkAQueue(t *testing.T) {
	u := newBank(t)
	js := connect(t, u.serve().nats)
	publish(t, js, `{"from":"a","text":"what is my balance"}`, `{"id":"7","from":"b","text":"my card was stolen","meta":{"n":1.50}}`)
	queue, err := js.CreateConsumer(t.Context(), "KWANZA_ROUTED", jetstream.ConsumerConfig{Durable: "desk", FilterSubject: "kwanza.routed.security.>"})
	require.NoError(t, err)
	msg, err := queue.Next(jetstream.FetchMaxWait(patience))
	require.NoError(t, err)

	var fields map[string]any
	require.NoError(t, json.Unmarshal(msg.Data(), &fields))
	assert.Equal(t, fmt.Sprint("kwanza.routed.security.emergency.", fields["key"]), msg.Subject())
	assert.Contains(t, string(msg.Data()), `"meta":{"n":1.50}`)
	for _, field := range strings.Fields("id from text urgency queue reason model policy processed_at intent confidence intents danger decided_by") {
		assert.NotEmpty(t, fields[field], field)
	}
}

func TestADeadLetterCanBeListedMendedAndResent(t *testing.T) {
	u := newBank(t)
	s := u.serve()
	u.env = append(u.env, "KWANZA_NATS="+s.nats)
	const broken = `{"from":"a","body":"my card was stolen"}`
	publish(t, connect(t, s.nats), broken)
	s.awaitMetric(`kwanza_dead_letters_total{kind="sms"} 1`)
	assert.Contains(t, u.fail("dead", "resend", "--all"), `still undecodable: "text" is missing`)

	key, cause, _ := strings.Cut(u.run("dead"), " ")
	assert.Regexp(t, `^ sms +\S+  "text" is missing\n$`, cause)
	assert.Equal(t, broken, u.run("dead", "show", key))
	u.write("mended.json", "{")
	assert.Contains(t, u.fail("dead", "resend", key, "--file", "mended.json"), "not valid JSON")
	u.write("mended.json", strings.Replace(broken, "body", "text", 1))
	u.run("dead", "resend", key, "--file", "mended.json")
	s.awaitIdle()
	assert.Empty(t, u.run("dead"))
	assert.Equal(t, triage.Emergency, u.stored(s.nats)[0].Urgency)

	publish(t, connect(t, s.nats), "{")
	s.awaitMetric(`kwanza_dead_letters_total{kind="sms"} 2`)
	other, _, _ := strings.Cut(u.run("dead"), " ")
	assert.Contains(t, u.fail("dead", "drop", key, other), "no dead letter has the key "+key)
	assert.Empty(t, u.run("dead"), "a key that is gone does not spare those after it")
}

func TestTelemetryContinuesTheTraceAndNamesNobody(t *testing.T) {
	const traceID, phone, id, word = "4bf92f3577b34da6a3ce929d0e0e4736", "254700000001", "ATXid_93", "wallet"
	u := newBank(t)
	var exported output
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&exported, r.Body) }))
	defer collector.Close()
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	s := u.serve()
	js := connect(t, s.nats)
	event := fmt.Sprintf(`{"id":%q,"from":%q,"text":"a thief took my %s and my card"}`, id, phone, word)
	_, err := js.PublishMsg(t.Context(), &nats.Msg{Subject: "kwanza.in.sms", Data: []byte(event), Header: nats.Header{
		"Traceparent": {"00-" + traceID + "-00f067aa0ba902b7-01"}, "baggage": {"phone=" + phone},
	}})
	require.NoError(t, err)
	publish(t, js, event[:len(event)-1])
	s.awaitMetric(`kwanza_results_total{decided_by="encoder",kind="sms",queue="security",urgency="emergency"} 1`)
	s.awaitIdle()

	_, visible := s.get("/metrics", "")
	for _, name := range []string{"KWANZA_DEAD", "KWANZA_ROUTED"} {
		stream, err := js.Stream(t.Context(), name)
		require.NoError(t, err)
		record, err := stream.GetMsg(t.Context(), 1)
		require.NoError(t, err)
		visible += fmt.Sprint(record.Subject, record.Header)
	}
	assert.Contains(t, visible, "traceparent:[00-"+traceID)
	s.stop()

	rawID, err := hex.DecodeString(traceID)
	require.NoError(t, err)
	spans := []string{"process kwanza.in.sms", "tokenize", "infer", "route", "store"}
	assert.Equal(t, len(spans), strings.Count(exported.String(), string(rawID)))
	for _, span := range spans {
		assert.Contains(t, exported.String(), span)
	}
	for _, private := range []string{phone, id, word} {
		assert.NotContains(t, visible+exported.String()+s.stderr.String(), private)
	}
}

func TestNothingListensBeyondLoopbackWithoutAToken(t *testing.T) {
	u := newBank(t)
	assert.Contains(t, u.fail("serve", "--listen", ":0", "--nats-listen", anyPort), "KWANZA_HTTP_TOKEN")
	assert.Contains(t, u.fail("serve", "--listen", anyPort, "--nats-listen", "0.0.0.0:0"), "KWANZA_NATS_TOKEN")

	s := u.serve("--http-token", "web", "--nats-token", "bus")
	for token, want := range map[string]int{"web": http.StatusOK, "bus": http.StatusUnauthorized} {
		status, _ := s.get("/metrics", token)
		assert.Equal(t, want, status)
	}
	assert.Contains(t, u.fail("send", "--nats", s.nats, "hello"), "Authorization Violation")
	assert.Contains(t, u.run("send", "--wait", "1m", "--nats", s.nats, "--nats-token", "bus", "what is my balance"), "tellers")

	data, err := os.Stat(u.dir + "/kwanza-data")
	require.NoError(t, err)
	assert.Equal(t, "drwx------", data.Mode().String())
}
