package train

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"kwanza/models/dataset"
	"kwanza/models/native"
	"kwanza/models/network"
	"kwanza/triage"
)

// row is one input of a batch, and what is wanted for it.
type row struct {
	input, answer []int32
}

// batchesPerPool are sorted by length together. That saves most of the padding and keeps the batches random.
const batchesPerPool = 64

// encode gives every window of each example its class. A label that is no intent is the class after them.
func (r *run) encode(examples []dataset.Example) ([]row, error) {
	rows, err := iter.MapErr(examples, func(example *dataset.Example) ([]row, error) {
		class, known := slices.BinarySearch(r.intents, example.Label)
		if !known {
			class = len(r.intents)
		}
		windows, err := r.tokenizer.Windows(triage.ModelText(example.Text), r.Window)
		return column(windows, func(w native.Window) row { return row{w.Tokens, []int32{int32(class)}} }), err
	})
	return slices.Concat(rows...), err
}

// draw returns count items, in passes that each hold every item once.
func draw[T any](items []T, count int, rng *rand.Rand) (drawn []T) {
	for len(drawn) < count {
		for _, i := range rng.Perm(len(items)) {
			drawn = append(drawn, items[i])
		}
	}
	return drawn[:count]
}

// deal cuts rows into batches of like length. A pool is no longer than a pass, so that a batch seldom holds a message twice.
func deal(rows []row, size, pass int, rng *rand.Rand) (batches []batch) {
	for pool := range slices.Chunk(rows, size*min(max(pass/size, 1), batchesPerPool)) {
		some := inOrderOfLength(pool, size)
		shuffle(some, rng)
		batches = append(batches, some...)
	}
	return batches
}

// dealByTokens makes batches of like length and about size tokens each, in passes over rows, until they hold total.
func dealByTokens(rows []row, size, total int, rng *rand.Rand) (batches []batch) {
	room := func(longest row) int { return max(size/paddedLength([][]int32{longest.input}), 1) }
	for {
		var pass []batch
		for rest := slices.SortedStableFunc(slices.Values(draw(rows, len(rows), rng)), byLength); len(rest) > 0; {
			count := 1
			for count < len(rest) && count < room(rest[count]) {
				count++
			}
			b := batchOf(rest[:count])
			b.rows = room(rest[count-1])
			pass, rest = append(pass, b), rest[count:]
		}
		shuffle(pass, rng)
		for _, b := range pass {
			if batches, total = append(batches, b), total-len(slices.Concat(b.inputs...)); total <= 0 {
				return batches
			}
		}
	}
}

func inOrderOfLength(rows []row, size int) (batches []batch) {
	for some := range slices.Chunk(slices.SortedStableFunc(slices.Values(rows), byLength), size) {
		batches = append(batches, batchOf(some))
	}
	return batches
}

func batchOf(rows []row) batch {
	return batch{inputs: column(rows, func(r row) []int32 { return r.input }), answers: column(rows, func(r row) []int32 { return r.answer })}
}

// In an encoder larger than MiniLM, a batch of inputs longer than longInput is taken in two steps. Its activations would set the run's peak memory.
const longInput, smallEncoderStates = 32, 12 * 384

func halvesLongBatches(config network.Config) bool {
	return config.Layers*config.Width > smallEncoderStates
}

// withinMemory returns the stage's batches, each with its rows set.
func (st stage) withinMemory(config network.Config) (batches []batch) {
	if st.rows == 0 {
		return st.batches
	}
	for _, b := range st.batches {
		rows := st.rows
		if !st.whole && halvesLongBatches(config) && paddedLength(b.inputs) > longInput {
			rows = (rows + 1) / 2
		}
		for from := 0; from < len(b.inputs); from += rows {
			to := min(from+rows, len(b.inputs))
			batches = append(batches, batch{b.inputs[from:to], b.answers[from:to], rows})
		}
	}
	return batches
}

func inputsOf(batches []batch) (inputs [][]int32) {
	for _, b := range batches {
		inputs = append(inputs, b.inputs...)
	}
	return inputs
}

func byLength(a, b row) int { return cmp.Compare(len(a.input), len(b.input)) }

func shuffle[T any](items []T, rng *rand.Rand) {
	rng.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

func column[Row, Value any](rows []Row, get func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = get(row)
	}
	return values
}
