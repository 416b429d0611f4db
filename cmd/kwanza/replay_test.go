package main

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// replayed is the part of a report that these tests read.
type replayed struct {
	Events     int      `json:"events"`
	Labelled   int      `json:"labelled"`
	Notices    []string `json:"notices"`
	Candidates []struct {
		TrainedOn int                `json:"trained_on"`
		Metrics   map[string]float64 `json:"metrics"`
	} `json:"candidates"`
}

func (u *user) replay(args ...string) (report replayed) {
	require.NoError(u, json.Unmarshal([]byte(u.run(append([]string{"replay", "--report", "-"}, args...)...)), &report))
	return report
}

// streams describes every stream and its durable consumers.
func (s serving) streams() (lines []string) {
	conn, err := nats.Connect(s.nats)
	require.NoError(s, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	require.NoError(s, err)
	for info := range js.ListStreams(s.Context()).Info() {
		lines = append(lines, fmt.Sprint(info.Config.Name, info.State.FirstSeq, info.State.LastSeq, info.State.Bytes))
		stream, err := js.Stream(s.Context(), info.Config.Name)
		require.NoError(s, err)
		for consumer := range stream.ListConsumers(s.Context()).Info() {
			if consumer.Config.Durable != "" {
				lines = append(lines, fmt.Sprint(consumer.Name, consumer.Delivered.Consumer, consumer.AckFloor.Stream))
			}
		}
	}
	return lines
}

func TestReplayJudgesTheStreamAndChangesNothing(t *testing.T) {
	u := newBank(t)
	s := u.serve()
	u.env = append(u.env, "KWANZA_NATS="+s.nats)
	u.write("day.txt", strings.Repeat("my card was stolen, call 0712 345 678\nwhat is my balance\n<script>=1+1</script>\n", 100))
	u.run("send", "--file", "day.txt")
	s.awaitIdle()
	first := u.results("tail", "--all", "--no-follow", "--urgency", "emergency")[0]
	u.run("feedback", first.Key, "--intent", "stolen_card", "--by", "supervisor")
	assert.Contains(t, u.fail("feedback", strings.Repeat("0", 32), "--urgency", "low", "--by", "supervisor"), "no message has the key")

	before := s.streams()
	same := u.replay("--require", "changed==0", "--require", "danger_recall>=0.95")
	assert.Equal(t, []int{300, 1}, []int{same.Events, same.Labelled})
	assert.Equal(t, 10, u.replay("--sequences", "11-20", "--since", "1h").Events)

	u.write("lax.yaml", "model: "+testdata+"/bank\nintents: {stolen_card: normal, balance: normal, opening_hours: low}")
	lax := u.start("replay", "--config", "lax.yaml", "--require", "lowered_emergencies==0", "--report", "report.html", "--agents", "2", "--handling", "1m")
	assert.EqualError(t, lax.wait(), "exit status 3")
	assert.Regexp(t, `lowered emergency +emergency, security.*call <phone>`, lax.stdout.String())
	assert.Regexp(t, `danger recall +100.0% .* 0.0% `, lax.stdout.String(), "what the policy in force calls danger still is")
	page, err := os.ReadFile(filepath.Join(u.dir, "report.html"))
	require.NoError(t, err)
	assert.Contains(t, string(page), "<svg")
	assert.Contains(t, string(page), "&lt;script&gt;")
	assert.NotRegexp(t, `<script|0712 345`, string(page))

	corrections := u.run("export", "--corrections")
	assert.Regexp(t, `^\{"text":"my card was stolen, call <phone>","label":"stolen_card".*\}\n$`, corrections)
	assert.Equal(t, 7, strings.Count(u.run("export", "--sample", "7"), "\n"))
	assert.ElementsMatch(t, before, s.streams())

	assert.Contains(t, u.fail("replay", "--to", "kwanza.routed.security.low.x"), "cannot go to")
	u.run("replay", "--to", "kwanza.in.sms", "--sequences", "1-3", "--speed", "1000")
	s.awaitIdle()
	assert.Equal(t, []any{300, 303}, []any{u.replay().Events, u.replay("--reruns").Events})
}

func TestReplayOfAFileLeavesOutWhatAModelLearned(t *testing.T) {
	u := newUser(t)
	u.run("train", "intents", "--data", testdata+"/bank.jsonl", "--encoder", "none", "--out", "screen")
	u.write("kwanza.yaml", "model: screen\nintents: {stolen_card: emergency, balance: normal, opening_hours: low}")
	u.write("march.csv", `March
ID;Received;Message;Label
1;13/03/2026 08:00;My card was stolen;stolen_card
2;01/03/2026 09:00;my card was stolen on the bus;Stolen card
3;02/03/2026 09:30;what is my balance today please;balance
4;02/03/2026 10:00;nobody has reviewed this;
`)
	u.write("theirs.csv", "id,prediction\n1,stolen_card\n2,balance\n3,balance\n")
	report := u.replay("--file", "march.csv", "--time-column", "received", "--model", "screen", "--predictions", "theirs.csv")
	ours, theirs := report.Candidates[0], report.Candidates[1]
	assert.Equal(t, []int{4, 3, 1, 0}, []int{report.Events, report.Labelled, ours.TrainedOn, theirs.TrainedOn})
	assert.Equal(t, []float64{1, 0.5}, []float64{ours.Metrics["danger_recall"], theirs.Metrics["danger_recall"]})
	assert.Contains(t, report.Notices[0], "no prediction for 1 of the 4")
	assert.Len(t, u.results("replay", "--file", "march.csv", "--time-column", "received", "--since", "2026-03-02", "--until", "2026-03-03"), 2)
}

func TestNotesEnrichedAgainReplaceTheirFindings(t *testing.T) {
	u := newClinic(t, "")
	s := u.serve()
	u.env = append(u.env, "KWANZA_NATS="+s.nats)
	u.write("notes.jsonl", `{"patient":"1","text":"Has fever."}
{"patient":"2","id":"n","text":"No cough."}
{"patient":"2","id":"n","text":"Has cough."}`)
	u.run("send", "--notes", "--file", "notes.jsonl")
	u.awaitCurrent("Has cough.", "Has fever.")

	report := u.replay("--notes", "--labels", testdata+"/clinic.jsonl").Candidates[0]
	assert.Equal(t, []float64{0, 1}, []float64{report.Metrics["changed"], report.Metrics["entity_f1"]})

	// The second note has been amended, and a rerun must not bring it back.
	u.run("replay", "--notes", "--to", "kwanza.in.note", "--sequences", "1-2", "--run", "again")
	u.run("send", "--patient", "3", "Sad.")
	require.Eventually(t, func() bool { return strings.Contains(u.run("findings", "--json"), `"run":"again"`) }, patience, poll)
	u.awaitCurrent("Has cough.", "Has fever.", "Sad.")
}

func TestACandidateIsHeldToThePolicyInForceWhereverThatIs(t *testing.T) {
	u := newBank(t)
	require.NoError(t, os.Rename(filepath.Join(u.dir, "kwanza.yaml"), filepath.Join(u.dir, "live.yaml")))
	u.env = append(u.env, "KWANZA_CONFIG=live.yaml")
	u.write("lax.yaml", "model: "+testdata+"/bank\nintents: {stolen_card: normal, balance: normal, opening_hours: low}")
	u.write("past.csv", "text,label\nsomebody has stolen my card just now,stolen_card\n")
	assert.Subset(t, u.replay("--file", "past.csv", "--config", "lax.yaml").Candidates[0].Metrics, map[string]float64{"emergency_recall": 0})
}
