package terms

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"
)

// rank is how surely a name means its concept. Lower is surer.
type rank byte

const (
	preferred rank = iota
	exact
	// inexact names give no code. They are kept as they can make an abbreviation ambiguous.
	inexact
)

type name struct {
	text    string
	concept conceptID
	rank    rank
}

// arena holds names and codes end to end, with no pointer for the collector to follow.
// It grows by chunks, since growing one slice would need its memory twice.
type arena [][]byte

// ref is a place in an arena.
type ref = uint32

const (
	chunkBytes = 1 << 18
	// Before each text come its concept (four bytes), its rank (one) and its length (two).
	headerBytes = 7
	// longestName is far more than any mention has.
	longestName = 1000
)

var errFull = errors.New("the names pass the limit of 4 GB; choose fewer sources")

func (a *arena) add(text []byte, concept conceptID, rank rank) (ref, error) {
	last := len(*a) - 1
	if last < 0 || len((*a)[last])+headerBytes+len(text) > chunkBytes {
		if last++; last == 1<<32/chunkBytes {
			return 0, errFull
		}
		*a = append(*a, make([]byte, 0, chunkBytes))
	}
	chunk := (*a)[last]
	at := ref(last)*chunkBytes + ref(len(chunk))
	chunk = append(binary.LittleEndian.AppendUint32(chunk, concept), byte(rank))
	(*a)[last] = append(binary.LittleEndian.AppendUint16(chunk, uint16(len(text))), text...)
	return at, nil
}

func (a arena) from(at ref) []byte { return a[at/chunkBytes][at%chunkBytes:] }

func (a arena) text(at ref) []byte {
	entry := a.from(at)
	return entry[headerBytes:][:binary.LittleEndian.Uint16(entry[5:])]
}

func (a arena) name(at ref) name {
	entry := a.from(at)
	return name{string(a.text(at)), binary.LittleEndian.Uint32(entry), rank(entry[4])}
}

// index leads from numbers to numbers, in eight bytes a pair. It can be searched once it is sealed.
type index []uint64

func (x *index) add(key, value uint32) { *x = append(*x, uint64(key)<<32|uint64(value)) }

func (x index) pair(i int) (key, value uint32) { return uint32(x[i] >> 32), uint32(x[i]) }

// seal sorts the pairs, and lets go of repeated ones and of spare room.
func (x *index) seal() {
	slices.Sort(*x)
	*x = slices.Clone(slices.Compact(*x))
}

// values yields what a key leads to, in rising order.
func (x index) values(key uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i, _ := slices.BinarySearch(x, uint64(key)<<32); i < len(x); i++ {
			if found, value := x.pair(i); found != key || !yield(value) {
				return
			}
		}
	}
}

func (x index) inverse() index {
	inverse := make(index, 0, len(x))
	for i := range x {
		key, value := x.pair(i)
		inverse.add(value, key)
	}
	slices.Sort(inverse)
	return inverse
}
