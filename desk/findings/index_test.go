package findings_test

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"kwanza/desk/findings"
	"kwanza/desk/store"
	"kwanza/desk/store/storetest"
	"kwanza/triage"
)

type (
	note   = triage.Note
	result = triage.Enriched
)

var noon = time.Date(2024, 6, 1, 12, 0, 0, 0, time.UTC)

func eachIndex(t *testing.T, test func(t *testing.T, index *findings.Index)) {
	storetest.Each(t, func(t *testing.T, db *store.DB) { test(t, findings.NewIndex(db)) })
}

func collect[Item any](t require.TestingT, items iter.Seq2[Item, error]) []Item {
	var all []Item
	for item, err := range items {
		require.NoError(t, err)
		all = append(all, item)
	}
	return all
}

// history gives results to a patient, accepted in turn, with the keys patient/0, patient/1 and so on.
func history(patient string, results ...result) []*result {
	all := make([]*result, len(results))
	for i, r := range results {
		r.Patient, r.Key = triage.Scalar(patient), fmt.Sprint(patient, "/", i)
		if r.AcceptedAt.IsZero() {
			r.AcceptedAt = noon.Add(time.Duration(i))
		}
		all[i] = &r
	}
	return all
}

// currentByPatient returns, for each history, the places of its current results.
func currentByPatient(t require.TestingT, current iter.Seq2[*result, error]) map[string]string {
	places := map[string]string{}
	for _, r := range collect(t, current) {
		patient, place, _ := strings.Cut(r.Key, "/")
		places[patient] += place
	}
	return places
}

func TestWhichResultIsCurrent(t *testing.T) {
	n := func(n note) result { return result{Note: n} }
	unread := func(n note) result { return result{Note: n, Unread: true} }
	const withdrawn, preliminary = triage.Withdrawn, triage.Preliminary
	cases := []struct {
		name, want string
		results    []result
	}{
		{"digits count as numbers", "0", []result{n(note{ID: "a", Version: "1.10"}), n(note{ID: "a", Version: "1.9"}), n(note{ID: "a", Version: "01.002"})}},
		{"numbers of any length", "0", []result{n(note{ID: "a", Version: "100000000000000000000"}), n(note{ID: "a", Version: "99999999999999999999"})}},
		{"version before status", "0", []result{n(note{ID: "a", Version: "2", Status: preliminary}), n(note{ID: "a", Version: "1", Status: triage.Final})}},
		{"no status is final", "0", []result{n(note{ID: "a"}), n(note{ID: "a", Status: preliminary})}},
		{"written later", "0", []result{n(note{ID: "a", WrittenAt: "202401011000-0500"}), n(note{ID: "a", WrittenAt: "2024-01-01T14:00:00Z"})}},
		{"accepted later", "1", []result{n(note{ID: "a", WrittenAt: "2024-01-01"}), n(note{ID: "a", WrittenAt: "20240101"})}},
		{"key at last", "1", []result{{Note: note{ID: "a"}, AcceptedAt: noon}, {Note: note{ID: "a"}, AcceptedAt: noon}}},
		{"withdrawn", "", []result{n(note{ID: "a", Version: "1", Status: withdrawn}), n(note{ID: "a", Version: "1"})}},
		{"reinstated", "0", []result{n(note{ID: "a", Version: "2"}), n(note{ID: "a", Version: "1", Status: withdrawn})}},
		{"all versions withdrawn", "2", []result{n(note{ID: "a", Status: withdrawn}), n(note{ID: "a", Version: "7"}), n(note{ID: "b"})}},
		{"chain", "2", []result{n(note{ID: "a"}), n(note{ID: "b", Replaces: "a"}), n(note{ID: "c", Replaces: "b"})}},
		{"replacement withdrawn", "", []result{n(note{ID: "a"}), n(note{ID: "b", Replaces: "a"}), n(note{ID: "b", Status: withdrawn})}},
		{"replaces itself", "0", []result{n(note{ID: "a", Replaces: "a"})}},
		{"no id", "012", []result{n(note{}), n(note{}), n(note{Replaces: "a"}), n(note{ID: "a"})}},
		{"run again", "1", []result{n(note{ID: "a", Text: "x"}), n(note{ID: "a", Text: "x", Run: "2"})}},
		{"unread run", "0", []result{n(note{ID: "a", Text: "x"}), unread(note{ID: "a", Text: "x", Run: "2"})}},
		{"unread amendment", "1", []result{n(note{ID: "a", Text: "x"}), unread(note{ID: "a", Text: "y"})}},
		{"unread return to a read text", "0", []result{n(note{ID: "a", Text: "x"}), n(note{ID: "a", Text: "y"}), unread(note{ID: "a", Text: "x", Run: "2"})}},
	}
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		for _, c := range cases {
			require.NoError(t, index.Put(t.Context(), history(c.name, c.results...)...))
			for _, r := range slices.Backward(history(c.name+", backwards", c.results...)) {
				require.NoError(t, index.Put(t.Context(), r))
			}
		}
		got := currentByPatient(t, index.Current(t.Context()))
		for _, c := range cases {
			assert.Equal(t, c.want, got[c.name], c.name)
			assert.Equal(t, c.want, got[c.name+", backwards"], c.name+", backwards")
		}
	})
}

var anyResult = rapid.Custom(func(t *rapid.T) result {
	oneOf := func(label string, values ...triage.Scalar) triage.Scalar {
		return rapid.SampledFrom(values).Draw(t, label)
	}
	return result{
		Note: note{
			ID:        oneOf("id", "a", "a", "b", "c", ""),
			Version:   oneOf("version", "", "2", "02", "10"),
			Status:    triage.Status(oneOf("status", "", "final", "preliminary", "withdrawn")),
			Replaces:  oneOf("replaces", "", "", "", "a", "b"),
			WrittenAt: oneOf("written", "", "2024-01-01", "20240102"),
			Text:      string(oneOf("text", "x", "y")),
		},
		Unread:     rapid.Bool().Draw(t, "unread"),
		AcceptedAt: noon.Add(time.Duration(rapid.IntRange(0, 2).Draw(t, "accepted"))),
	}
})

func TestOrderOfArrivalDoesNotMatter(t *testing.T) {
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		round := 0
		rapid.Check(t, func(t *rapid.T) {
			round++
			together, shuffled := fmt.Sprint(round, " together"), fmt.Sprint(round, " shuffled")
			results := rapid.SliceOfN(anyResult, 1, 7).Draw(t, "results")
			require.NoError(t, index.Put(t.Context(), history(together, results...)...))
			again := history(shuffled, results...)
			arrivals := rapid.Permutation(append(again, again[0])).Draw(t, "arrivals")
			for batch := range slices.Chunk(arrivals, rapid.IntRange(1, 3).Draw(t, "batch")) {
				require.NoError(t, index.Put(t.Context(), batch...))
			}
			got := currentByPatient(t, index.Current(t.Context()))
			require.Equal(t, got[together], got[shuffled])
		})
	})
}

func TestReplicasAgreeOnOneCurrentResult(t *testing.T) {
	const replicas, patients = 4, 20
	storetest.EachSource(t, func(t *testing.T, source string) {
		var group errgroup.Group
		for replica := range replicas {
			index := findings.NewIndex(storetest.Open(t, source))
			group.Go(func() error {
				for patient := range patients {
					// Each batch has two patients, whom half of the replicas meet in the other order.
					var batch []*result
					for _, p := range []int{patient ^ replica%2, patient ^ replica%2 ^ 1} {
						batch = append(batch, history(fmt.Sprint(p), slices.Repeat([]result{{Note: note{ID: "a"}}}, replicas)...)[replica])
					}
					if err := index.Put(t.Context(), batch...); err != nil {
						return err
					}
					if _, err := index.Unwritten(t.Context(), 5); err != nil {
						return err
					}
				}
				return nil
			})
		}
		require.NoError(t, group.Wait())
		got := currentByPatient(t, findings.NewIndex(storetest.Open(t, source)).Current(t.Context()))
		assert.Len(t, got, patients)
		for _, places := range got {
			assert.Equal(t, fmt.Sprint(replicas-1), places)
		}
	})
}

func TestResultIsKeptWhole(t *testing.T) {
	want := noteOf("urn:clinic|7", "2024-03-01", "Homa\x00 39°C. Mood is low.", has("Homa"), mood("Mood is low.", "Negative"))
	want.Urgency, want.Queue, want.Meta = triage.High, "review", []byte(`{"ward":7.0}`)
	want.Relations = []triage.Relation{{Type: "Is_negated", Head: "T1", Tail: "T2", Score: 0.25}}
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		require.NoError(t, index.Put(t.Context(), want, want))
		assert.Equal(t, []*result{want}, collect(t, index.Current(t.Context())))
	})
}

func TestNoValueIsTooStrangeToIndex(t *testing.T) {
	var long strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&long, "%x", i*i*7919) // PostgreSQL would compress plain repetition to fit
	}
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		for _, odd := range []string{"a\x00b", "c\xff\xc3", long.String(), `'); -- %_ $1 "\`} {
			r := noteOf(odd, odd, odd, has(odd), mood(odd, odd))
			r.Key, r.ID, r.Version, r.Replaces, r.Status = odd, triage.Scalar(odd), triage.Scalar(odd), triage.Scalar(odd+"2"), triage.Status(odd)
			r.Entities[0].Type, r.Entities[0].Code = odd, triage.Code{System: odd, Code: odd}
			r.Entities[0].Start, r.Entities[0].End, r.Sentiments[0].Start = -5, 1<<40, 1<<40
			require.NoError(t, index.Put(t.Context(), r))

			members := collect(t, index.Cohort(t.Context(), findings.Query{Has: []string{odd}}))
			require.Len(t, members, 1)
			assert.Equal(t, odd, members[0].Patient)
			assert.Len(t, members[0].Evidence, 1)
			assert.Len(t, write(t, index), 1)
			assert.Empty(t, write(t, index))
		}
	})
}

func TestBatchWithBadResultAddsNothing(t *testing.T) {
	eachIndex(t, func(t *testing.T, index *findings.Index) {
		err := index.Put(t.Context(), history("p", result{}, result{Note: note{Meta: []byte("{")}})...)
		require.ErrorContains(t, err, "encode result p/1")
		assert.Empty(t, collect(t, index.Current(t.Context())))
	})
}
