package main

import (
	"encoding/json/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/server"
	"kwanza/triage"
)

func TestABanksHelpdeskWorksByDataAndConfigurationAlone(t *testing.T) {
	u := newUser(t)
	u.run("train", "intents", "--data", testdata+"/bank.jsonl", "--encoder", testdata+"/xlm-roberta",
		"--epochs", "15", "--batch", "16", "--rate", "3e-3", "--out", "bank")
	for _, precision := range []string{"--float=false", "--float"} {
		var scores map[string]any
		require.NoError(t, json.Unmarshal([]byte(u.run("eval", "--model", "bank", "--data", testdata+"/bank.jsonl", "--json", precision)), &scores))
		for _, name := range []string{"accuracy", "weighted_f1", "macro_f1", "balanced_accuracy"} {
			assert.Greater(t, scores[name], 0.8, name)
		}
	}
	assert.Equal(t, "stolen_card", u.results("triage", "--model", "bank", "my card was stolen")[0].Intent)
	assert.Contains(t, u.fail("serve", "--model", "bank"), "kwanza init --model")

	u.run("init", "--model", "bank")
	assert.Contains(t, u.fail("init", "--model", "bank"), "already there")
	policy := string(must(os.ReadFile(filepath.Join(u.dir, "kwanza.yaml"))))
	u.write("kwanza.yaml", strings.Replace(policy, "  stolen_card: normal\n", "", 1))
	assert.Contains(t, u.fail("serve"), "have no urgency: stolen_card")
	u.write("kwanza.yaml", strings.Replace(policy, "stolen_card: normal", "stolen_card: emergency", 1))
	assert.Contains(t, u.run("check"), "1 danger intents")
	assert.Regexp(t, "EMERGENCY +on-call +stolen_card", u.run("send", "--wait", "1m", "--nats", u.serve().nats, "my card was stolen"))
}

func TestAScreenAloneTrainsAndServesWithoutONNXRuntime(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "KWANZA_ONNXRUNTIME=./none.so")
	u.run("train", "intents", "--data", testdata+"/bank.jsonl", "--encoder", "none", "--out", "bank")
	u.write("kwanza.yaml", "model: bank\nintents: {stolen_card: emergency, balance: normal, opening_hours: low}\nnotes: off\n")
	results := u.results("triage", "my card was stolen", "xqzj wvkk")
	assert.Equal(t, []any{triage.Emergency, triage.ByScreen}, []any{results[0].Urgency, results[0].DecidedBy})
	assert.GreaterOrEqual(t, results[1].Urgency, triage.High)
	assert.Contains(t, u.run("send", "--wait", "1m", "--nats", u.serve().nats, "my card was stolen"), "EMERGENCY")
}

func TestAGateIsPlacedOnDevReportedAndCanBeShut(t *testing.T) {
	u := newUser(t)
	const dev = "dev.jsonl"
	u.write(dev, strings.Repeat(strings.ReplaceAll(string(must(os.ReadFile(testdata+"/bank.jsonl"))), `", "label`, `!", "label`), 6))
	assert.Contains(t, u.run("train", "intents", "--data", testdata+"/bank.jsonl", "--dev", dev, "--encoder", testdata+"/bert",
		"--epochs", "10", "--batch", "16", "--rate", "3e-3", "--out", "bank"), "The gate settles")
	policy := "model: bank\nintents: {stolen_card: emergency, balance: normal, opening_hours: low}\n"
	u.write("kwanza.yaml", policy)
	var report server.Evaluation
	require.NoError(t, json.Unmarshal([]byte(u.run("eval", "--data", dev, "--json")), &report))
	assert.InDelta(t, 2.0/3, report.Gate.Settled, 0.1)
	assert.Equal(t, []int{180, 0}, []int{report.Gate.Flagged, report.Gate.FlagsLost})

	deciders := func() []triage.Decider {
		results := u.results("triage", "what is my balance", "my card was stolen")
		return []triage.Decider{results[0].DecidedBy, results[1].DecidedBy}
	}
	assert.Equal(t, []triage.Decider{triage.ByScreen, triage.ByEncoder}, deciders())
	u.write("kwanza.yaml", policy+"gate: off\n")
	assert.Equal(t, []triage.Decider{triage.ByEncoder, triage.ByEncoder}, deciders())

	u.write("kwanza.yaml", policy+"device: cuda\n")
	u.env = append(u.env, "CUDA_VISIBLE_DEVICES=")
	assert.Regexp(t, "make setup-cuda|device cuda needs", u.fail("triage", "hello"), "a missing GPU is never made up for by the CPU")
	u.env = append(u.env, "KWANZA_ONNXRUNTIME=libonnxruntime.so")
	assert.Contains(t, u.fail("serve"), "device cuda needs an NVIDIA GPU")
}

func TestTheStartersPolicyPassesItsOwnCheck(t *testing.T) {
	u := newUser(t)
	u.run("init")
	assert.Contains(t, u.run("check"), "kwanza.yaml fits model starter@")

	u.write("kwanza.yaml", "examples:\n  - text: asante sana\n    want: {urgency: emergency}\n")
	assert.Contains(t, u.fail("check"), "kwanza.yaml:2: example wants urgency emergency, but got low")
}

func TestASendersTextCannotDriveTheTerminal(t *testing.T) {
	printed := newBank(t).run("triage", "balance\x1b[2J\r\n\u202eEMERGENCY")
	assert.Contains(t, printed, "balance [2J   EMERGENCY")
}

func TestBenchTimesEachPath(t *testing.T) {
	var speed server.Speed
	require.NoError(t, json.Unmarshal([]byte(newBank(t).run("bench", "--messages", "100", "--urgent", "my card was stolen", "--json")), &speed))
	assert.Equal(t, 100, speed.Messages)
	assert.Positive(t, min(speed.PipelineRate, speed.StreamRate, speed.MedianMillis, speed.PipelineMillis[0], speed.UrgentSeconds))
}

func TestAnOldOrMissingRuntimeIsALoudError(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "KWANZA_ONNXRUNTIME=./runtime.so")
	assert.Regexp(t, `needs ONNX Runtime 1\.31 or later, but found none.*make setup`, u.fail("triage", "habari"))

	// An old release answers a request for a newer API with NULL.
	u.write("old.c", `static const void *api(unsigned version) { return 0; }
static const char *version(void) { return "1.17.3"; }
static const void *base[] = {api, version};
const void *OrtGetApiBase(void) { return base; }`)
	compile := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-o", "runtime.so", "old.c")
	compile.Dir = u.dir
	require.NoError(t, compile.Run())
	assert.Contains(t, u.fail("serve"), "needs ONNX Runtime 1.31 or later, but ./runtime.so is version 1.17.3")
}
