package screen

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// header begins a stored screen. Its bias, keys, rarities and rows follow, all little-endian.
type header struct {
	Classes       uint16
	Ngrams        uint32
	Step          float32
	UnknownRarity uint8
}

// MaxClasses is the most that a screen can tell apart.
const MaxClasses = 4096

var errDamaged = errors.New("not a screen, or cut short")

// Bytes returns the screen as [Parse] reads it.
func (s *Screen) Bytes() (data []byte) {
	for _, part := range append([]any{header{uint16(len(s.bias)), uint32(len(s.keys)), s.step, s.unknownRarity}}, s.arrays()...) {
		data, _ = binary.Append(data, binary.LittleEndian, part) // fails only for types of no fixed size
	}
	return data
}

func (s *Screen) arrays() []any { return []any{s.bias, s.keys, s.rarities, s.rows} }

// Parse reads a stored screen.
func Parse(data []byte) (*Screen, error) {
	reader := bytes.NewReader(data)
	var h header
	if binary.Read(reader, binary.LittleEndian, &h) != nil || h.Classes == 0 || h.UnknownRarity == 0 || h.Classes > MaxClasses || h.Ngrams > MaxNgrams {
		return nil, errDamaged
	}
	s := &Screen{bias: make([]float32, h.Classes), step: h.Step, unknownRarity: h.UnknownRarity}
	count := int(h.Ngrams)
	if reader.Len() != 4*len(s.bias)+count*(4+1+s.rowBytes()) {
		return nil, errDamaged
	}
	s.keys, s.rarities, s.rows = make([]uint32, count), make([]uint8, count), make([]uint8, count*s.rowBytes())
	for _, array := range s.arrays() {
		if err := binary.Read(reader, binary.LittleEndian, array); err != nil {
			return nil, err
		}
	}
	wild := func(value float32) bool { return !(math.Abs(float64(value)) < 1e6) }
	if slices.Contains(s.rarities, 0) || wild(s.step) || slices.ContainsFunc(s.bias, wild) {
		return nil, errDamaged
	}
	s.index()
	return s, nil
}
