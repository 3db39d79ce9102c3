package table

import (
	"math/bits"
	"unsafe"
)

const (
	// A match is the number of a word in its upper half, and in its lower how
	// many words before it the same one lies.
	nextWord = 1 << 16
	// noMatch ends the list, and continues no match.
	noMatch = 0
	// A match with any of these bits lies too far back.
	outOfWindow = (nextWord - 1) &^ (lz4Window / 8)
)

// wordCompressor writes standard LZ4, but looks for matches only between aligned
// 8-byte words. That is where columns repeat, and it takes an eighth of the usual
// look-ups.
type wordCompressor struct {
	seen    [1 << lz4HashBits]uint16 // where each word was last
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
	for i := 1; i < len(words); i++ {
		slot := &z.seen[hashWord(words[i])]
		earlier := uint64(*slot)
		*slot = uint16(i)
		match := uint64(i)*(nextWord+1) - earlier
		z.matches[uint16(count)] = uint32(match)
		_, found := bits.Sub64(words[i]^*(*uint64)(unsafe.Add(first, 8*earlier))|match&outOfWindow, 1, 0)
		count, _ = bits.Add64(count, 0, found)
	}
	z.matches[count], z.matches[count+1] = noMatch, noMatch
	return z.matches[:count+2]
}

// emitWords writes the matches, each after the literals before it.
func emitWords(dst, src []byte, matches []uint32) int {
	n, done := 0, 0
	for {
		matches, n, done = emitShort(dst, src, matches, n, done)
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

// short is a few bytes of literals. Half of them are always copied, which avoids most branches.
const short = 32

// emitShort is the fast path of emitWords: it goes on while a match is one word
// after a few literals. Slicing would double its time, so it uses pointers. Those
// stay in bounds, as dst has room for any block and lz4Slack more.
func emitShort(dst, src []byte, matches []uint32, n, done int) (_ []uint32, _, _ int) {
	out, in := unsafe.Pointer(&dst[n]), unsafe.Pointer(unsafe.SliceData(src))
	i, end := 0, len(src)-short
	for ; i+2 < len(matches) && done < end; i++ {
		next := (*[3]uint32)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(matches)), 4*i))
		start, offset := cutMatch(next[0])
		literals := uint(start - done)
		// Joining just two matches would save less than the branch costs.
		if literals > short || next[2] == next[0]+2*nextWord {
			break
		}
		head := shortHeads[literals]
		*(*uint32)(out) = head
		out = unsafe.Add(out, head>>16)
		to, from := (*[short / 8]uint64)(out), (*[short / 8]uint64)(unsafe.Add(in, done))
		to[0], to[1] = from[0], from[1]
		if literals > 16 {
			to[2], to[3] = from[2], from[3]
		}
		*(*uint16)(unsafe.Add(out, literals)) = offset
		out, done = unsafe.Add(out, literals+2), start+8
	}
	return matches[i:], int(uintptr(out) - uintptr(unsafe.Pointer(unsafe.SliceData(dst)))), done
}

// shortHeads begin a sequence of so many literals and a match of one word. Each has
// its bytes in the lower half, and their number in the upper.
var shortHeads = func() (heads [short + 1]uint32) {
	for literals := range heads {
		var head [2]byte
		length := putToken(head[:], 0, literals, 8-lz4MinMatch)
		heads[literals] = uint32(le.Uint16(head[:])) | uint32(length)<<16
	}
	return heads
}()
