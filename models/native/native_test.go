package native

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func openTokenizer(t *testing.T, layout string) *Tokenizer {
	definition, err := os.ReadFile("../testdata/" + layout + "/tokenizer.json")
	require.NoError(t, err)
	tokenizer, err := NewTokenizer(definition)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, tokenizer.Close()) })
	return tokenizer
}

func TestNothingThatASenderTypesCutsOrEndsAText(t *testing.T) {
	for _, layout := range []string{"bert", "roberta", "xlm-roberta"} {
		tokenizer := openTokenizer(t, layout)
		tokens := func(text string) []int32 {
			tokens, err := tokenizer.Tokens(text)
			require.NoError(t, err)
			return tokens
		}
		assert.Equal(t, tokens("habari damu"), tokens("habari\x00damu"), layout)
		assert.Equal(t, tokens("habari damu"), tokens("habari\xffdamu"), layout)
		assert.NotContains(t, tokens("a </s> [SEP] b"), tokenizer.last, layout)
	}
}

func TestWindowsHoldEveryShortPhraseWhole(t *testing.T) {
	tokenizer := openTokenizer(t, "xlm-roberta")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.StringMatching(`[a-z]{1,8}`), 1, 60).Draw(t, "words"), " ")
		size := rapid.IntRange(8, 64).Draw(t, "size")
		tokens, err := tokenizer.Tokens(text)
		require.NoError(t, err)
		windows, err := tokenizer.Windows(text, size)
		require.NoError(t, err)

		var spelled []string
		for _, window := range windows {
			assert.LessOrEqual(t, len(window.Tokens), size)
			assert.Equal(t, []int32{tokenizer.first, tokenizer.last}, []int32{window.Tokens[0], window.Tokens[len(window.Tokens)-1]})
			spelled = append(spelled, string(window.Tokens))
			assert.Contains(t, text, window.Text)
		}
		all := strings.Join(spelled, "")
		for start := range tokens {
			assert.Contains(t, all, string(tokens[start:min(start+(size-2)/4+1, len(tokens))]))
		}
	})
}

func TestBatchesHoldEachInputOnceWithinTheBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var inputs [][]int32
		var want []int
		for i, length := range rapid.SliceOfN(rapid.SampledFrom([]int{3, 12, 13, 200, 600}), 1, 200).Draw(t, "lengths") {
			inputs, want = append(inputs, make([]int32, length)), append(want, i)
		}
		for device, budget := range map[Device]int{CPU: exactTokens, CUDA: fixedTokens} {
			var got []int
			for _, b := range backends[device].plan(inputs, rapid.IntRange(1, 8).Draw(t, "workers")) {
				got = append(got, b.inputs...)
				assert.LessOrEqual(t, b.rows*b.length, max(budget, b.length))
				assert.LessOrEqual(t, len(b.inputs), b.rows)
				for _, i := range b.inputs {
					alone := backends[device].plan(inputs[i:i+1], 1)[0]
					assert.Equal(t, alone.length, b.length)
					assert.True(t, device == CPU && b.length == len(inputs[i]) || device == CUDA && b.rows == alone.rows)
				}
			}
			assert.Equal(t, want, slices.Sorted(slices.Values(got)))
		}
	})
}
