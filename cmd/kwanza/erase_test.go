package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/gateway/sms/smstest"
)

const (
	erasedNumber, otherNumber = "+254712345678", "+254733000111"
	erasedText                = "my card was stolen behind the blue kiosk on Tuesday"
)

// filesWithHer names the files in a folder that hold the erased number or text.
func (u *user) filesWithHer(folder string) (files []string) {
	her := regexp.MustCompile(`712 ?345 ?678|blue kiosk`)
	require.NoError(u, filepath.WalkDir(filepath.Join(u.dir, folder), func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); her.Match(data) { // a running server's files come and go
			files = append(files, path)
		}
		return nil
	}))
	return files
}

// answering runs a command on some input, and returns all that it printed.
func (u *user) answering(input string, args ...string) (string, error) {
	program, err := os.Executable()
	require.NoError(u, err)
	command := exec.CommandContext(u.Context(), program, args...)
	command.Dir, command.Env, command.Stdin = u.dir, u.env, strings.NewReader(input)
	printed, err := command.CombinedOutput()
	return string(printed), err
}

func TestErasureBesideARunningServerLeavesNothingAndSendsNothing(t *testing.T) {
	l := newLine(t, "twilio", 100, "")
	l.OnSend(func(smstest.SentSMS) smstest.Outcome { return smstest.Throttle })
	l.open()
	erase := []string{"erase", "--data", "kwanza-data", "--nats", l.serving.nats}
	l.text(erasedNumber, erasedText)
	l.text(otherNumber, balance)
	publish(t, connect(t, l.serving.nats), `{"from":"0712 345 678","text":"what is my balance"}`, `{"from":254712345678,"text":"blue kiosk`)
	require.Eventually(t, func() bool { return len(l.states()) == 1 && len(l.stored()) == 3 }, patience, poll)

	assert.Regexp(t, `3  in stream KWANZA_SMS`, l.run(append(erase, "0712345678", "--dry-run")...))
	assert.Contains(t, l.fail(append(erase, "0712345678")...), "nothing is erased")
	assert.NoFileExists(t, filepath.Join(l.dir, "kwanza-data/erasures.jsonl"))
	assert.Contains(t, l.fail("erase", "--data", "kwanza-data", "--nats", "", "0712345678"), "a server is running")
	assert.Contains(t, l.fail("erase", "--data", ".", "--nats", l.serving.nats, "0712345678"), "the database of these streams is not in")

	printed, err := l.answering("0712345678\nyes\n", append(erase, "-")...)
	require.NoError(t, err, printed)
	assert.Contains(t, printed, "No remnant in the streams, the tables, kwanza-data/")
	assert.Empty(t, l.filesWithHer("kwanza-data"))
	l.OnSend(func(smstest.SentSMS) smstest.Outcome { return smstest.Accept })
	assert.Empty(t, l.settle())
	assert.Len(t, l.stored(), 1)

	l.text(erasedNumber, stolen)
	assert.Equal(t, []string{erasedNumber + " tumezuia"}, l.settle())

	l.text(otherNumber, "my sister is 0712-345-678")
	l.settle()
	quoting := l.stored()[2].Key
	printed, err = l.answering("", append(erase, erasedNumber, "--yes")...)
	require.EqualError(t, err, "exit status 1")
	assert.Contains(t, printed, "stream KWANZA_ROUTED holds the number (1) "+quoting)
	assert.Contains(t, printed, "table ticket_entries holds the number (1) "+quoting)
	assert.NotRegexp(t, `712\D?345|345\D?678`, printed+l.serving.stderr.String())
	assert.Len(t, l.stored(), 2)
}

func TestErasureIsAppliedAgainToARestoredFolder(t *testing.T) {
	u := newBank(t)
	u.env = append(u.env, "KWANZA_ERASURES=erasures.jsonl")
	s := u.serve("--data", "data")
	u.run("send", "--nats", s.nats, "--wait", "1m", "--from", erasedNumber, erasedText)
	u.run("send", "--nats", s.nats, "--wait", "1m", "--from", otherNumber, balance)
	u.run("send", "--nats", s.nats, "--wait", "1m", "--patient", "urn:clinic|7", "Fell behind the blue kiosk, and has had chest pain since.")
	require.Eventually(t, func() bool { return u.run("findings", "--data", "data") != "" }, patience, poll)
	s.stop()
	data, backup := filepath.Join(u.dir, "data"), filepath.Join(u.dir, "backup")
	require.NoError(t, os.CopyFS(backup, os.DirFS(data)))

	assert.Contains(t, u.run("erase", "--data", "data", "--yes", erasedNumber, "--patient", "urn:clinic|7"), "No remnant")
	assert.Empty(t, u.filesWithHer("data"))

	require.NoError(t, os.RemoveAll(data))
	require.NoError(t, os.Rename(backup, data))
	require.NotEmpty(t, u.filesWithHer("data"))
	s = u.serve("--data", "data")
	assert.Empty(t, u.filesWithHer("data"))
	assert.Len(t, u.stored(s.nats), 1)
	assert.Empty(t, u.run("findings", "--data", "data"))
	assert.Contains(t, u.fail("erase", "--resume", "--data", "data", "--nats", s.nats, "--erasures", "elsewhere.jsonl"), "elsewhere.jsonl: no such file")
	assert.Contains(t, u.run("erase", "--resume", "--data", "data", "--nats", s.nats), "Erasures finished: 0")
}
