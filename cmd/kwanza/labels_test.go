package main

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"kwanza/models/dataset"
	"kwanza/server"
)

// writeSpreadsheet saves every other bank message as a helpdesk would, and the rest without labels. It returns the labels of all.
func (u *user) writeSpreadsheet() map[string]string {
	truth, table, inbox := map[string]string{}, "Helpdesk export\nUjumbe;Aina\n", ""
	for i, example := range must(dataset.Labelled(dataset.Columns{}, testdata+"/bank.jsonl")).Examples {
		if truth[example.Text] = example.Label; i%2 == 0 {
			table += example.Text + ";" + example.Label + "\n"
		} else {
			inbox += example.Text + "\n"
		}
	}
	u.write("labels.csv", table+"a thief stole my card, call 0712345678;balance\nhello;\nanyone there;\n")
	u.write("inbox.txt", inbox)
	return truth
}

func TestASpreadsheetIsAuditedExtendedAndTrainedOn(t *testing.T) {
	u := newUser(t)
	truth := u.writeSpreadsheet()
	data := []string{"--data", "labels.csv", "--label-column", "aina"}
	assert.Contains(t, u.fail("label", "audit", "--data", "labels.csv"), "--label-column")
	assert.Regexp(t, `labels.csv:48 +balance +stolen_card .* call <phone>`, u.run(append([]string{"label", "audit", "--count", "1"}, data...)...))

	u.run(append([]string{"label", "next", "--unlabelled", "inbox.txt", "--count", "10"}, data...)...)
	book := must(excelize.OpenFile(filepath.Join(u.dir, "next.xlsx")))
	for i, row := range must(book.GetRows("kwanza"))[1:9] {
		require.NoError(t, book.SetCellStr("kwanza", fmt.Sprint("B", i+2), truth[row[0]]))
	}
	require.NoError(t, book.Save())

	train := u.start(append([]string{"train", "intents", "--data", "next.xlsx", "--unlabelled", "inbox.txt", "--encoder", "none", "--out", "bank"}, data...)...)
	require.NoError(t, train.wait())
	for _, want := range []string{"labels.csv:49-50: rejected: it has no label", "next.xlsx:10-11: rejected", "58 rows, 54 used and 4 rejected", "by recipe self"} {
		assert.Contains(t, train.stderr.String(), want)
	}
	results := u.results("triage", "--model", "bank", "card stolen 0712345678", "card stolen +254 733 000 111")
	assert.Equal(t, results[0].Decision, results[1].Decision, "a model never sees the number")
	assert.Contains(t, results[0].Text, "0712345678", "an agent does")
}

func TestAComparisonIsReportedAndNeverTrainsATrialTwice(t *testing.T) {
	u := newUser(t)
	u.writeSpreadsheet()
	compare := []string{
		"train", "compare", "--data", "labels.csv", "--label-column", "aina", "--unlabelled", "inbox.txt", "--encoder", testdata + "/bert", "--layers", "1",
		"--recipe", "plain,adapt", "--epochs", "2", "--rate", "1e-3,3e-3", "--seeds", "2", "--caption", "Model-written stand-in",
	}
	table := u.run(compare...)
	assert.Regexp(t, `\nadapt +\d+\.\d ±\d+\.\d  p[=<]`, table)
	assert.Contains(t, string(must(os.ReadFile(filepath.Join(u.dir, "comparison", "report.html")))), "Model-written stand-in")

	again := u.start(compare...)
	require.NoError(t, again.wait())
	assert.Equal(t, table, again.stdout.String())
	assert.NotContains(t, again.stderr.String(), "Trial")
}

func TestAnImportedClassifierServes(t *testing.T) {
	u := newUser(t)
	u.run("model", "import", testdata+"/roberta", "--labels", "balance,opening_hours,stolen_card,loans,fees", "--dev", testdata+"/bank.jsonl", "--out", "bank")
	assert.Equal(t, "stolen_card", u.results("triage", "--model", "bank", "my card was stolen")[0].Intent)
}

func TestCheckAndEvalSpeakOfTheMissRate(t *testing.T) {
	u := newBank(t)
	assert.Regexp(t, `cannot be promised: it needs 19 such messages, so 1\d more`, u.run("check"))
	u.write("fresh.jsonl", strings.Repeat(string(must(os.ReadFile(testdata+"/bank.jsonl"))), 2))
	var report server.Evaluation
	require.NoError(t, json.Unmarshal([]byte(u.run("eval", "--data", "fresh.jsonl", "--splits", "20", "--json")), &report))
	require.Len(t, report.MissRates, 3)
	assert.LessOrEqual(t, report.MissRates[2].Missed, 0.1)
}
