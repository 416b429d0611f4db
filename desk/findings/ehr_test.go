package findings_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/desk/findings"
	"kwanza/desk/store"
	"kwanza/desk/store/storetest"
	"kwanza/triage"
)

func unwritten(t *testing.T, index *findings.Index, limit int) []findings.Change {
	changes, err := index.Unwritten(t.Context(), limit)
	require.NoError(t, err)
	return changes
}

// write marks every change, and returns them as "+key" and "-key".
func write(t *testing.T, index *findings.Index) []string {
	var done []string
	for _, change := range unwritten(t, index, 100) {
		require.NoError(t, index.MarkWritten(t.Context(), change))
		done = append(done, map[bool]string{false: "+", true: "-"}[change.Withdrawn]+change.Result.Key)
	}
	return done
}

// versions are a text, its amendment, and an unread return to the first, which makes the first result current again.
var versions = history("p",
	result{Note: note{ID: "a", Version: "1", Text: "x"}},
	result{Note: note{ID: "a", Version: "2", Text: "y"}},
	result{Note: note{ID: "a", Version: "3", Text: "x"}, Unread: true})

func TestAmendmentWithdrawsWhatWasWritten(t *testing.T) {
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(), versions[0]))
		assert.Equal(t, []string{"+p/0"}, write(t, index))
		require.NoError(t, index.Put(t.Context(), versions[0]))
		assert.Empty(t, write(t, index))
		require.NoError(t, index.Put(t.Context(), versions[1]))
		assert.Equal(t, []string{"-p/0", "+p/1"}, write(t, index))
		assert.Empty(t, write(t, index))
	})
}

func TestResultNeverHandedOutNeedsNoWithdrawal(t *testing.T) {
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(), versions[0]))
		require.NoError(t, index.Put(t.Context(), versions[1]))
		assert.Equal(t, []string{"+p/1"}, write(t, index))
	})
}

func TestCrashBeforeTheMarkLosesNoChange(t *testing.T) {
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(), versions[0]))
		assert.Equal(t, unwritten(t, index, 9), unwritten(t, index, 9))
		require.NoError(t, index.Put(t.Context(), versions[1]))
		assert.Equal(t, []findings.Change{{Result: versions[0], Withdrawn: true}, {Result: versions[1]}}, unwritten(t, index, 9))
		require.NoError(t, index.Put(t.Context(), versions[2]))
		assert.Equal(t, []string{"-p/1", "+p/0"}, write(t, index))
	})
}

func TestResultAmendedBeforeItsMarkIsWithdrawn(t *testing.T) {
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(), versions[0]))
		slow := unwritten(t, index, 9)[0]
		require.NoError(t, index.Put(t.Context(), versions[1]))
		require.NoError(t, index.MarkWritten(t.Context(), slow))
		assert.Equal(t, []string{"-p/0", "+p/1"}, write(t, index))

		require.NoError(t, index.MarkWritten(t.Context(), slow), "a second writer was slower still")
		assert.Equal(t, []string{"-p/0"}, write(t, index))
	})
}

func TestRefusedChangeHoldsUpNoOther(t *testing.T) {
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(), history("p", result{}, result{})...))
		for _, want := range []string{"p/0", "p/1", "p/0"} {
			changes := unwritten(t, index, 1)
			require.Len(t, changes, 1)
			assert.Equal(t, want, changes[0].Result.Key)
		}
	})
}

func TestAWithheldModelsResultsAreWithdrawnButNeverWritten(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		index := findings.NewIndex(db)
		version := func(number triage.Scalar) *triage.Enriched {
			return &triage.Enriched{Note: triage.Note{Patient: "p", ID: "n", Version: number}, Key: string(number), Model: "starter@1", Urgency: triage.Low}
		}
		require.NoError(t, index.Put(t.Context(), version("1")))
		changes, err := index.Unwritten(t.Context(), 5)
		require.NoError(t, err)
		require.NoError(t, index.MarkWritten(t.Context(), changes[0]))

		require.NoError(t, index.Put(t.Context(), version("2")))
		changes, err = index.Unwritten(t.Context(), 5, "starter")
		require.NoError(t, err)
		require.Len(t, changes, 1)
		assert.Equal(t, []any{"1", true}, []any{changes[0].Result.Key, changes[0].Withdrawn})
	})
}
