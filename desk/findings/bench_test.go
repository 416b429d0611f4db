package findings_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"kwanza/desk/findings"
	"kwanza/desk/store/storetest"
	"kwanza/triage"
	"kwanza/triage/prose"
)

// randomNote has a sentence for each of its coded findings, which are drawn from 20,000.
func randomNote(random *rand.Rand, patient, entities int) *result {
	r := noteOf(fmt.Sprint("urn:clinic|", patient), fmt.Sprint(random.Uint64()), "")
	var text []byte
	for range entities {
		name := fmt.Sprint("sign", random.IntN(20_000))
		r.Entities = append(r.Entities, triage.Entity{
			Type: "Condition", Text: name, Span: prose.Span{End: len(name)}.Moved(len(text) + len("Has ")),
			Context: prose.Context{Assertion: prose.Present, Subject: prose.Patient},
			Code:    triage.Code{System: "urn:signs", Code: name},
		})
		text = fmt.Appendf(text, "Has %s. ", name)
	}
	r.Text = string(text)
	return r
}

func BenchmarkQuarterMillionEntities(b *testing.B) {
	for name, source := range map[string]string{"sqlite": filepath.Join(b.TempDir(), "kwanza.db"), "postgres": storetest.Postgres(b)} {
		index, random := findings.NewIndex(storetest.Open(b, source)), rand.New(rand.NewPCG(1, 1))
		var notes []*result
		for i := range 5000 {
			notes = append(notes, randomNote(random, i/5, 50))
		}
		for batch := range slices.Chunk(notes, 100) {
			require.NoError(b, index.Put(b.Context(), batch...))
		}
		b.Run(name+"/cohort", func(b *testing.B) {
			for b.Loop() {
				members := collect(b, index.Cohort(b.Context(), query{Has: []string{"sign7"}, Lacks: []string{"sign8"}}))
				b.ReportMetric(float64(len(members)), "members")
			}
		})
		b.Run(name+"/put 100,000 more", func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, index.Put(b.Context(), randomNote(random, 0, 100_000)))
			}
		})
	}
}
