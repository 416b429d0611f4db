package screen

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
)

const (
	// MaxNgrams bounds a screen's memory, at a byte for each class of each.
	MaxNgrams = 1 << 18
	passes    = 16
	// cost is the price of a margin that falls short. Higher, and wrong labels are learned by heart.
	cost = 0.3
	// biasInput is the value of the input that every text has.
	biasInput = 0.3
)

// Example is a text and its class, counted from zero.
type Example struct {
	Text  string
	Class int
}

// input is one value of a sparse vector.
type input struct {
	row   uint32
	value float32
}

// Fit trains a screen on the examples' commonest n-grams, of which it keeps at most limit.
func Fit(ctx context.Context, examples []Example, classes, limit int, rng *rand.Rand) (*Screen, error) {
	s := &Screen{bias: make([]float32, classes)}
	s.chooseNgrams(examples, min(limit, MaxNgrams))
	vectors := make([][]input, len(examples))
	for i, example := range examples {
		vectors[i] = s.vector(example.Text)
	}
	m := machine{classes, make([]float32, (len(s.keys)+1)*classes)}
	// A class's messages together cost as much as any other's. Otherwise the penalty on weights would silence the rare classes.
	slacks := make([]float32, classes)
	for _, example := range examples {
		slacks[example.Class] += float32(classes) / float32(len(examples)) / (2 * cost)
	}
	duals := make([]float32, len(examples)*classes)
	for range passes {
		for _, i := range rng.Perm(len(examples)) {
			m.learn(vectors[i], examples[i].Class, duals[i*classes:][:classes], slacks[examples[i].Class])
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	s.round(m)
	return s, nil
}

func (s *Screen) chooseNgrams(examples []Example, limit int) {
	counts := map[uint32]int{}
	var grams ngrams
	for _, example := range examples {
		grams.read(example.Text)
		keys := slices.Concat(grams[:]...)
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			counts[key]++
		}
	}
	rarity := func(count int) uint8 {
		return uint8(min(16*(1+math.Log(float64(1+len(examples))/float64(1+count))), math.MaxUint8))
	}
	// Commonest first, so that the rows which most texts need lie together in the cache.
	s.keys = slices.SortedFunc(maps.Keys(counts), func(a, b uint32) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	s.keys, s.unknownRarity = s.keys[:min(limit, len(s.keys))], rarity(0)
	for _, key := range s.keys {
		s.rarities = append(s.rarities, rarity(counts[key]))
	}
	s.index()
}

// vector returns a text's inputs, each row once. The bias has the row after the last key's.
func (s *Screen) vector(text string) []input {
	var grams ngrams
	grams.read(text)
	vector := []input{{uint32(len(s.keys)), biasInput}}
	for kind, keys := range grams {
		slices.Sort(keys)
		start, squares := len(vector), 0
		for _, key := range keys {
			entry := s.find(key).entry
			rarity := cmp.Or(uint8(entry), s.unknownRarity)
			squares += int(rarity) * int(rarity)
			if last := &vector[len(vector)-1]; entry != 0 && last.row == entry>>8 {
				last.value += float32(rarity)
			} else if entry != 0 {
				vector = append(vector, input{entry >> 8, float32(rarity)})
			}
		}
		for i := start; i < len(vector); i++ {
			vector[i].value *= scale(kind, squares)
		}
	}
	return vector
}

// machine is a multi-class support vector machine after Weston and Watkins, with a squared
// hinge: the true class must beat each other class by one. It is solved by dual coordinate descent.
type machine struct {
	classes int
	weights []float32
}

func (m machine) row(i int) []float32 { return m.weights[i*m.classes:][:m.classes] }

// learn improves one example's duals, which say how hard it pushes each class down, and updates the weights.
// The greater its slack, the less a short margin matters.
func (m machine) learn(vector []input, class int, duals []float32, slack float32) {
	scores, squares := make([]float32, m.classes), float32(0)
	for _, in := range vector {
		blas32.Implementation().Saxpy(m.classes, in.value, m.row(int(in.row)), 1, scores, 1)
		squares += in.value * in.value
	}
	const sweeps = 3
	before := slices.Clone(duals)
	for range sweeps {
		for other := range duals {
			if other != class {
				shortfall := 1 - (scores[class] - scores[other]) - slack*duals[other]
				push := max(-duals[other], shortfall/(2*squares+slack))
				duals[other], duals[class] = duals[other]+push, duals[class]-push
				scores[other], scores[class] = scores[other]-push*squares, scores[class]+push*squares
			}
		}
	}
	for c := range duals {
		if change := before[c] - duals[c]; change != 0 {
			for _, in := range vector {
				m.weights[int(in.row)*m.classes+c] += change * in.value
			}
		}
	}
}

// round stores the machine's weights as bytes. Rounding errors cancel over a text's many n-grams.
func (s *Screen) round(m machine) {
	s.step = math.SmallestNonzeroFloat32
	for i, rarity := range s.rarities {
		s.step = max(s.step, max(slices.Max(m.row(i)), -slices.Min(m.row(i)))*float32(rarity)/math.MaxInt8)
	}
	s.rows = slices.Repeat([]uint8{128}, len(s.keys)*s.rowBytes())
	for i, rarity := range s.rarities {
		for class, weight := range m.row(i) {
			s.rows[i*s.rowBytes()+class] = uint8(128 + math.Round(float64(weight*float32(rarity)/s.step)))
		}
	}
	for class, weight := range m.row(len(s.keys)) {
		s.bias[class] = weight * biasInput
	}
}
