package augment

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kwanza/models/dataset"
	"kwanza/triage"
	"kwanza/triage/prose"
	"kwanza/triage/terms"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func cancers(t *testing.T) *terms.Terminology {
	path := filepath.Join(t.TempDir(), "cancers.obo")
	require.NoError(t, os.WriteFile(path, []byte(`[Term]
id: X:1
name: disease
[Term]
id: X:2
name: cancer
synonym: "malignant tumour" EXACT []
is_a: X:1
[Term]
id: X:3
name: Sézary syndrome
is_a: X:2`), 0o600))
	terminology, err := terms.Load(t.Context(), path)
	require.NoError(t, err)
	return terminology
}

// marked reads a text in which "[C" opens an entity of type C and "]" closes it. Each entity is related to the next.
func marked(markup string) dataset.Document {
	document := dataset.Document{HasEntities: true, HasRelations: true}
	var text []rune
	var open []int
	for runes := []rune(markup); len(runes) > 0; runes = runes[1:] {
		switch n := len(document.Entities); runes[0] {
		case '[':
			runes, open = runes[1:], append(open, n)
			document.Entities = append(document.Entities, triage.Entity{ID: fmt.Sprint(n), Type: string(runes[0]), Span: prose.Span{Start: len(text)}})
			if n > 0 {
				document.Relations = append(document.Relations, triage.Relation{Type: "R", Head: fmt.Sprint(n - 1), Tail: fmt.Sprint(n)})
			}
		case ']':
			document.Entities[open[len(open)-1]].End, open = len(text), open[:len(open)-1]
		default:
			text = append(text, runes[0])
		}
	}
	document.Text = string(text)
	return document
}

// textsBy returns every text that a method makes of the first document, over many seeds.
func textsBy(method string, terminology *terms.Terminology, types []string, markups ...string) (texts []string) {
	var documents []dataset.Document
	for _, markup := range markups {
		documents = append(documents, marked(markup))
	}
	documents[0].ID = "first"
	for seed := range uint64(200) {
		for _, altered := range Entities(documents, terminology, types, seeded(seed)) {
			if strings.HasPrefix(altered.ID, "first+"+method) && !slices.Contains(texts, altered.Text) {
				texts = append(texts, altered.Text)
			}
		}
	}
	return texts
}

func TestTokensAreReplacedByThoseOfTheSameLabel(t *testing.T) {
	assert.ElementsMatch(t, []string{"No chest pain.", "Has back pain.", "No back pain."}, textsBy("tokens", nil, nil, "Has [Schest pain].", "No [Sback pain]"))
}

func TestWordsAreShuffledOnlyWithinTheirSegment(t *testing.T) {
	assert.ElementsMatch(t, []string{"Has, Now chest pain.\nWell", "Now, has pain chest.\nWell", "Has, Now pain chest.\nWell"},
		textsBy("shuffled", nil, nil, "Now, has [Schest pain].\nWell"))
}

func TestAMentionIsReplacedWithoutLosingANestedOne(t *testing.T) {
	assert.Equal(t, []string{"left lung cancer, 5mg"}, textsBy("mentions", nil, nil, "[C[Abreast] cancer], [V5]mg", "[C[Aleft lung] mass] [Cgout] [Aarm] [V7]"))
}

func TestConceptsAreReplacedOnlyInTheGivenTypes(t *testing.T) {
	terminology := cancers(t)
	for method, name := range map[string]string{"synonyms": "malignant tumour", "narrower": "Sézary syndrome", "broader": "disease"} {
		assert.Equal(t, []string{name + " at the cancer clinic"}, textsBy(method, terminology, []string{"C"}, "[Ccancer] at the [Pcancer] clinic"))
	}
	assert.Equal(t, []string{"disease"}, textsBy("broader", terminology, nil, "[Pcancer]"))
}

func TestConceptsAreReplacedAtEachOfTheThreeChances(t *testing.T) {
	copies := Entities([]dataset.Document{marked(strings.Repeat("[Ccancer], ", 2000))}, cancers(t), nil, seeded(1))
	require.Len(t, copies, 9, "the three methods without a terminology have no other word to offer")
	for i, altered := range copies {
		assert.InDelta(t, []float64{0.5, 0.6, 0.7}[i/3], 1-float64(strings.Count(altered.Text, "cancer"))/2000, 0.04, altered.ID)
	}
}

func TestCopiesKeepEveryEntityRelationAndSentence(t *testing.T) {
	// Each word belongs to one type, so a span that slipped would show a stranger.
	vocabulary := map[string]string{"C": "cancer gout rash malignant tumour disease Sézary syndrome breast left lung", "A": "breast left lung", "V": "5 39°C"}
	piece := rapid.SampledFrom([]string{"No", "vs", "Dr", "has", "𝛃", "1", "[Ccancer]", "[Cgout rash]", "[Cgout\nrash]", "[C[Abreast] cancer]",
		"[C[Aleft lung] [Ccancer]]", "[A[Cleft lung]]", "[V5]mg", "[V39°C]"})
	gap := rapid.SampledFrom([]string{" ", "  ", ", ", ". ", "\n", ".\r\n", "\t("})
	terminology := cancers(t)
	rapid.Check(t, func(t *rapid.T) {
		var documents []dataset.Document
		for i := range 3 {
			markup := ""
			for range rapid.IntRange(1, 25).Draw(t, "pieces") {
				markup += piece.Draw(t, "piece") + gap.Draw(t, "gap")
			}
			documents = append(documents, marked(markup))
			documents[i].ID = fmt.Sprint(i)
		}
		seed := rapid.Uint64().Draw(t, "seed")
		copies := Entities(documents, terminology, nil, seeded(seed))
		require.Equal(t, copies, Entities(documents, terminology, nil, seeded(seed)))
		for _, altered := range copies {
			original, text := documents[altered.ID[0]-'0'], []rune(altered.Text)
			assert.NotEqual(t, original.Text, altered.Text)
			assert.Equal(t, punctuationOf(original.Text), punctuationOf(altered.Text))
			assert.Len(t, prose.Sentences(text), len(prose.Sentences([]rune(original.Text))))
			assert.Equal(t, original.Relations, altered.Relations)
			require.Len(t, altered.Entities, len(original.Entities))
			for i, entity := range altered.Entities {
				assert.Equal(t, original.Entities[i].ID+original.Entities[i].Type, entity.ID+entity.Type)
				assert.Equal(t, strings.TrimSpace(entity.In(text)), entity.In(text))
				assert.NotEmpty(t, entity.In(text))
				assert.Subset(t, strings.Fields(vocabulary[entity.Type]), strings.Fields(entity.In(text)))
				for j, other := range altered.Entities {
					assert.Equal(t, original.Entities[i].Holds(original.Entities[j].Span), entity.Holds(other.Span))
				}
			}
		}
	})
}

func punctuationOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPunct(r) || unicode.IsControl(r) {
			return r
		}
		return -1
	}, text)
}

func about(text string, domains ...string) dataset.Document {
	document := dataset.Document{Text: text, HasSentiments: true}
	for _, domain := range domains {
		document.Sentiments = append(document.Sentiments, triage.Sentiment{Domain: domain, Sentiment: text, Span: prose.Span{End: len([]rune(text))}})
	}
	return document
}

func TestConcatenatedSentencesShareNoDomain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var documents []dataset.Document
		for i, domains := range rapid.SliceOfN(rapid.SliceOfNDistinct(rapid.StringMatching("[abc]"), 0, 3, rapid.ID), 0, 20).Draw(t, "domains") {
			documents = append(documents, about(fmt.Sprint("é", i), domains...))
		}
		joined := Concatenate(documents, seeded(rapid.Uint64().Draw(t, "seed")))
		assert.LessOrEqual(t, len(joined), len(documents)/2)
		for _, document := range joined {
			sentiments, seen := document.Sentiments, map[string]bool{}
			assert.Equal(t, sentiments[0].Sentiment+". "+sentiments[len(sentiments)-1].Sentiment, document.Text)
			for _, sentiment := range sentiments {
				assert.False(t, seen[sentiment.Domain])
				assert.Equal(t, document.Text, sentiment.In([]rune(document.Text)))
				seen[sentiment.Domain] = true
			}
		}
	})
}

func TestConcatenateFindsEvenARarePartner(t *testing.T) {
	var documents []dataset.Document
	for i := range 999 {
		documents = append(documents, about(fmt.Sprint(i), "Mood"))
	}
	assert.Empty(t, Concatenate(documents, seeded(1)))
	assert.Len(t, Concatenate(append(documents, about("Works!", "Occupation")), seeded(1)), 500)
}

func TestConcatenateTakesOnlyTheLabelledSentenceOfANote(t *testing.T) {
	note := about("Sad!", "Mood")
	note.Text += " Seen today."
	joined := Concatenate([]dataset.Document{note, about("Works.", "Occupation")}, seeded(1))
	require.Len(t, joined, 1)
	assert.Contains(t, []string{"Sad! Works.", "Works. Sad!"}, joined[0].Text)
}
