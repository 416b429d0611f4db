package main

import (
	"bufio"
	"encoding/base64"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/triage"
)

// newClinic is a user whose policy names the tiny models, and has more after it.
func newClinic(t *testing.T, more string) *user {
	u := newUser(t)
	u.write("kwanza.yaml", "model: "+testdata+`/bank
intents: {stolen_card: emergency, balance: normal, opening_hours: low}
notes:
  model: `+testdata+`/clinic
  reviews: [{name: low mood, domain: Mood, sentiment: Negative, urgency: high, queue: psychiatry}]
`+more)
	return u
}

func (u *user) notes(args ...string) (results []triage.Enriched) {
	for line := range strings.Lines(u.run(append(args, "--json")...)) {
		var result triage.Enriched
		require.NoError(u, json.Unmarshal([]byte(line), &result))
		results = append(results, result)
	}
	return results
}

// awaitCurrent waits for the index to hold just these texts.
func (u *user) awaitCurrent(texts ...string) {
	require.Eventually(u, func() bool {
		var current []string
		for _, note := range u.notes("findings") {
			current = append(current, note.Text)
		}
		return slices.Equal(slices.Sorted(slices.Values(current)), texts)
	}, patience, 10*poll)
}

func documentReference(version int, status, contentType, text string) string {
	return fmt.Sprintf(`{"resourceType": "DocumentReference", "id": "d", "meta": {"versionId": "%d"}, "status": %q, "subject": {"reference": "Patient/1"},
		"content": [{"attachment": {"contentType": %q, "data": %q}}]}`, version, status, contentType, base64.StdEncoding.EncodeToString([]byte(text)))
}

func (s serving) postFHIR(resource string) {
	response, err := http.Post("http://"+s.http+"/fhir", "application/fhir+json", strings.NewReader(resource))
	require.NoError(s, err)
	defer response.Body.Close()
	require.Less(s, response.StatusCode, 300)
}

func mdm(hospital, text string) string {
	return "MSH|^~\\&|EHR|" + hospital + "|||20240301120000||MDM^T02|77|P|2.5||||||8859/1\rPID|1||123^^^" + hospital + "^MR\r" +
		"TXA|1|DS|TX|20240301||||||||doc1|||||AU\rOBX|1|TX|note||" + text + "||||||F\r"
}

func TestNotesFromEverySourceComeOutAsEnrichShowsThem(t *testing.T) {
	u := newClinic(t, "")
	s := u.serve("--mllp-listen", anyPort)
	sent := u.notes("send", "--nats", s.nats, "--patient", "p1", "She is sad. No fever but has cough.")[0]
	assert.Equal(t, []any{"psychiatry", triage.High}, []any{sent.Queue, sent.Urgency})
	assert.Equal(t, u.notes("enrich", sent.Text)[0].Findings, sent.Findings)
	assert.Regexp(t, `(?s)high +psychiatry.*Mood +Negative.*fever \(absent\) +Is_negated: No`, u.run("enrich", sent.Text))

	connection, err := net.Dial("tcp", s.await(&s.stderr, `mllp=(\S+)`)[1])
	require.NoError(t, err)
	defer connection.Close()
	for _, message := range []string{mdm("A", "Has fever.\\.br\\39\xb0C"), mdm("B", "Has cough."), "MSH|^~\\&|EHR|A|||20240301||ADT^A01|77|P|2.5\r"} {
		fmt.Fprint(connection, "\x0b"+message+"\x1c\r")
		answer, err := bufio.NewReader(connection).ReadString('\x1c')
		require.NoError(t, err)
		assert.Contains(t, answer, "MSA|AA|77")
	}
	s.awaitMetric(`kwanza_skipped_total{type="ADT^A01"} 1`)
	s.postFHIR(documentReference(1, "current", "text/html", "<p>Has rash.</p>"))
	u.awaitCurrent("Has cough.", "Has fever.\n39°C", "Has rash.", sent.Text)

	assert.Equal(t, "A|123\n  2024-03-01  fever                        Has fever.\n", u.run("cohort", "--has", "Fever"))
	u.run("cohort", "--has", "cough", "--lacks", "fever", "--sentiment", "mood=negative", "--out", "cohort.csv")
	sheet, err := os.ReadFile(filepath.Join(u.dir, "cohort.csv"))
	require.NoError(t, err)
	assert.Regexp(t, `p1,.*has cough,.*No fever but has cough\.`, string(sheet))
	assert.NotContains(t, string(sheet), "B|123")
	s.stop()
	assert.NotRegexp(t, `fever|cough|\|123`, s.stderr.String())
}

func TestAnUnreadableAttachmentIsADeadLetterThatCanBeMended(t *testing.T) {
	u := newClinic(t, "")
	s := u.serve()
	scan := documentReference(1, "current", "application/pdf", "%PDF")
	s.postFHIR(scan)
	letter := u.run("dead", "--nats", s.nats)
	assert.Regexp(t, `^\w+  fhir .*application/pdf`, letter)
	key := strings.Fields(letter)[0]
	assert.Contains(t, u.fail("dead", "--nats", s.nats, "resend", key), "application/pdf")
	u.write("scan.json", scan)
	assert.Contains(t, u.fail("enrich", "--file", "scan.json"), "application/pdf")

	u.write("typed.json", documentReference(1, "current", "text/plain", "Has pain."))
	u.run("dead", "--nats", s.nats, "resend", key, "--file", "typed.json")
	u.awaitCurrent("Has pain.")
	assert.Empty(t, u.run("dead", "--nats", s.nats))
	s.stop()
}

func TestAResultThatOutgrowsAMessageComesOutWholeThroughAKill(t *testing.T) {
	u := newClinic(t, "")
	const sentences = 9000
	u.write("long.txt", strings.Repeat("No fever but has cough.\n", sentences))
	s := u.serve()
	u.run("send", "--nats", s.nats, "--patient", "p1", "--file", "long.txt")
	s.kill()
	s = u.serve()
	s.awaitMetric(`kwanza_backlog{kind="note"} 0`)
	results := u.notes("tail", "--nats", s.nats, "--notes", "--all", "--no-follow")
	require.Len(t, results, 1)
	assert.Len(t, results[0].Entities, 3*sentences)
	assert.Equal(t, sentences, strings.Count(results[0].Text, "cough"))
	encoded, err := results[0].Encode()
	require.NoError(t, err)
	assert.Greater(t, len(encoded), 3<<20)
	u.awaitCurrent(results[0].Text)
	s.stop()
}

func TestTheEHRKeepsOnlyTheCurrentVersionsFindings(t *testing.T) {
	var mutex sync.Mutex
	stored := map[string]string{}
	ehr := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mutex.Lock()
		defer mutex.Unlock()
		stored[r.Method+r.URL.Path] = string(body)
	}))
	defer ehr.Close()
	await := func(resources, standing int, finding string) {
		require.Eventually(t, func() bool {
			mutex.Lock()
			defer mutex.Unlock()
			left := slices.DeleteFunc(slices.Collect(maps.Values(stored)), func(body string) bool { return strings.Contains(body, "entered-in-error") })
			return len(stored) == resources && len(left) == standing && strings.Contains(strings.Join(left, ""), finding)
		}, patience, poll)
	}
	u := newClinic(t, "ehr: {fhir_server: "+ehr.URL+", write_findings: on}")
	s := u.serve()
	s.postFHIR(documentReference(2, "current", "text/plain", "Has cough."))
	await(1, 1, "cough")
	s.postFHIR(documentReference(1, "current", "text/plain", "Has fever."))
	s.postFHIR(documentReference(3, "current", "text/plain", "Has rash."))
	await(2, 1, "rash")
	assert.Contains(t, u.run("findings", "--fhir"), `"resourceType":"Observation"`)
	s.postFHIR(documentReference(4, "entered-in-error", "text/plain", "Has rash."))
	await(2, 0, "")
	s.stop()
}

func TestNotesAreRefusedAnUnsafeSetUp(t *testing.T) {
	u := newUser(t)
	serve := []string{"serve", "--listen", anyPort, "--nats-listen", anyPort}
	assert.Contains(t, u.fail(append(serve, "--mllp-listen", ":0")...), "--mllp-cert, --mllp-key and --mllp-ca")
	u.write("kwanza.yaml", "ehr: {fhir_server: 'http://127.0.0.1:1', write_findings: on}")
	assert.Contains(t, u.fail(serve...), "ehr.write_starter_findings: on")
}

func TestAModelForNotesIsTrainedScoredAndGivenAPolicy(t *testing.T) {
	u := newUser(t)
	data := testdata + "/clinic.jsonl"
	assert.Contains(t, u.run("train", "notes", "--data", data, "--encoder", testdata+"/bert", "--epochs", "1", "--out", "model"), "Wrote model")
	u.run("init", "--model", "model")
	assert.Regexp(t, `Notes are read by model@\w+, with 0 reviews`, u.run("check"))
	scores := u.run("eval", "--model", testdata+"/clinic", "--data", data, "--relations", "Is_neg*")
	assert.Regexp(t, `(?s)entities +115 +1.000.*Is_negated.*accuracy is 100.0%`, scores)
	assert.NotContains(t, scores, "Is_located")
	assert.Contains(t, u.run("eval", "--model", "model", "--data", data, "--float"), "model-float@")
	assert.Regexp(t, `(?s)Entities, with both edges.*augment.*Relations,`,
		u.run("train", "compare", "notes", "--data", data, "--encoder", testdata+"/bert", "--epochs", "1", "--seeds", "1"))
}
