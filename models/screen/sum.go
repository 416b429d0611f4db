package screen

import "encoding/binary"

// lanes is how many classes' weights are added in one pass over a text's n-grams.
const lanes = 32

// sumRows adds up the lanes bytes at each offset. Every version gives the same sums, which must fit 16 bits.
var sumRows = sumRowsInWords

func sumRowsInWords(rows []uint8, offsets []uint32) (sums [lanes]uint16) {
	var a, b, c, d byteSums
	for _, offset := range offsets {
		row := (*[lanes]byte)(rows[offset:])
		a, b, c, d = a.plus(row[0:8]), b.plus(row[8:16]), c.plus(row[16:24]), d.plus(row[24:32])
	}
	for i, eight := range [...]byteSums{a, b, c, d} {
		eight.unpack(sums[8*i:])
	}
	return sums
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
