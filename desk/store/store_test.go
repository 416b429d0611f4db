package store_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"kwanza/desk/store"
	"kwanza/desk/store/storetest"
)

func addPatient(t *testing.T, tx *store.Tx, patient string) {
	_, err := tx.Exec(t.Context(), `INSERT INTO note_patients (in_full, patient) VALUES ($2, $1)`, store.Label(patient), []byte(patient))
	require.NoError(t, err)
}

func patients(t *testing.T, from store.Querier) []string {
	found, err := store.Column[string](t.Context(), from, `SELECT in_full FROM note_patients`)
	require.NoError(t, err)
	return found
}

func TestReplicasMayStartAtOnce(t *testing.T) {
	storetest.EachSource(t, func(t *testing.T, source string) {
		var replicas errgroup.Group
		for range 6 {
			replicas.Go(func() error {
				db, err := store.Open(t.Context(), source)
				if err != nil {
					return err
				}
				return db.Close()
			})
		}
		require.NoError(t, replicas.Wait())
		assert.Empty(t, patients(t, storetest.Open(t, source)))
	})
}

func TestDatabaseOfNewerKwanzaIsRefusedByName(t *testing.T) {
	storetest.EachSource(t, func(t *testing.T, source string) {
		db := storetest.Open(t, source)
		require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
			_, err := tx.Exec(t.Context(), `INSERT INTO kwanza_migrations (version_id, is_applied) VALUES (999, TRUE)`)
			return err
		}))
		_, err := store.Open(t.Context(), source)
		require.ErrorIs(t, err, store.ErrNewer)
		assert.ErrorContains(t, err, db.String()+": it was written by a newer kwanza (schema 999")
	})
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		failure := errors.New("no more")
		require.ErrorIs(t, db.Write(t.Context(), func(tx *store.Tx) error {
			addPatient(t, tx, "amina")
			return failure
		}), failure)
		assert.Empty(t, patients(t, db))
	})
}

func TestReaderOpensDuringWriteAndSeesOneMoment(t *testing.T) {
	storetest.EachSource(t, func(t *testing.T, source string) {
		server := storetest.Open(t, source)
		var reader *store.DB
		require.NoError(t, server.Write(t.Context(), func(tx *store.Tx) error {
			addPatient(t, tx, "amina")
			reader = storetest.Open(t, source)
			assert.Empty(t, patients(t, reader))
			return nil
		}))
		require.NoError(t, reader.Read(t.Context(), func(moment *store.Tx) error {
			assert.Equal(t, []string{"amina"}, patients(t, moment))
			err := server.Write(t.Context(), func(tx *store.Tx) error {
				addPatient(t, tx, "baraka")
				return nil
			})
			assert.Equal(t, []string{"amina"}, patients(t, moment))
			return err
		}))
	})
}

func TestAnyTextHasItsOwnLabel(t *testing.T) {
	long := strings.Repeat("é", 50_000)
	texts := []string{"", "007", `a"b\c $1 ?`, "a\x00b", "a\x00c", "\xff\n😀", long, long + "x", store.Label(long)}
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		labels := store.Set{}
		require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
			for _, text := range texts {
				addPatient(t, tx, text)
				labels[store.Label(text)] = true
			}
			return nil
		}))
		found, err := store.Column[string](t.Context(), db,
			`SELECT in_full FROM note_patients WHERE patient IN (SELECT key FROM json_each($1))`, labels)
		require.NoError(t, err)
		assert.ElementsMatch(t, texts, found)
	})
}

func TestSQLiteFileIsPrivateAndDurable(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "50% done? #1")
	db := storetest.Open(t, filepath.Join(folder, "kwanza.db"))
	require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
		settings, err := store.Column[string](t.Context(), tx, `SELECT journal_mode || synchronous FROM pragma_journal_mode, pragma_synchronous`)
		assert.Equal(t, []string{"wal2"}, settings, "2 is FULL")
		return err
	}))
	for _, name := range []string{"kwanza.db", "kwanza.db-wal", "kwanza.db-shm"} {
		file, err := os.Stat(filepath.Join(folder, name))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), file.Mode(), name)
	}
}

func TestFileOfAnotherKindIsNamedAndLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	text := strings.Repeat("not a database\n", 100)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	_, err := store.Open(t.Context(), path)
	require.ErrorContains(t, err, path)
	assert.ErrorContains(t, err, "not a database")
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, text, string(after))
}

func TestPasswordIsNeverShown(t *testing.T) {
	t.Chdir(t.TempDir())
	nowhere := "host=" + url.QueryEscape(t.TempDir())
	for source, cause := range map[string]string{
		"postgres://me:hunter2@/clinic?%s":                      "postgres://me@",
		"postgresql:///clinic?%s&password=hunter2":              "/clinic",
		"postgres://me:hunter2@/clinic?%s&connect_timeout=soon": "must look like",
		"postgres://me:hunter2%%zz@/clinic?%s":                  "percent-encoded",
		"postgres://me:a@hunter2@/clinic?%s":                    "percent-encoded",
		"postgres://me:12/hunter2@/clinic?%s":                   "percent-encoded",
		"mysql://me:hunter2@/clinic?%s":                         "a file or a postgres:// URL",
		"%s password=hunter2":                                   "a file or a postgres:// URL",
	} {
		_, err := store.Open(t.Context(), fmt.Sprintf(source, nowhere))
		require.ErrorContains(t, err, cause, source)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	db := storetest.Open(t, storetest.Postgres(t)+"&password=hunter2")
	assert.NotContains(t, db.String(), "hunter2")
}
