package label

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/models/dataset"
)

func bank(t *testing.T) []dataset.Example {
	set, err := dataset.Labelled(dataset.Columns{}, "../testdata/bank.jsonl")
	require.NoError(t, err)
	return set.Examples
}

func TestAWrongLabelComesFirstHoweverOftenItIsRepeated(t *testing.T) {
	examples := bank(t)
	right := len(examples)
	examples = append(examples, slices.Repeat([]dataset.Example{{Text: "a thief has stolen my card", Label: "opening_hours"}}, 4)...)
	doubts, err := Audit(t.Context(), examples)
	require.NoError(t, err)
	require.Len(t, doubts, len(examples))
	for _, doubt := range doubts[:4] {
		assert.GreaterOrEqual(t, doubt.Example, right)
		assert.Equal(t, "stolen_card", doubt.Likeliest)
	}
}

func TestNextAsksAboutEachNewSubjectBeforeOdditiesAndWhatIsKnown(t *testing.T) {
	examples := bank(t)
	pool := []string{"xqzj wvkk", "my card was stolen today", examples[0].Text, "MKOPO wangu 0"}
	for i := range 10 {
		pool = append(pool, fmt.Sprint("mkopo wangu ", i), fmt.Sprint("riba juu ", i+10))
	}
	questions, err := Next(t.Context(), examples, pool, 100)
	require.NoError(t, err)
	assert.Len(t, questions, len(pool)-2, "what is labelled or repeated is left out")
	assert.Regexp(t, "(?i)mkopo.*riba|riba.*mkopo", questions[0].Text+questions[1].Text)
}
