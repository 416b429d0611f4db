package native

import (
	"cmp"
	"slices"
)

// batchTokens budgets a batch. Fewer, and the weights are fetched from memory
// for too little work; more, and the activations fall out of the cache.
const batchTokens = 512

// planBatches groups the indexes of equally long inputs, so that none needs
// padding. The largest batches come first, so that the cores finish together.
func planBatches(inputs [][]int32, cores int) [][]int {
	byLength, total := map[int][]int{}, 0
	for i, input := range inputs {
		byLength[len(input)] = append(byLength[len(input)], i)
		total += len(input)
	}
	budget := min(batchTokens, ceilDiv(total, cores))
	var batches [][]int
	for length, indexes := range byLength {
		count := ceilDiv(len(indexes), max(1, budget/length))
		batches = slices.AppendSeq(batches, slices.Chunk(indexes, ceilDiv(len(indexes), count)))
	}
	tokens := func(batch []int) int { return len(batch) * len(inputs[batch[0]]) }
	slices.SortFunc(batches, func(a, b []int) int { return cmp.Compare(tokens(b), tokens(a)) })
	return batches
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
