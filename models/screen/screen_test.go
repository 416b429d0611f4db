package screen

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var subjects = strings.Fields("bleeding headache vaccine clinic breastfeeding nutrition መድማት insurance swelling thanks 🙂")

// classes fill one group of lanes and part of a second. The subjects are spread over them.
const classes, spread = 43, 4

func fit(t *testing.T, limit int) *Screen {
	var examples []Example
	for class, subject := range subjects {
		for _, frame := range []string{"%", "a question about %", "% please", "is % normal?"} {
			examples = append(examples, Example{strings.Replace(frame, "%", subject, 1), spread * class})
		}
	}
	s, err := Fit(t.Context(), examples, classes, limit, rand.New(rand.NewPCG(1, 1)))
	require.NoError(t, err)
	return s
}

func score(s *Screen, text string) (scores []float32, known float64) {
	scores = make([]float32, s.Classes())
	return scores, s.Score(text, scores)
}

func read(text string) (grams ngrams) {
	grams.read(text)
	return grams
}

func TestAScreenReadsNewWordingsAndMisspellings(t *testing.T) {
	s := fit(t, MaxNgrams)
	for text, want := range map[string]string{"i am bleding": "bleeding", "vaccines?": "vaccine", "so swelled": "swelling", "መድማቱ": "መድማት", "ok🙂": "🙂"} {
		scores, _ := score(s, text)
		assert.Equal(t, want, subjects[slices.Index(scores, slices.Max(scores))/spread], text)
	}
}

func TestUnknownWordsMakeAScreenLessSure(t *testing.T) {
	s := fit(t, MaxNgrams)
	plain, known := score(s, "clinic please")
	mixed, partly := score(s, "clinic please xqzj wvkk")
	assert.InDelta(t, 1, known, 1e-9)
	assert.Less(t, partly, 0.7)
	assert.Less(t, slices.Max(mixed), 0.9*slices.Max(plain))
}

func TestScoresAreThePlainSumOfWeights(t *testing.T) {
	s := fit(t, 300)
	require.Len(t, s.keys, 300)
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.OneOf(rapid.SampledFrom(subjects), rapid.String())
		text := strings.Repeat(strings.Join(rapid.SliceOf(word).Draw(t, "words"), " "), rapid.IntRange(1, 30).Draw(t, "repeats"))
		want := slices.Clone(s.bias)
		for _, in := range s.vector(text)[1:] {
			for class := range want {
				want[class] += in.value / float32(s.rarities[in.row]) * s.step * (float32(s.rows[int(in.row)*s.rowBytes()+class]) - 128)
			}
		}
		got, _ := score(s, text)
		assert.InDeltaSlice(t, want, got, 1e-2)
	})
}

func TestEveryProcessorGetsTheSameSums(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.Byte(), 2*lanes, 2*lanes).Draw(t, "rows")
		offsets := rapid.SliceOfN(rapid.Uint32Range(0, lanes), 0, 257).Draw(t, "offsets")
		assert.Equal(t, sumRowsInWords(rows, offsets), sumRows(rows, offsets))
	})
}

func TestTheNgramsOfAText(t *testing.T) {
	// Two words and three pairs; " a", "a ", " a " and the nine runs of " bcd ".
	grams := read("a bcd")
	assert.Equal(t, []int{5, 12}, []int{len(grams[words]), len(grams[characters])})
	assert.Equal(t, read("cant go ?"), read("can't go?"))
	assert.Equal(t, read("call 0712345678"), read("call 0719999999"), "no phone number is learned")
	assert.NotEqual(t, read("temperature 39"), read("temperature 36"))
}

func TestAStoredScreenIsTheSameAndACutOneIsRefused(t *testing.T) {
	s := fit(t, MaxNgrams)
	stored := s.Bytes()
	parsed, err := Parse(stored)
	require.NoError(t, err)
	assert.Equal(t, s, parsed)
	assert.Equal(t, stored, fit(t, MaxNgrams).Bytes(), "the same seed gives the same screen")
	_, err = Parse(stored[:len(stored)-1])
	assert.ErrorIs(t, err, errDamaged)
}

func FuzzParse(f *testing.F) {
	s, err := Fit(f.Context(), []Example{{"yes", 0}, {"no", 1}}, 2, 4, rand.New(rand.NewPCG(1, 1)))
	require.NoError(f, err)
	f.Add(s.Bytes(), "yes or no")
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		if s, err := Parse(data); err == nil {
			scores, known := score(s, text)
			assert.True(t, 0 <= known && known <= 1)
			assert.False(t, slices.ContainsFunc(scores, func(v float32) bool { return math.IsNaN(float64(v)) }))
			assert.Equal(t, data, s.Bytes())
		}
	})
}
