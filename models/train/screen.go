package train

import (
	"context"
	"math/rand/v2"
	"slices"

	"kwanza/models/dataset"
	"kwanza/models/screen"
	"kwanza/triage"
)

// ngramsPerToken sizes the screen of a model whose vocabulary is pruned.
const ngramsPerToken = 4

func fitScreen(ctx context.Context, intents []string, options Options) (*screen.Screen, error) {
	examples := column(options.Train, func(example dataset.Example) screen.Example {
		return screen.Example{Text: triage.Normalize(example.Text), Class: slices.Index(intents, example.Label)}
	})
	limit := screen.MaxNgrams
	if options.Vocabulary != 0 {
		limit = ngramsPerToken * min(options.Vocabulary, limit)
	}
	return screen.Fit(ctx, examples, len(intents), limit, rand.New(rand.NewPCG(uint64(options.Seed), 1)))
}
