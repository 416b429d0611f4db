package triage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"kwanza/triage"
)

func TestPlainTextIsNormalizedLikeAnyOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching("[aZ `~\t\x7f]{0,6}").Draw(t, "text")
		assert.Equal(t, triage.Normalize(text+"\u200b"), triage.Normalize(text))
	})
}
