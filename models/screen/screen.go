// Package screen is the quick reader: a linear model over the TF-IDF of word
// and character n-grams. It takes texts as [kwanza/triage.ModelText] leaves them.
package screen

import (
	"math"
	"math/bits"
	"slices"
	"sync"
)

// Screen is a fitted model. It is safe for concurrent use.
type Screen struct {
	bias []float32
	// step is the weight that one unit of a row stands for.
	step float32
	keys []uint32
	// rarities are each key's inverse document frequency, in sixteenths. An unknown n-gram has unknownRarity.
	rarities      []uint8
	unknownRarity uint8
	// rows hold each key's weights, times its rarity, plus 128. Each is padded to a multiple of lanes.
	rows []uint8
	// slots find a key's row by open addressing.
	slots []slot
}

type slot struct {
	key uint32
	// entry is the row's number above the rarity's byte, or zero in a free slot.
	entry uint32
}

func (s *Screen) index() {
	s.slots = make([]slot, 1<<bits.Len(uint(2*len(s.keys))))
	for row, key := range s.keys {
		*s.find(key) = slot{key, uint32(row)<<8 | uint32(s.rarities[row])}
	}
}

// find returns a key's slot, or the free one where it would go.
func (s *Screen) find(key uint32) *slot {
	for i := key; ; i++ {
		if at := &s.slots[int(i)&(len(s.slots)-1)]; at.key == key || at.entry == 0 {
			return at
		}
	}
}

// Classes is the number of scores that a text gets.
func (s *Screen) Classes() int { return len(s.bias) }

func (s *Screen) rowBytes() int { return (len(s.bias) + lanes - 1) / lanes * lanes }

var spareNgrams = sync.Pool{New: func() any { return new(ngrams) }}

// Score fills scores, one for each class, and returns the share of the text's n-grams that the screen knows, averaged over the kinds.
func (s *Screen) Score(text string, scores []float32) (known float64) {
	grams := spareNgrams.Get().(*ngrams)
	defer spareNgrams.Put(grams)
	grams.read(text)
	copy(scores, s.bias)
	for kind, keys := range grams {
		// Unknown n-grams add to the length, so the less that is known of a text, the less sure its scores.
		found, squares := keys[:0], 0
		for _, key := range keys {
			rarity := s.unknownRarity
			if entry := s.find(key).entry; entry != 0 {
				found, rarity = append(found, entry>>8*uint32(s.rowBytes())), uint8(entry)
			}
			squares += int(rarity) * int(rarity)
		}
		for some := range slices.Chunk(found, math.MaxUint16/math.MaxUint8) {
			s.addRows(scores, some, s.step*scale(kind, squares))
		}
		known += float64(len(found)) / float64(max(len(keys), 1)) / kinds
	}
	return known
}

// scale brings n-grams, whose rarities squared have this sum, to their kind's length.
func scale(kind, squares int) float32 {
	return kindLength[kind] / float32(math.Sqrt(float64(max(squares, 1))))
}

// addRows adds the rows at some offsets to scores.
func (s *Screen) addRows(scores []float32, offsets []uint32, factor float32) {
	for first := 0; first < len(scores); first += lanes {
		sums := sumRows(s.rows[first:], offsets)
		for i, sum := range sums[:min(lanes, len(scores)-first)] {
			scores[first+i] += float32(factor * float32(int(sum)-128*len(offsets)))
		}
	}
}
