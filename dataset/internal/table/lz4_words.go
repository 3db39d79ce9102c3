package table

import "unsafe"

const (
	// A match is the number of a word in its upper half, and in its lower how
	// many words before it the same one lies.
	nextWord = 1 << 16
	// noMatch ends the list, and continues no match.
	noMatch = 0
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
	var count uint16
	for i := 1; i < len(words); i++ {
		slot := &z.seen[hashWord(words[i])]
		earlier := int(*slot)
		*slot = uint16(i)
		z.matches[count] = uint32(i*nextWord + i - earlier)
		count += uint16(bit(words[earlier] == words[i]) & bit(i-earlier <= lz4Window/8))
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
		count := 1
		for matches[count] == matches[count-1]+nextWord {
			count++
		}
		start, offset := cutMatch(matches[0])
		n = putMatch(dst, n, src[done:start], int(offset), 8*count)
		matches, done = matches[count:], start+8*count
	}
}

// cutMatch returns a match in bytes.
func cutMatch(match uint32) (start int, offset uint16) {
	return int(match/nextWord) * 8, uint16(match) * 8
}

// emitShort is the fast path of emitWords: it goes on while a match is one word
// after a few literals. Slicing would double its time, so it checks the bounds
// itself.
func emitShort(dst, src []byte, matches []uint32, n, done int) (_ []uint32, _, _ int) {
	const short = 32 // so many literals are always copied, which avoids a branch
	out, in := unsafe.Pointer(unsafe.SliceData(dst)), unsafe.Pointer(unsafe.SliceData(src))
	for ; len(matches) > 2 && n < len(dst)-2*short && done < len(src)-short; matches = matches[1:] {
		start, offset := cutMatch(matches[0])
		literals := uint(start - done)
		// Joining just two matches would save less than the branch costs.
		if literals > short || matches[2] == matches[0]+2*nextWord {
			break
		}
		head := &shortHeads[literals/8]
		*(*[2]byte)(unsafe.Add(out, n)) = head.bytes
		n += int(head.length)
		*(*[16]byte)(unsafe.Add(out, n)) = *(*[16]byte)(unsafe.Add(in, done))
		*(*[16]byte)(unsafe.Add(out, n+16)) = *(*[16]byte)(unsafe.Add(in, done+16))
		n += int(literals)
		le.PutUint16((*[2]byte)(unsafe.Add(out, n))[:], offset)
		n, done = n+2, start+8
	}
	return matches, n, done
}

// shortHeads begin a sequence of so many words of literals and a match of one word.
var shortHeads = func() (heads [5]struct {
	bytes  [2]byte
	length uint16
}) {
	for words := range heads {
		heads[words].length = uint16(putToken(heads[words].bytes[:], 0, 8*words, 8-lz4MinMatch))
	}
	return heads
}()
