package backup

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/consumer/broker"
	"kwanza/desk/store"
	"kwanza/desk/store/storetest"
	"kwanza/server/storage"
	"kwanza/triage"
)

// fixture has three messages with their results and tickets, one of them a STOP; a note and its findings; a reply that was
// sent and one that waits; a correction, an account and a version in use; and a message and a note that have no result.
const fixture = "testdata/format-1.zip"

func emptyTarget(t *testing.T) Target {
	return Target{Data: filepath.Join(t.TempDir(), "data"), Log: slog.New(slog.DiscardHandler), Region: "KE"}
}

func opened(t *testing.T, place storage.Place) storage.Stores {
	stores, err := place.Open(t.Context())
	require.NoError(t, err)
	t.Cleanup(stores.Close)
	return stores
}

func filesOf(t testing.TB, path string) map[string]string {
	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer archive.Close()
	files := map[string]string{}
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		require.NoError(t, err)
		files[file.Name] = string(content)
	}
	return files
}

func zipped(t testing.TB, files map[string]string) []byte {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, text := range files {
		file, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(file, text)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return content.Bytes()
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "backup.zip")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// edited returns the fixture with one change, and checksums to match.
func edited(t *testing.T, name, from, to string) []byte {
	files := filesOf(t, fixture)
	require.Contains(t, files[name], from)
	files[name] = strings.Replace(files[name], from, to, 1)
	return zipped(t, files)
}

func statesOfReplies(t *testing.T, b *broker.Broker) (states []triage.State) {
	replies, err := b.OpenProgress(t.Context())
	require.NoError(t, err)
	for p, err := range replies.All(t.Context()) {
		require.NoError(t, err)
		states = append(states, p.State)
	}
	return states
}

func TestABackupOfARestoreHasTheSameEventsRowsAndPositions(t *testing.T) {
	t.Parallel()
	storetest.EachSource(t, func(t *testing.T, source string) {
		t.Parallel()
		to, again := emptyTarget(t), filepath.Join(t.TempDir(), "again.zip")
		to.Database, to.SendWaiting = source, true
		first, err := Restore(t.Context(), fixture, to, nil)
		require.NoError(t, err)
		second, err := Write(t.Context(), to.Place, again, nil)
		require.NoError(t, err)

		for i, stream := range first.Streams {
			for j := range stream.Readers {
				stream.Readers[j].Config.Metadata, second.Streams[i].Readers[j].Config.Metadata = nil, nil // the server's own
			}
			assert.Equal(t, stream, second.Streams[i])
		}
		got := filesOf(t, again)
		for name, content := range filesOf(t, fixture) {
			if name != manifestFile { // headers, like rows, have no order
				assert.ElementsMatch(t, strings.Split(content, "\n"), strings.Split(got[name], "\n"), name)
			}
		}
		info, err := os.Stat(again)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())
		_, err = Write(t.Context(), to.Place, again, nil)
		assert.ErrorContains(t, err, "is there already")
	})
}

func TestAnArchiveThatCannotBeRestoredIsRefusedBeforeAnythingIsMade(t *testing.T) {
	t.Parallel()
	whole, err := os.ReadFile(fixture)
	require.NoError(t, err)
	flipped, lacking := bytes.Clone(whole), filesOf(t, fixture)
	flipped[len(flipped)/2] ^= 1
	delete(lacking, "tables/tickets.jsonl")
	for cause, content := range map[string][]byte{
		"it is cut short": whole[:len(whole)-1],
		"damaged or no backup of kwanza's (streams/OBJ_KWANZA_VERSIONS": flipped,
		"(tables/tickets.jsonl":              zipped(t, lacking),
		"newer kwanza (format 2":             edited(t, manifestFile, `{"format":1,"began":`, `{"format":2,"streams":7,"began":`),
		"newer kwanza (schema 999":           edited(t, manifestFile, `"schema":5`, `"schema":999`),
		`stream KWANZA_STATE has format "2"`: edited(t, manifestFile, `"kwanza.format":"1"`, `"kwanza.format":"2"`),
	} {
		to, path := emptyTarget(t), saved(t, content)
		_, err := Restore(t.Context(), path, to, nil)
		require.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, path)
		assert.NoDirExists(t, to.Data)
	}
}

func TestWhatAFailedRestoreLeavesIsNotServedAndASecondTryFinishes(t *testing.T) {
	t.Parallel()
	ctx, to := t.Context(), emptyTarget(t)
	_, err := Restore(ctx, saved(t, edited(t, "tables/tickets.jsonl", `[1,`, `["one",`)), to, nil)
	require.ErrorContains(t, err, "fill table tickets")

	b, err := broker.Embed(to.Data, "", broker.Access{}, to.Log)
	require.NoError(t, err)
	_, err = b.Prepare(ctx, triage.DefaultRetention, 0)
	assert.ErrorContains(t, err, "the restore of stream KWANZA_ATTEMPTS has not finished; run it again")
	assert.Error(t, b.SendOne(ctx, triage.Message{From: "a", Text: "a second try would lose this"}))
	_, _, err = b.PlanBackup(ctx)
	assert.ErrorContains(t, err, "has not finished")
	b.Close()

	erasures := filepath.Join(to.Data, "erasures.jsonl")
	require.NoError(t, os.WriteFile(erasures, []byte("as it was"), 0o600))
	done, err := Restore(ctx, fixture, to, nil)
	require.NoError(t, err)
	assert.Equal(t, 1, done.Doubtful)
	kept, err := os.ReadFile(erasures)
	require.NoError(t, err)
	assert.Equal(t, "as it was", string(kept))

	_, err = Restore(ctx, fixture, to, nil)
	assert.ErrorContains(t, err, "restore into "+to.Data+": it is not empty")
	elsewhere := emptyTarget(t)
	elsewhere.Database = to.Source()
	_, err = Restore(ctx, fixture, elsewhere, nil)
	assert.ErrorContains(t, err, to.Source()+": it is not empty")
}

func TestAnOptOutIsStillKnownByItsNumber(t *testing.T) {
	t.Parallel()
	to := emptyTarget(t)
	_, err := Restore(t.Context(), fixture, to, nil)
	require.NoError(t, err)
	consents, err := broker.OpenLedger[map[string]any](t.Context(), opened(t, to.Place).Broker, broker.Lasting, "consent")
	require.NoError(t, err)
	consent, err := consents.Get(t.Context(), "+254110000003")
	require.NoError(t, err)
	assert.Equal(t, true, consent["opted_out"])
}

func TestAReplyIsDoubtfulWhereverItWaited(t *testing.T) {
	t.Parallel()
	ctx, old, to, path := t.Context(), emptyTarget(t), emptyTarget(t), filepath.Join(t.TempDir(), "backup.zip")
	old.SendWaiting = true
	_, err := Restore(ctx, fixture, old, nil)
	require.NoError(t, err)
	stores, err := old.Open(ctx)
	require.NoError(t, err)
	assert.Equal(t, []triage.State{triage.Sent, triage.Waiting}, statesOfReplies(t, stores.Broker))
	require.NoError(t, stores.Broker.Intake(broker.Replies).Accept(ctx, triage.Reply{ID: "a", To: "0712 345 678", Text: "unaddressed"}))
	require.NoError(t, stores.DB.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO ticket_outbox VALUES (99, 'replies', 'b', 1, $1, 0)`, []byte(`{"id":"b","to":"+254712345678","text":"unpublished"}`))
		return err
	}))
	stores.Close()
	_, err = Write(ctx, old.Place, path, nil)
	require.NoError(t, err)

	_, err = Restore(ctx, path, to, nil)
	require.NoError(t, err)
	b := opened(t, to.Place).Broker
	assert.Equal(t, []triage.State{triage.Sent, triage.Doubtful, triage.Doubtful, triage.Doubtful}, statesOfReplies(t, b))
	replies, err := b.OpenProgress(ctx)
	require.NoError(t, err)
	p, err := replies.Get(ctx, triage.Reply{ID: "a", To: "+254712345678", Text: "unaddressed"}.Key())
	require.NoError(t, err)
	assert.Equal(t, triage.Doubtful, p.State)
}

func TestAFailedBackupLeavesNoFile(t *testing.T) {
	folder := t.TempDir()
	require.ErrorIs(t, createWhole(filepath.Join(folder, "backup.zip"), func(file io.Writer) error {
		_, _ = io.WriteString(file, "patients' words")
		return context.Canceled
	}), context.Canceled)
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func FuzzManifest(f *testing.F) {
	f.Add(`{"format":1,"streams":[{"config":{"name":"KWANZA_SMS","metadata":{"kwanza.format":"1"}}}],"database":{"schema":1,"tables":[{"name":"t"}]}}`)
	f.Add(`{"format":1,"streams":[null]}`)
	f.Fuzz(func(t *testing.T, manifest string) {
		content := zipped(t, map[string]string{manifestFile: manifest, "streams/KWANZA_SMS": "", "tables/t.jsonl": ""})
		if a, err := openArchive(t.Context(), bytes.NewReader(content), int64(len(content))); err == nil {
			require.Equal(t, format, a.Format)
			require.Equal(t, broker.MessageStream, a.Streams[0].Config.Name)
		}
	})
}
