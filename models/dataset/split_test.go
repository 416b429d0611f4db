package dataset

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestSplitLosesNothingAndKeepsNearDuplicatesTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var examples []Example
		for range rapid.IntRange(1, 20).Draw(t, "messages") {
			text, label := draw(rng, "abcdefghijklmnop", 60), draw(rng, "abc", 1)
			examples = append(examples, Example{text, label}, Example{strings.ToUpper(text) + "?", label})
		}
		train, dev := Split(examples, 0.4, rng)
		assert.ElementsMatch(t, examples, append(dev, train...))
		assert.Equal(t, Labels(examples), Labels(train))
		for _, held := range dev {
			assert.NotContains(t, Texts(train), strings.ToUpper(held.Text)+"?")
			assert.NotContains(t, Texts(train), strings.ToLower(strings.TrimSuffix(held.Text, "?")))
		}
	})
}

func TestSplitHoldsOutItsShareOfEachLabel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	var examples []Example
	for i := range 110 {
		examples = append(examples, Example{draw(rng, "abcdefghijklmnop", 30), fmt.Sprint(i < 10)})
	}
	_, dev := Split(examples, 0.2, rng)
	held := map[string]int{}
	for _, example := range dev {
		held[example.Label]++
	}
	assert.Equal(t, map[string]int{"true": 2, "false": 20}, held)
}
