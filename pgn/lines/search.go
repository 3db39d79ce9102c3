package lines

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"strings"
)

// Search copies the lines in which word stands between boundaries, and returns
// their number. The boundaries are the ends of the line, space, tab, comma, @
// and both kinds of quote. Only ASCII letters have a case to ignore.
func Search(ctx context.Context, w io.Writer, in Input, word string, ignoreCase bool) (found int64, err error) {
	if word == "" || strings.ContainsAny(word, "\r\n") {
		return 0, errors.New("the word to search for must be one line of text that is not empty")
	}
	texts, err := in.open(ctx, wantGames)
	if err != nil {
		return 0, err
	}
	defer texts.close()
	return texts.mapLines(ctx, w, finder{word, ignoreCase}.copyLines)
}

type finder struct {
	word       string
	ignoreCase bool
}

var isBoundary = [256]bool{' ': true, '\t': true, '\'': true, '"': true, ',': true, '@': true, '\r': true, '\n': true}

// copyLines searches the chunk as a whole, and looks for line ends only around
// a match.
func (f finder) copyLines(c *chunk) {
	text := c.text
	for at := f.next(text, 0); at >= 0; at = f.next(text, at+1) {
		if !isBoundary[text[at+len(f.word)]] || !startsWord(text[:at]) {
			continue
		}
		start := bytes.LastIndexByte(text[:at], '\n') + 1
		at += bytes.IndexByte(text[at:], '\n')
		c.out = append(append(c.out, bareLine(text[start:at])...), '\n')
		c.count++
	}
}

// startsWord says whether a word can begin after this text.
func startsWord(before []byte) bool {
	if len(before) == 0 || isBoundary[before[len(before)-1]] {
		return true
	}
	for bytes.HasSuffix(before, []byte(bom)) {
		before = before[:len(before)-len(bom)]
	}
	return len(before) == 0 || before[len(before)-1] == '\n'
}

const everyByte = 0x0101010101010101

// next returns the place of the word's first occurrence from a place on, or -1.
//
// It tests 16 places at a time for the word's first and last byte. bytes.Index
// stops at each copy of the first byte alone, and movetext is full of those.
func (f finder) next(text []byte, from int) int {
	last := len(f.word) - 1
	var fold uint64 // setting this bit makes a letter lower case
	if f.ignoreCase {
		fold = 0x20 * everyByte
	}
	wantFirst, wantLast := uint64(f.word[0])*everyByte|fold, uint64(f.word[last])*everyByte|fold
	candidates := func(firsts, lasts []byte) uint64 {
		differs := (binary.LittleEndian.Uint64(firsts) | fold ^ wantFirst) | (binary.LittleEndian.Uint64(lasts) | fold ^ wantLast)
		return (differs - everyByte) &^ differs & (0x80 * everyByte) // the lowest bit set marks a zero byte
	}
	for at := from; at+last < len(text); at++ {
		for ; at+last+16 < len(text); at += 16 {
			firsts, lasts := (*[16]byte)(text[at:]), (*[16]byte)(text[at+last:])
			low, high := candidates(firsts[:], lasts[:]), candidates(firsts[8:], lasts[8:])
			if low|high != 0 {
				if low == 0 {
					at, low = at+8, high
				}
				at += bits.TrailingZeros64(low) / 8
				break
			}
		}
		if f.matches(text[at : at+last+1]) {
			return at
		}
	}
	return -1
}

func (f finder) matches(text []byte) bool {
	if !f.ignoreCase {
		return string(text) == f.word
	}
	for i, b := range text {
		if lower(b) != lower(f.word[i]) {
			return false
		}
	}
	return true
}
