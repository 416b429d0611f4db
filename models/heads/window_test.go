package heads

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kwanza/triage"
	"kwanza/triage/prose"
)

func TestALongSentenceHasEachFindingOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words, size := rapid.IntRange(2, 200).Draw(t, "words"), rapid.IntRange(12, 40).Draw(t, "size")
		spans := make([]prose.Span, words)
		for i := range spans {
			spans[i] = prose.Span{Start: 3 * i, End: 3*i + 2}
		}
		windows := Windows([]rune(strings.Repeat("ab ", words)), make([]int32, words), spans, [2]int32{1, 2}, size)
		// Each window finds every word, and relates it to the one before.
		found := make([]triage.Findings, len(windows))
		for i, w := range windows {
			for n := range len(w.Input) - 2 {
				found[i].Entities = append(found[i].Entities, triage.Entity{ID: triage.EntityID(n), Span: w.Span(Range{n + 1, n + 2})})
				if n > 0 {
					found[i].Relations = append(found[i].Relations, triage.Relation{Head: triage.EntityID(n), Tail: triage.EntityID(n - 1)})
				}
			}
		}
		joined := Join(windows, found)
		require.Len(t, joined.Entities, words)
		require.Len(t, joined.Relations, words-1)
		for i, entity := range joined.Entities {
			require.Equal(t, spans[i], entity.Span)
			require.True(t, i == 0 || slices.Contains(joined.Relations, triage.Relation{Head: entity.ID, Tail: joined.Entities[i-1].ID}))
		}
	})
}
