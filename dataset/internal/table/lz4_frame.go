package table

import (
	"encoding/binary"
	"slices"

	"github.com/pierrec/lz4/v4"
)

var le = binary.LittleEndian

const (
	lz4Magic     = 0x184D2204
	lz4BlockSize = 256 << 10
	lz4Window    = 1<<16 - 1
	lz4Stored    = 1 << 31 // in a block's size: not compressed
	lz4Tail      = 16      // the format wants a block to end in literals
	lz4Slack     = 128     // a compressor may write so far past its output
	lz4MinMatch  = 4
	lz4HashBits  = 12
	golden       = 0x9E3779B97F4A7C15 // a multiplier that spreads hashes
)

// lz4Header opens a frame of independent 256 KiB blocks without checksums. Its
// last byte is the checksum of the two before it.
var lz4Header = []byte{0x04, 0x22, 0x4D, 0x18, 0x60, 0x50, 0xFB}

// appendFrame appends size bytes to dst as one LZ4 frame. compress writes those
// from one offset up to another as a block; it returns the block's length, with
// lz4Stored if they are as they were.
func appendFrame(dst []byte, size int, compress func(dst []byte, from, to int) uint32) []byte {
	dst = append(dst, lz4Header...)
	for from := 0; from < size; from += lz4BlockSize {
		to, start := min(from+lz4BlockSize, size), len(dst)+4
		dst = slices.Grow(dst, 4+lz4.CompressBlockBound(to-from)+lz4Slack)
		length := compress(dst[start:cap(dst)], from, to)
		dst = le.AppendUint32(dst, length)[:start+int(length&^lz4Stored)]
	}
	return le.AppendUint32(dst, 0)
}

func hashWord(w uint64) uint64 { return (w ^ w>>29) * golden >> (64 - lz4HashBits) }

// putMatch writes a whole sequence at dst[n:], and returns its end.
func putMatch(dst []byte, n int, literals []byte, offset, length int) int {
	n = putLiterals(dst, n, literals, length-lz4MinMatch)
	le.PutUint16(dst[n:], uint16(offset))
	return putLength(dst, n+2, length-lz4MinMatch)
}

// putLiterals writes a sequence's token and literals at dst[n:], and returns their end.
func putLiterals(dst []byte, n int, literals []byte, extra int) int {
	n = putToken(dst, n, len(literals), extra)
	return n + copy(dst[n:], literals)
}

// putToken writes what comes before so many literals and a match of extra bytes
// more than the least.
func putToken(dst []byte, n, literals, extra int) int {
	dst[n] = byte(min(literals, 15)<<4 | min(extra, 15))
	return putLength(dst, n+1, literals)
}

// putLength writes the part of a length that the token's four bits cannot hold.
func putLength(dst []byte, n, length int) int {
	for length -= 15; length >= 0; length -= 255 {
		dst[n] = byte(min(length, 255))
		n++
	}
	return n
}
