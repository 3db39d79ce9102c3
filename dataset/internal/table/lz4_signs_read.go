package table

import (
	"bytes"
	"unsafe"
)

// readFrame fills s from an LZ4 frame without going through the tensor's bytes,
// which are eight times as many. It follows only what signCompressor writes, where
// all is in rows of 8 values, and returns false for any other frame, sound or
// not. Unless s has a Negative, a value of −1 makes it return false too.
func (s Signs) readFrame(frame []byte) bool {
	frame, ok := bytes.CutPrefix(frame, lz4Header)
	if !ok {
		return false
	}
	positive, negative := Bytes(s.Positive), Bytes(s.Negative)
	for from := 0; from < len(positive); from += lz4BlockSize / 8 {
		to := min(from+lz4BlockSize/8, len(positive))
		z := signReader{positive: positive[from:to]}
		if len(negative) > 0 {
			z.negative = negative[from:to]
		}
		if len(frame) < 4 || uint64(le.Uint32(frame)) > uint64(len(frame)-4) { // as is a block that is stored
			return false
		}
		end := 4 + int(le.Uint32(frame))
		if !z.readBlock(frame[4:end]) {
			return false
		}
		frame = frame[end:]
	}
	return len(frame) == 4 && le.Uint32(frame) == 0
}

// A signReader fills one block's share of a Signs, where a byte is a row of 8 values.
type signReader struct {
	positive, negative []byte
	done               int
}

func (z *signReader) readBlock(src []byte) bool {
	for {
		copyShort(z.negative, src, z.done)
		n, done := copyShort(z.positive, src, z.done)
		if src, z.done = src[n:], done; len(src) == 0 {
			return false
		}
		var literals, extra int
		token := int(src[0])
		literals, src = cutLength(src[1:], token>>4)
		if literals > len(src) || !z.readLiterals(src[:literals]) {
			return false
		}
		if src = src[literals:]; len(src) < 2 {
			return len(src) == 0 && z.done == len(z.positive)
		}
		offset := int(le.Uint16(src))
		extra, src = cutLength(src[2:], token&15)
		if !z.copyMatch(offset, extra+lz4MinMatch) {
			return false
		}
	}
}

// cutLength is the reverse of putLength.
func cutLength(src []byte, inToken int) (length int, rest []byte) {
	length = inToken
	for more := inToken == 15; more && len(src) > 0; src = src[1:] {
		length, more = length+int(src[0]), src[0] == 255
	}
	return length, src
}

func (z *signReader) readLiterals(values []byte) bool {
	const lowBits, packLowBits = 0x0101010101010101, 0x0102040810204080
	for ; len(values) >= 8 && z.done < len(z.positive); values = values[8:] {
		word := le.Uint64(values)
		negative := byte(word >> 7 & lowBits * packLowBits >> 56)
		positive := byte(word&lowBits*packLowBits>>56) &^ negative
		if word != wordOfSigns(positive, negative) || negative != 0 && z.negative == nil {
			return false
		}
		z.positive[z.done] = positive
		if z.negative != nil {
			z.negative[z.done] = negative
		}
		z.done++
	}
	return len(values) == 0
}

func (z *signReader) copyMatch(offset, length int) bool {
	back, end := offset/8, z.done+length/8
	if (offset|length)%8 != 0 || back == 0 || back > z.done || end > len(z.positive) {
		return false
	}
	for ; z.done < end; z.done++ {
		z.positive[z.done] = z.positive[z.done-back]
		if z.negative != nil {
			z.negative[z.done] = z.negative[z.done-back]
		}
	}
	return true
}

// copyShort is the fast path of readBlock, for one of the two sets. It goes on while
// a sequence is just a match of 8, 32 or 64 values, and returns the bytes that it took
// and the rows that are done. A branch on the length would be mispredicted, and
// slicing would double its time, so it checks the bounds itself.
func copyShort(dst, src []byte, done int) (_, _ int) {
	out, in, n := unsafe.Pointer(unsafe.SliceData(dst)), unsafe.Pointer(unsafe.SliceData(src)), 0
	if len(src) == 0 {
		return 0, done
	}
	// Of the tokens that pass, only 15 is odd, and it has a fourth byte. That bit is
	// taken from the word of the sequence before, so that no load waits for the last.
	long := uint64(src[0] & 1)
	for n < len(src)-7 && done < len(dst)-7 {
		word := le.Uint64((*[8]byte)(unsafe.Add(in, n))[:])
		rows, back := int(shortRows[word&0xFF|word>>16&0xFF00&-long]), int(word>>11&0x1FFF)
		if word&0x700 != 0 || uint(rows-1) >= uint(back) || back > done {
			break
		}
		*(*[8]byte)(unsafe.Add(out, done)) = *(*[8]byte)(unsafe.Add(out, done-back))
		n, done, long = n+3+int(long), done+rows, word>>24>>(8*long&8)&1
	}
	return n, done
}

// shortRows gives the rows that a sequence copies, by its token and any fourth
// byte, or 0 if it is not for copyShort.
var shortRows = [1 << 16]uint8{8 - lz4MinMatch: 1, 15 | (32-lz4MinMatch-15)<<8: 4, 15 | (64-lz4MinMatch-15)<<8: 8}
