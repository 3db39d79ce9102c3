package table

import "unsafe"

// A short sequence has up to shortLiterals words of literals, and then a match of up to
// shortMatch words. The assembly relies on both numbers, and on a shortSequence's layout.
const shortLiterals, shortMatch = 4, 16

// A shortSequence is the bytes around the literals.
type shortSequence struct {
	tail                   uint32 // with 0 for the offset
	head                   uint16
	headSize, tailAt, size uint16
	_                      uint32
}

// shortSequences is indexed by the words of literals, and by those of the match less one.
var shortSequences = func() (all [shortLiterals + 1][shortMatch]shortSequence) {
	for literals := range all {
		for joined := range shortMatch {
			var buf [64]byte
			size := putMatch(buf[:], 0, make([]byte, 8*literals), 0, 8*(joined+1))
			head := putToken(buf[:], 0, 8*literals, 8*(joined+1)-lz4MinMatch)
			tail := head + 8*literals
			all[literals][joined] = shortSequence{
				tail: le.Uint32(buf[tail:]), head: le.Uint16(buf[:]), headSize: uint16(head), tailAt: uint16(tail), size: uint16(size),
			}
		}
	}
	return all
}()

// portableShort is the fast path of emitWords, for as long as the sequences are short. It
// starts at word from of src, and leaves the last match, which it only looks at. It returns
// how many matches it used, how many bytes it wrote, and the word where it stopped.
//
// To need no branch, it writes a sequence for every match, and writes over that if the next
// match joins it. Slicing would double its time, so it uses pointers. Those stay in bounds,
// as dst has room for any block and lz4Slack more.
func portableShort(dst, src []byte, matches []uint32, from int) (used, written, word int) {
	out, in := unsafe.Pointer(unsafe.SliceData(dst)), unsafe.Pointer(unsafe.SliceData(src))
	i, joined := 0, 0
	for ; i+1 < len(matches); i++ {
		match := matches[i]
		span := int(match/nextWord) - from
		if uint(span-joined) > shortLiterals || uint(joined) >= shortMatch {
			break
		}
		s := &shortSequences[span-joined][joined]
		*(*uint16)(out) = s.head
		to, literals := (*[2][16]byte)(unsafe.Add(out, s.headSize)), (*[2][16]byte)(unsafe.Add(in, 8*from))
		to[0] = literals[0]
		to[1] = literals[1]
		*(*uint32)(unsafe.Add(out, s.tailAt)) = s.tail | uint32(uint16(match))*8
		ends := int(-int64(matches[i+1]^(match+nextWord)) >> 63) // all ones unless the next joins
		out, from, joined = unsafe.Add(out, int(s.size)&ends), from+(span+1)&ends, (joined+1)&^ends
	}
	return i - joined, int(uintptr(out) - uintptr(unsafe.Pointer(unsafe.SliceData(dst)))), from
}
