package table

import (
	"math/bits"
	"unsafe"
)

const (
	// A match is the number of a word in its upper half, and in its lower how
	// many words before it the same one lies.
	nextWord = 1 << 16
	// wordHashBits sizes a table that leaves room in the first-level cache.
	wordHashBits = 13
	// noMatch ends the list, and continues no match.
	noMatch = 0
	// A match with any of these bits lies too far back.
	outOfWindow = (nextWord - 1) &^ (lz4Window / 8)
)

// wordCompressor writes standard LZ4, but looks for matches only between aligned
// 8-byte words. That is where columns repeat, and it takes an eighth of the usual
// look-ups.
type wordCompressor struct {
	seen    [1 << wordHashBits]uint16 // where each word was last
	matches [1 << 16]uint32
}

// appendFrame appends src to dst as one LZ4 frame.
func (z *wordCompressor) appendFrame(dst, src []byte) []byte {
	return appendFrame(dst, len(src), func(dst []byte, from, to int) uint32 {
		block := src[from:to]
		n := emitWords(dst, block, z.find(Values[uint64](block[:max(len(block)-lz4Tail, 0)])))
		if n >= len(block) {
			return uint32(copy(dst, block)) | lz4Stored
		}
		return uint32(n)
	})
}

// find lists the words that occurred before. A branch on that would be
// mispredicted, so every word is stored, and the count advances only for a match.
func (z *wordCompressor) find(words []uint64) []uint32 {
	// A cleared entry points at the first word, which is as good a guess as any.
	clear(z.seen[:])
	first, count := unsafe.Pointer(unsafe.SliceData(words)), uint64(0)
	list, number := unsafe.Pointer(&z.matches), uint64(0)
	for i := 1; i < len(words); i++ {
		word := words[i]
		slot := &z.seen[word*golden>>(64-wordHashBits)]
		earlier := uint64(*slot)
		*slot = uint16(i)
		number += nextWord + 1
		match := number - earlier
		*(*uint32)(unsafe.Add(list, 4*count)) = uint32(match)
		_, found := bits.Sub64(word^*(*uint64)(unsafe.Add(first, 8*earlier))|match&outOfWindow, 1, 0)
		count, _ = bits.Add64(count, 0, found)
	}
	z.matches[count], z.matches[count+1] = noMatch, noMatch
	return z.matches[:count+2]
}

// emitWords writes the matches, each after the literals before it.
func emitWords(dst, src []byte, matches []uint32) int {
	n, done := 0, 0
	for {
		// The last matches are left out, so that no copy reads past the end of src.
		if early := len(matches) - 2 - shortLiterals; early > 0 {
			used, written, word := emitShort(dst[n:], src, matches[:early+1], done/8)
			matches, n, done = matches[used:], n+written, 8*word
		}
		if matches[0] == noMatch {
			return putLiterals(dst, n, src[done:], 0)
		}
		count := countJoined(matches)
		start, offset := cutMatch(matches[0])
		n = putMatch(dst, n, src[done:start], int(offset), 8*count)
		matches, done = matches[count:], start+8*count
	}
}

// countJoined returns how many matches go on where the one before them ends.
func countJoined(matches []uint32) int {
	count := 1
	for matches[count] == matches[count-1]+nextWord {
		count++
	}
	return count
}

// cutMatch returns a match in bytes.
func cutMatch(match uint32) (start int, offset uint16) {
	return int(match/nextWord) * 8, uint16(match) * 8
}
