package table

import (
	"encoding/binary"
	"errors"

	"github.com/pierrec/lz4/v4"
)

var le = binary.LittleEndian

const (
	lz4Magic     = 0x184D2204
	lz4BlockSize = 256 << 10
	lz4Window    = 1<<16 - 1
	lz4Stored    = 1 << 31 // in a block's size: not compressed
	lz4Tail      = 16      // the format wants a block to end in literals
	lz4Slack     = 128     // emit may write so far past its output
	lz4HashBits  = 12

	planeWords = 8
)

// lz4Header opens a frame of independent 256 KiB blocks without checksums. Its
// last byte is the checksum of the two before it.
var lz4Header = []byte{0x04, 0x22, 0x4D, 0x18, 0x60, 0x50, 0xFB}

// wordCompressor writes standard LZ4, but looks for matches only between
// aligned 8-byte words, and in tensors between whole 64-byte planes. That is
// where columns repeat, and it takes an eighth of the usual look-ups.
type wordCompressor struct {
	words, planes [1 << lz4HashBits]uint16 // where each was seen last

	// The matches of a block, in words. Match k ends at ends[k+1].
	starts, distances, ends [1 << 16]uint16
	count                   uint16
}

// appendFrame appends src to dst as one LZ4 frame.
func (z *wordCompressor) appendFrame(dst, src []byte, planes bool) []byte {
	dst = append(dst, lz4Header...)
	for len(src) > 0 {
		block := src[:min(len(src), lz4BlockSize)]
		src = src[len(block):]

		start := len(dst) + 4
		dst = grow(dst, 4+lz4.CompressBlockBound(len(block))+lz4Slack)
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
	words := Values[uint64](src[:max(len(src)-lz4Tail, 0)])
	z.count, z.ends[0] = 0, 0
	if planes {
		z.findPlanes(words)
	} else {
		z.findWords(words, 1)
	}
	return z.emit(dst, src)
}

// findWords lists the matches among words[from:]. Whether a word matches is
// beyond any branch predictor, so the loop chooses with masks.
func (z *wordCompressor) findWords(words []uint64, from int) {
	count, end := z.count, int(z.ends[z.count])
	distance := 0 // of the match that the last word was in, if any
	for i := from; i < len(words); i++ {
		word := words[i]
		slot := &z.words[hashWord(word)]
		fresh := i - int(*slot)
		*slot = uint16(i)
		starts := mask(words[i-fresh] == word) & mask(uint(fresh-1) < lz4Window/8)
		goesOn := mask(words[i-distance] == word) & mask(distance != 0)

		distance = distance&goesOn | fresh&starts&^goesOn
		end += (i + 1 - end) & (starts | goesOn)
		z.starts[count], z.distances[count] = uint16(i), uint16(fresh)
		count -= uint16(starts &^ goesOn)
		z.ends[count] = uint16(end)
	}
	z.count = count
}

// mask has all bits set if b is true, and otherwise none.
func mask(b bool) int { return -int(bit(b)) }

// findPlanes lists the planes that occurred before, and looks for words in the others.
func (z *wordCompressor) findPlanes(words []uint64) {
	clear(z.planes[:])
	for i := 0; i+planeWords <= len(words); i += planeWords {
		p := (*[planeWords]uint64)(words[i:])
		// The values are 0 or ±1, so they hardly overlap when folded like this.
		slot := &z.planes[hashWord(p[0]^p[1]<<1^p[2]<<2^p[3]<<3^p[4]<<4^p[5]<<5^p[6]<<6^p[7]<<7)]
		distance, q := i-int(*slot), (*[planeWords]uint64)(words[*slot:])
		*slot = uint16(i)
		differences := (p[0] ^ q[0]) | (p[1] ^ q[1]) | (p[2] ^ q[2]) | (p[3] ^ q[3]) |
			(p[4] ^ q[4]) | (p[5] ^ q[5]) | (p[6] ^ q[6]) | (p[7] ^ q[7])
		if differences != 0 || uint(distance-1) >= lz4Window/8 {
			z.findWords(words[:i+planeWords], max(i, 1))
			continue
		}
		z.starts[z.count], z.distances[z.count] = uint16(i), uint16(distance)
		z.count++
		z.ends[z.count] = uint16(i + planeWords)
	}
}

func hashWord(w uint64) uint64 { return (w ^ w>>29) * 0x9E3779B97F4A7C15 >> (64 - lz4HashBits) }

// emit writes the matches, each after the literals before it.
func (z *wordCompressor) emit(dst, src []byte) int {
	const short = 32 // literals up to here are copied without asking how many they are
	n := 0
	for k := range z.count {
		done, start, offset := 8*int(z.ends[k]), 8*int(z.starts[k]), 8*z.distances[k]
		literals, extra := start-done, 8*int(z.ends[k+1])-start-4
		if literals > short || extra >= 15+255 || done+short > len(src) {
			n = putLiterals(dst, n, src[done:start], extra)
			le.PutUint16(dst[n:], offset)
			n = putLength(dst, n+2, extra)
			continue
		}
		out := (*[128]byte)(dst[n:])
		out[0], out[1] = byte(min(literals, 15)<<4|min(extra, 15)), byte(literals-15)
		at := 1 + bit(literals >= 15)
		from := (*[short]byte)(src[done:])
		*(*[16]byte)(out[at&3:]), *(*[16]byte)(out[at&3+16:]) = [16]byte(from[:]), [16]byte(from[16:])
		at = (at + byte(literals)) & 63
		out[at], out[at+1], out[at+2] = byte(offset), byte(offset>>8), byte(extra-15)
		n += int(at + 2 + bit(extra >= 15))
	}
	return putLiterals(dst, n, src[8*int(z.ends[z.count]):], 0)
}

// putLiterals writes a sequence's token and literals at dst[n:], and returns their end.
func putLiterals(dst []byte, n int, literals []byte, extra int) int {
	dst[n] = byte(min(len(literals), 15)<<4 | min(extra, 15))
	n = putLength(dst, n+1, len(literals))
	return n + copy(dst[n:], literals)
}

// putLength writes the part of a length that the token's four bits cannot hold.
func putLength(dst []byte, n, length int) int {
	for length -= 15; length >= 0; length -= 255 {
		dst[n] = byte(min(length, 255))
		n++
	}
	return n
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
