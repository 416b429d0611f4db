package label

import (
	"context"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"
	"github.com/tidwall/btree"

	"kwanza/models"
	"kwanza/models/dataset"
	"kwanza/models/screen"
	"kwanza/models/train"
	"kwanza/triage"
)

// sharpness turns a screen's scores into rough probabilities. No label is spent on fitting it.
const sharpness = 6

// Question is an unlabelled message that the screen cannot make up its mind about.
type Question struct {
	Text string
	// First and Second are its likeliest labels.
	First, Second string
	// doubt is 1 where those are equally likely, and 0 where the first is certain.
	doubt float64
	words []string
}

// Next returns up to count of the unlabelled texts whose labels would teach the most: doubtful ones, whose
// words are in many other doubtful texts and in few labelled ones. Doubt alone would pick oddities that never recur.
func Next(ctx context.Context, examples []dataset.Example, unlabelled []string, count int) ([]Question, error) {
	labels, err := labelsOf(examples)
	if err != nil {
		return nil, err
	}
	s, err := train.FitScreen(ctx, examples, labels, screen.MaxNgrams, 0)
	if err != nil {
		return nil, err
	}
	questions := iter.Map(dataset.Fresh(unlabelled, examples), func(text *string) Question { return ask(s, labels, *text) })
	c := coverage{map[string]float64{}, map[string]float64{}}
	for _, example := range examples {
		c.label(wordsOf(example.Text))
	}
	for _, question := range questions {
		for _, word := range question.words {
			c.doubt[word] += question.doubt
		}
	}
	return c.pick(questions, count), ctx.Err()
}

func ask(s *screen.Screen, labels []string, text string) Question {
	scores := make([]float32, len(labels))
	s.Score(triage.ModelText(text), scores)
	probabilities := models.Softmax(scores, sharpness)
	most, next := triage.TopTwo(probabilities)
	first := slices.Index(probabilities, most)
	probabilities[first] = -1
	return Question{text, labels[first], labels[slices.Index(probabilities, next)], 1 - (most - next), wordsOf(text)}
}

func wordsOf(text string) []string {
	words := strings.FieldsFunc(triage.ModelText(text), func(r rune) bool { return !triage.InWord(r) })
	slices.Sort(words)
	return slices.Compact(words)
}

// coverage holds, for each word, the summed doubt of the unlabelled texts that have it, and the number of labelled ones.
type coverage struct {
	doubt, labelled map[string]float64
}

func (c coverage) label(words []string) {
	for _, word := range words {
		c.labelled[word]++
	}
}

func (c coverage) worth(q Question) float64 {
	var elsewhere float64
	for _, word := range q.words {
		elsewhere += (c.doubt[word] - q.doubt) / (1 + c.labelled[word])
	}
	return q.doubt * q.doubt * elsewhere / float64(max(len(q.words), 1))
}

// pick takes the worthiest question in turn, and counts it as labelled, so that the next is about something else.
// Worth can only fall, so a question needs weighing again only when it comes to the top.
func (c coverage) pick(questions []Question, count int) (picked []Question) {
	type bid struct {
		worth    float64
		question int
	}
	bids := btree.NewBTreeG(func(a, b bid) bool { return a.worth < b.worth || a.worth == b.worth && a.question > b.question })
	for i, question := range questions {
		bids.Set(bid{c.worth(question), i})
	}
	for len(picked) < count && bids.Len() > 0 {
		best, _ := bids.PopMax()
		question := questions[best.question]
		if now := c.worth(question); now < best.worth {
			bids.Set(bid{now, best.question})
			continue
		}
		picked = append(picked, question)
		c.label(question.words)
	}
	return picked
}
