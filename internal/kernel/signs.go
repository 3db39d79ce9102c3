package kernel

import (
	"encoding/binary"
	"unsafe"
)

// Signs sets bit i%64 of word i/64 in positive where values[i] is 1, and in
// negative where it is -1. It reports whether all other values are 0.
func Signs(positive, negative []uint64, values []int8) bool {
	require(len(values) == 64*len(positive) && len(negative) == len(positive))
	return signs(positive, negative, values)
}

// portableSigns takes eight values at a time: a byte's lowest bit says that it
// is not zero, and its highest that it is negative.
func portableSigns(positive, negative []uint64, values []int8) bool {
	const lowBits = 0x0101010101010101
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
	var stray uint64
	for i := range positive {
		group := (*[64]byte)(raw[64*i:])
		var present, below uint64
		for j := range 8 {
			word := binary.LittleEndian.Uint64(group[8*j:])
			low, high := word&lowBits, word>>7&lowBits
			stray |= word ^ (low | high*0xff)
			present |= packBytes(low) << (8 * j)
			below |= packBytes(high) << (8 * j)
		}
		positive[i], negative[i] = present&^below, below
	}
	return stray == 0
}

// packBytes packs eight bytes, each 0 or 1, into eight bits.
func packBytes(word uint64) uint64 { return word * 0x0102040810204080 >> 56 }
