package table

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/pierrec/lz4/v4"
)

var le = binary.LittleEndian

const (
	lz4Magic     = 0x184D2204
	lz4BlockSize = 256 << 10
	lz4Window    = 1<<16 - 1
	lz4Stored    = 1 << 31 // in a block's size: not compressed
	lz4Tail      = 16      // the format wants a block to end in literals
	lz4HashBits  = 12

	planeSize = 64
)

// lz4Header opens a frame of independent 256 KiB blocks without checksums. Its
// last byte is the checksum of the two before it.
var lz4Header = []byte{0x04, 0x22, 0x4D, 0x18, 0x60, 0x50, 0xFB}

// wordCompressor writes standard LZ4, but looks for matches only between
// aligned 8-byte words, and in tensors between whole 64-byte planes. That is
// where columns repeat, and it takes an eighth of the usual look-ups.
type wordCompressor struct {
	words  [1 << lz4HashBits]int32
	planes [1 << lz4HashBits]int32
}

// appendFrame appends src to dst as one LZ4 frame.
func (z *wordCompressor) appendFrame(dst, src []byte, planes bool) []byte {
	dst = append(dst, lz4Header...)
	for len(src) > 0 {
		block := src[:min(len(src), lz4BlockSize)]
		src = src[len(block):]

		start := len(dst) + 4
		dst = grow(dst, 4+lz4.CompressBlockBound(len(block))+lz4Tail)
		n := z.compress(dst[start:cap(dst)], block, planes)
		size := uint32(n)
		if n >= len(block) {
			n = copy(dst[start:cap(dst)], block)
			size = uint32(n) | lz4Stored
		}
		dst = le.AppendUint32(dst, size)[:start+n]
	}
	return le.AppendUint32(dst, 0)
}

// grow makes room for n more bytes, in steps large enough to be rare.
func grow(b []byte, n int) []byte {
	if cap(b)-len(b) >= n {
		return b
	}
	return append(make([]byte, 0, len(b)+len(b)/2+n), b...)
}

// compress writes src to dst as one block and returns its size.
func (z *wordCompressor) compress(dst, src []byte, planes bool) int {
	// A cleared entry points at the first word, which is as good a guess as any.
	clear(z.words[:])
	out := sequences{dst: dst, src: src}
	if !planes {
		z.matchWords(&out, 8, len(src)-lz4Tail)
		return out.finish()
	}
	clear(z.planes[:])
	for at := 0; at+planeSize+lz4Tail <= len(src); at += planeSize {
		plane := (*[planeSize]byte)(src[at:])
		slot := &z.planes[hashPlane(plane)]
		earlier := int(*slot)
		*slot = int32(at)
		if uint(at-earlier-1) < lz4Window && *plane == *(*[planeSize]byte)(src[earlier:]) {
			out.match(at, at-earlier, planeSize)
		} else {
			z.matchWords(&out, at, at+planeSize)
		}
	}
	return out.finish()
}

// matchWords emits the matches that lie between at and end.
func (z *wordCompressor) matchWords(out *sequences, at, end int) {
	src := out.src
	for at+8 <= end {
		word := le.Uint64(src[at:])
		slot := &z.words[hashWord(word)]
		earlier := int(*slot)
		*slot = int32(at)
		if uint(at-earlier-1) >= lz4Window || le.Uint64(src[earlier:]) != word {
			at += 8
			continue
		}
		length := 8
		for at+length+8 <= end && le.Uint64(src[at+length:]) == le.Uint64(src[earlier+length:]) {
			length += 8
		}
		out.match(at, at-earlier, length)
		at += length
	}
}

func hashWord(w uint64) uint64 {
	hi, lo := bits.Mul64(w, 0x9E3779B97F4A7C15)
	return (hi ^ lo) * 0xD6E8FEB86659FD93 >> (64 - lz4HashBits)
}

// hashPlane folds a plane of small values into one word and hashes that.
func hashPlane(p *[planeSize]byte) uint64 {
	return hashWord(le.Uint64(p[:]) ^ le.Uint64(p[8:])<<1 ^ le.Uint64(p[16:])<<2 ^ le.Uint64(p[24:])<<3 ^
		le.Uint64(p[32:])<<4 ^ le.Uint64(p[40:])<<5 ^ le.Uint64(p[48:])<<6 ^ le.Uint64(p[56:])<<7)
}

// sequences writes the sequences of an LZ4 block: literals, then a match.
type sequences struct {
	dst, src []byte
	n        int // bytes of dst written
	done     int // bytes of src covered
}

// match emits the literals before at, and a match of length bytes there.
func (s *sequences) match(at, offset, length int) {
	literals, extra := at-s.done, length-4
	s.dst[s.n] = byte(min(literals, 15)<<4 | min(extra, 15))
	s.n++
	if literals <= 8 {
		// Copying a word that may not count is cheaper than asking.
		le.PutUint64(s.dst[s.n:], le.Uint64(s.src[s.done:]))
		s.n += literals
	} else {
		s.longLength(literals)
		s.n += copy(s.dst[s.n:], s.src[s.done:at])
	}
	le.PutUint16(s.dst[s.n:], uint16(offset))
	s.n += 2
	s.longLength(extra)
	s.done = at + length
}

// longLength writes the part of a length that the token's four bits cannot hold.
func (s *sequences) longLength(length int) {
	for length -= 15; length >= 0; length -= 255 {
		s.dst[s.n] = byte(min(length, 255))
		s.n++
	}
}

func (s *sequences) finish() int {
	rest := s.src[s.done:]
	s.dst[s.n] = byte(min(len(rest), 15) << 4)
	s.n++
	s.longLength(len(rest))
	return s.n + copy(s.dst[s.n:], rest)
}

var errLZ4 = errors.New("not a whole LZ4 frame")

// decodeFrame fills dst from any writer's LZ4 frame. Unlike lz4.Reader it
// decodes in place and needs no buffers.
func decodeFrame(dst, src []byte) error {
	const independent, blockSums, contentSize = 0x20, 0x10, 0x08
	if len(src) < len(lz4Header) || le.Uint32(src) != lz4Magic {
		return errLZ4
	}
	flags := src[4]
	at, filled := len(lz4Header)+8*int(bit(flags&contentSize != 0)), 0
	for filled < len(dst) {
		if at+4 > len(src) {
			return errLZ4
		}
		size := le.Uint32(src[at:])
		end := at + 4 + int(size&^lz4Stored)
		if size == 0 || end > len(src) {
			return errLZ4
		}
		block := src[at+4 : end]
		at = end + 4*int(bit(flags&blockSums != 0))
		if size&lz4Stored != 0 {
			filled += copy(dst[filled:], block)
			continue
		}
		var window []byte
		if flags&independent == 0 {
			window = dst[max(filled-lz4Window, 0):filled]
		}
		n, err := lz4.UncompressBlockWithDict(block, dst[filled:], window)
		if err != nil {
			return err
		}
		filled += n
	}
	return nil
}
