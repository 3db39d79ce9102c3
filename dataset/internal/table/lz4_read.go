package table

import (
	"errors"

	"github.com/pierrec/lz4/v4"
)

var errLZ4 = errors.New("not a whole LZ4 frame")

// An lz4Block is a block of a frame, and the place of its output.
type lz4Block struct {
	data   []byte
	stored bool
	// Its output begins at start, and its matches reach back to window at most.
	window, start int
}

// eachBlock calls decode, which returns the size of a block's output, until
// there are size bytes.
func eachBlock(src []byte, size int, decode func(lz4Block) (int, error)) error {
	const independent, blockSums, contentSize = 0x20, 0x10, 0x08
	if len(src) < len(lz4Header) || le.Uint32(src) != lz4Magic {
		return errLZ4
	}
	flags := src[4]
	at, filled := len(lz4Header)+8*int(bit(flags&contentSize != 0)), 0
	for filled < size {
		if at+4 > len(src) {
			return errLZ4
		}
		length := le.Uint32(src[at:])
		end := at + 4 + int(length&^lz4Stored)
		if length == 0 || end > len(src) {
			return errLZ4
		}
		block := lz4Block{data: src[at+4 : end], stored: length&lz4Stored != 0, window: filled, start: filled}
		if flags&independent == 0 {
			block.window = max(filled-lz4Window, 0)
		}
		n, err := decode(block)
		if err != nil {
			return err
		}
		at, filled = end+4*int(bit(flags&blockSums != 0)), filled+n
	}
	return nil
}

// decodeFrame fills dst from any writer's LZ4 frame. Unlike lz4.Reader it
// decodes in place and needs no buffers.
func decodeFrame(dst, src []byte) error {
	return eachBlock(src, len(dst), func(b lz4Block) (int, error) {
		if b.stored {
			return copy(dst[b.start:], b.data), nil
		}
		return lz4.UncompressBlockWithDict(b.data, dst[b.start:], dst[b.window:b.start])
	})
}

// decodeSigns fills s from a frame without making the bytes, which works if all
// its matches are of whole words, as ours are. If not, or if anything is wrong,
// it returns false, and decodeFrame must decide.
func decodeSigns(s Signs, src []byte) bool {
	return eachBlock(src, s.size(), func(b lz4Block) (int, error) {
		d := signDecoder{positive: Bytes(s.Positive)[b.start/8:], negative: Bytes(s.Negative)[b.start/8:], src: b.data}
		ok := !b.stored || d.literals(len(b.data))
		for ok && len(d.src) > 0 {
			d.shortMatches()
			ok = d.sequence()
		}
		if !ok {
			return 0, errLZ4
		}
		return 8 * d.words, nil
	}) == nil
}

// A signDecoder makes a byte of each set from each word of a block's output.
type signDecoder struct {
	positive, negative []byte
	words              int // done
	src                []byte
}

// shortMatches is the fast path of sequence. It goes on while there are no
// literals and a match is 8 words at most, and leaves a sequence at least.
func (d *signDecoder) shortMatches() {
	positive, negative, words, src, at := d.positive, d.negative[:len(d.positive)], uint(d.words), d.src, uint(0)
	for at+4 < uint(len(src)) && words+8 <= uint(len(positive)) {
		sequence := uint(le.Uint32(src[at : at+4 : at+4]))
		token, offset := sequence&0xFF, sequence>>8&0xFFFF
		long := (token + 1) >> 4
		length := lz4MinMatch + token + sequence>>24&-long
		if token > 15 || (offset|length)%8 != 0 || length > min(offset, 64) || offset/8 > words {
			break
		}
		from := words - offset/8
		le.PutUint64(positive[words:words+8:words+8], le.Uint64(positive[from:from+8:from+8]))
		le.PutUint64(negative[words:words+8:words+8], le.Uint64(negative[from:from+8:from+8]))
		words, at = words+length/8, at+3+long
	}
	d.words, d.src = int(words), src[at:]
}

// sequence decodes literals and, unless they end the block, a match.
func (d *signDecoder) sequence() bool {
	token := int(d.src[0])
	if d.src = d.src[1:]; !d.literals(d.length(token >> 4)) {
		return false
	}
	if len(d.src) < 2 {
		return len(d.src) == 0 && token&15 == 0
	}
	offset := int(le.Uint16(d.src))
	d.src = d.src[2:]
	length := lz4MinMatch + d.length(token&15)
	end := d.words + length/8
	if (offset|length)%8 != 0 || offset == 0 || offset/8 > d.words || end > len(d.positive) || len(d.src) == 0 {
		return false
	}
	for ; d.words < end; d.words++ {
		d.positive[d.words], d.negative[d.words] = d.positive[d.words-offset/8], d.negative[d.words-offset/8]
	}
	return true
}

// length completes the four bits that a token has of one.
func (d *signDecoder) length(n int) int {
	for more := n == 15; more && len(d.src) > 0; d.src = d.src[1:] {
		n, more = n+int(d.src[0]), d.src[0] == 255
	}
	return n
}

func (d *signDecoder) literals(n int) bool {
	if n%8 != 0 || n > len(d.src) || d.words+n/8 > len(d.positive) {
		return false
	}
	for ; n > 0; n, d.src, d.words = n-8, d.src[8:], d.words+1 {
		var ok bool
		if d.positive[d.words], d.negative[d.words], ok = signsOfWord(le.Uint64(d.src)); !ok {
			return false
		}
	}
	return true
}
