package table

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

var errNulls = errors.New("it has nulls, and may have none")

// validity sets a bit in bitmap for each row that is not null, and returns the
// bitmap and the number of nulls.
func validity(bitmap []byte, f *Field, c *Column, rows int) ([]byte, int) {
	bitmap = Resize(bitmap, (rows+7)/8)
	switch f.Type {
	case Int8:
		markDifferent(bitmap, Values[int8](c.Data), int8(f.Null))
	case Int16:
		markDifferent(bitmap, Values[int16](c.Data), int16(f.Null))
	case Int32:
		markDifferent(bitmap, Values[int32](c.Data), int32(f.Null))
	case Float32:
		markNumbers(bitmap, Values[uint32](c.Data))
	case String, ListInt16:
		clear(bitmap)
		for i := range rows {
			bitmap[i/8] |= bit(c.Offsets[i] < c.Offsets[i+1]) << (i % 8)
		}
	default:
		panic("table: column " + f.Name + " has a type that cannot be null")
	}
	nulls := rows
	for _, b := range bitmap {
		nulls -= bits.OnesCount8(b)
	}
	return bitmap, nulls
}

// markDifferent sets bit i of bitmap where values[i] is not other.
func markDifferent[T int8 | uint8 | int16 | int32](bitmap []byte, values []T, other T) {
	whole, words := len(values)/8, Values[uint64](Bytes(values))
	// Each lane's top bit is set if it differs, and a product gathers those bits.
	switch unsafe.Sizeof(other) {
	case 1:
		const lanes = 0x0101010101010101
		for i, word := range words {
			bitmap[i] = byte(nonZero(word^uint64(uint8(other))*lanes, lanes<<7) * 0x0002040810204081 >> 56)
		}
	case 2:
		const lanes = 0x0001000100010001
		others := uint64(uint16(other)) * lanes
		for i := range whole {
			tops := nonZero(words[2*i]^others, lanes<<15)>>15 | nonZero(words[2*i+1]^others, lanes<<15)>>11
			bitmap[i] = byte(tops * (1<<48 | 1<<33 | 1<<18 | 1<<3) >> 48)
		}
	default:
		for i := range whole {
			v := (*[8]T)(values[8*i:])
			bitmap[i] = bit(v[0] != other) | bit(v[1] != other)<<1 | bit(v[2] != other)<<2 | bit(v[3] != other)<<3 |
				bit(v[4] != other)<<4 | bit(v[5] != other)<<5 | bit(v[6] != other)<<6 | bit(v[7] != other)<<7
		}
	}
	clear(bitmap[whole:])
	for i, v := range values[8*whole:] {
		bitmap[whole] |= bit(v != other) << i
	}
}

// nonZero returns the top bits of the lanes of a word that are not zero.
func nonZero(word, tops uint64) uint64 { return (word&^tops + ^tops | word) & tops }

// markNumbers sets bit i of bitmap where floats[i] is not the bits of a NaN.
func markNumbers(bitmap []byte, floats []uint32) {
	const infinity = 0x7F800000
	for i := range bitmap {
		var numbers byte
		for _, v := range slices.Backward(floats[8*i : min(8*i+8, len(floats))]) {
			numbers = numbers<<1 | bit(v<<1 <= infinity<<1)
		}
		bitmap[i] = numbers
	}
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func isSet(bitmap []byte, i int) bool { return bitmap[i/8]>>(i%8)&1 != 0 }

// fillNulls writes the field's null value wherever bitmap has no bit set.
func fillNulls(f *Field, c *Column, bitmap []byte) {
	switch f.Type {
	case ListInt16:
		emptyUnset(c, bitmap)
	case Int8:
		fillUnset(Values[int8](c.Data), bitmap, int8(f.Null))
	case Int16:
		fillUnset(Values[int16](c.Data), bitmap, int16(f.Null))
	case Int32:
		fillUnset(Values[int32](c.Data), bitmap, int32(f.Null))
	case Float32:
		fillUnset(Values[float32](c.Data), bitmap, float32(math.NaN()))
	}
}

func fillUnset[T any](values []T, bitmap []byte, null T) {
	for i := range values {
		if !isSet(bitmap, i) {
			values[i] = null
		}
	}
}

// emptyUnset drops the items that Arrow allows to lie under a null list.
func emptyUnset(c *Column, bitmap []byte) {
	items, from := Values[int16](c.Data), c.Offsets[0]
	for i, to := range c.Offsets[1:] {
		end := c.Offsets[i]
		if isSet(bitmap, i) {
			end += int32(copy(items[end:], items[from:to]))
		}
		c.Offsets[i+1], from = end, to
	}
}
