package heads

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
)

// Candidate is a question about a window.
type Candidate struct {
	// Ranges are summed, each over its own slot of the tokens' features.
	Ranges [Slots]Range
	// Cues are facts that the features cannot show, such as a distance. Each is a row of [Scorer.Cues].
	Cues []int
}

// Weight is what each token of a range counts for in its sum.
func (r Range) Weight() float32 { return float32(1 / math.Sqrt(float64(max(r.length(), 1)))) }

// Scorer answers candidates: it adds their ranges and cues, rectifies that, and gives each class a logit.
type Scorer struct {
	// Cues and Classes hold rows of Size.
	Cues    []float32 `json:"cues"`
	Classes []float32 `json:"classes"`
	Bias    []float32 `json:"bias"`
}

func (s Scorer) fits(cues, labels int) bool {
	return labels == 0 || len(s.Cues) == cues*Size && len(s.Bias) == labels+1 && len(s.Classes) == len(s.Bias)*Size
}

// sums holds, for each place in a window, the sum of one head's features before it. Any range then takes one subtraction.
type sums [][Slots * Size]float32

func runningSums(tokens [][]float32, offset int) sums {
	running := make(sums, len(tokens)+1)
	for i, features := range tokens {
		running[i+1] = running[i]
		blas32.Implementation().Saxpy(Slots*Size, 1, features[offset:], 1, running[i+1][:], 1)
	}
	return running
}

// answer calls found with each candidate whose likeliest label has a probability of least or more.
func (s Scorer) answer(candidates []Candidate, running sums, least float64, found func(candidate, label int, probability float64)) {
	blas, hidden, logits := blas32.Implementation(), make([]float32, Size), make([]float32, len(s.Bias))
	leastLead := float32(math.Log(least))
	for i, c := range candidates {
		clear(hidden)
		for slot, r := range c.Ranges {
			blas.Saxpy(Size, r.Weight(), running[r.To][slot*Size:], 1, hidden, 1)
			blas.Saxpy(Size, -r.Weight(), running[r.From][slot*Size:], 1, hidden, 1)
		}
		for _, cue := range c.Cues {
			blas.Saxpy(Size, 1, s.Cues[cue*Size:], 1, hidden, 1)
		}
		for k, value := range hidden {
			hidden[k] = max(value, 0)
		}
		for class, bias := range s.Bias {
			logits[class] = bias + blas.Sdot(Size, hidden, 1, s.Classes[class*Size:], 1)
		}
		if slices.Max(logits[1:])-logits[0] < leastLead { // most candidates, which are spared the softmax
			continue
		}
		if label, probability := likeliest(logits); probability >= least {
			found(i, label, probability)
		}
	}
}

// likeliest returns the best label of some logits that begin with "none".
func likeliest(logits []float32) (label int, probability float64) {
	label = slices.Index(logits[1:], slices.Max(logits[1:]))
	var odds float64
	for _, logit := range logits {
		odds += math.Exp(float64(logit - logits[label+1]))
	}
	return label, 1 / odds
}
