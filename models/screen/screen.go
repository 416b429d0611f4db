// Package screen is the quick reader: a linear model over the TF-IDF of word
// and character n-grams. It takes texts as [kwanza/triage.Normalize] leaves them.
package screen

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"
)

// lanes is how many classes' weights are added in one pass over a text's n-grams.
const lanes = 32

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
	// slots find a key's row by open addressing, in a third of a map's time.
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

// addRows adds the rows at some offsets to scores. Their sums must fit 16 bits.
func (s *Screen) addRows(scores []float32, offsets []uint32, factor float32) {
	for first := 0; first < len(scores); first += lanes {
		var a, b, c, d byteSums
		for _, offset := range offsets {
			row := (*[lanes]byte)(s.rows[first+int(offset):])
			a, b, c, d = a.plus(row[0:8]), b.plus(row[8:16]), c.plus(row[16:24]), d.plus(row[24:32])
		}
		var sums [lanes]uint16
		for i, eight := range [...]byteSums{a, b, c, d} {
			eight.unpack(sums[8*i:])
		}
		for i, sum := range sums[:min(lanes, len(scores)-first)] {
			scores[first+i] += float32(factor * float32(int(sum)-128*len(offsets)))
		}
	}
}

// byteSums adds eight bytes at once, on any processor. In all, the bytes carry into each other;
// odd has every second one with room of its own, and taking that away leaves room for the others.
type byteSums struct{ all, odd uint64 }

func (s byteSums) plus(eight []byte) byteSums {
	bytes := binary.LittleEndian.Uint64(eight)
	return byteSums{s.all + bytes, s.odd + bytes>>8&0x00ff00ff00ff00ff}
}

func (s byteSums) unpack(sums []uint16) {
	even := s.all - s.odd<<8
	for i := range 4 {
		sums[2*i], sums[2*i+1] = uint16(even>>(16*i)), uint16(s.odd>>(16*i))
	}
}
