package train

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"kwanza/triage"
)

// guess is the label that a model gave one of the unlabelled messages.
type guess struct {
	Message, Intent int
	// lead is how many times likelier it is than the next.
	lead float64
}

// surest picks the same share of each intent's guesses, or the common and easy intents would crowd out
// the others. shares are each intent's of the labelled messages. Long and unfamiliar texts are left out.
func surest(predictions []triage.Prediction, shares []float64, share float64) (kept []guess) {
	var messages []int
	var odds [][]float64
	for i, prediction := range predictions {
		if prediction.Plain() {
			messages, odds = append(messages, i), append(odds, prediction[0].Probabilities)
		}
	}
	factors, aligned := alignment(odds, shares), make([]float64, len(shares))
	byIntent := make([][]guess, len(shares))
	for i, message := range messages {
		intent := top(floats.MulTo(aligned, odds[i], factors))
		first, second := triage.TopTwo(aligned)
		byIntent[intent] = append(byIntent[intent], guess{message, intent, first / second})
	}
	for _, guesses := range byIntent {
		slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(b.lead, a.lead) })
		kept = append(kept, guesses[:int(math.Round(share*float64(len(guesses))))]...)
	}
	return kept
}

// alignment returns a factor for each intent's odds, under which the guesses come out in about the given shares.
// Without it a model guesses its common intents too often, and more so in each round.
func alignment(odds [][]float64, shares []float64) []float64 {
	// The labelled messages may not be a fair sample, so no factor is large enough to overturn a clear guess.
	const passes, greatest = 20, 3.0
	factors, sharpened := slices.Repeat([]float64{1}, len(shares)), make([]float64, len(shares))
	for range passes {
		guessed := make([]float64, len(shares))
		for _, probabilities := range odds {
			floats.Mul(floats.MulTo(sharpened, probabilities, factors), sharpened)
			floats.AddScaled(guessed, 1/floats.Sum(sharpened)/float64(len(odds)), sharpened)
		}
		for i := range factors {
			factors[i] = min(max(factors[i]*math.Pow(shares[i]/guessed[i], 0.4), 1/greatest), greatest)
		}
	}
	return factors
}
