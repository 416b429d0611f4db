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
	require.NoError(t, json.Unmarshal([]byte(newBank(t).run("bench", "--messages", "100", "--json")), &speed))
	assert.Equal(t, 100, speed.Messages)
	assert.Positive(t, min(speed.PipelineRate, speed.StreamRate, speed.MedianMillis))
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
