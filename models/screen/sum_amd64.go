//go:build goexperiment.simd

package screen

import "simd/archsimd"

func init() {
	if archsimd.X86.AVX2() {
		sumRows = sumRowsInAVX2
	}
}

func sumRowsInAVX2(rows []uint8, offsets []uint32) (sums [lanes]uint16) {
	var low, high archsimd.Uint16x16
	for _, offset := range offsets {
		row := (*[lanes]byte)(rows[offset:])
		low = low.Add(archsimd.LoadUint8x16(row[:16]).ExtendToUint16())
		high = high.Add(archsimd.LoadUint8x16(row[16:]).ExtendToUint16())
	}
	low.Store(sums[:16])
	high.Store(sums[16:])
	archsimd.ClearAVXUpperBits()
	return sums
}
