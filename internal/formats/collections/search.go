package collections

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
)

// Search copies the lines in which word stands between boundaries, and returns
// their number. The boundaries are the ends of the line, space, tab, comma, @
// and both kinds of quote. Only ASCII letters have a case to ignore.
func Search(ctx context.Context, w io.Writer, in Input, word string, ignoreCase bool) (found int64, err error) {
	if word == "" || strings.ContainsAny(word, "\r\n") {
		return 0, errors.New("the word to search for must be one line of text that is not empty")
	}
	in.anyLines = true
	texts, err := in.open(ctx, wantGames)
	if err != nil {
		return 0, err
	}
	defer texts.close()
	f := finder{word, ignoreCase}
	return texts.mapLines(ctx, w, f.copyLines)
}

const sampleSize = 4 << 10

type finder struct {
	word       string
	ignoreCase bool
}

var isBoundary = [256]bool{' ': true, '\t': true, '\'': true, '"': true, ',': true, '@': true, '\r': true, '\n': true}

// copyLines searches the chunk as a whole, and looks for line ends only around
// a match. It leaps from one copy of the word's rarest byte to the next:
// bytes.Index leaps by the first byte, and movetext may be full of that.
func (f finder) copyLines(c *chunk) {
	text := c.text
	rare := f.rarestByte(text[:min(len(text), sampleSize)])
	asTyped, inOtherCase := byteCursor{f.word[rare], -1}, byteCursor{f.word[rare] ^ caseBit, -1}
	if !f.ignoreCase || !isLetter(f.word[rare]) {
		inOtherCase.at = len(text)
	}
	for at := 0; ; at++ {
		at = min(asTyped.next(text, at+rare), inOtherCase.next(text, at+rare)) - rare
		end := at + len(f.word)
		if end >= len(text) {
			return
		}
		if isBoundary[text[end]] && f.matches(text[at:end]) && startsWord(text[:at]) {
			start := bytes.LastIndexByte(text[:at], '\n') + 1
			at += bytes.IndexByte(text[at:], '\n')
			c.out = append(append(c.out, bareLine(text[start:at])...), '\n')
			c.count++
		}
	}
}

// rarestByte returns the index of the word's byte that sample has fewest of.
func (f finder) rarestByte(sample []byte) (rarest int) {
	fewest := len(sample) + 1
	for i, b := range []byte(f.word) {
		count := bytes.Count(sample, []byte{b})
		if f.ignoreCase && isLetter(b) {
			count += bytes.Count(sample, []byte{b ^ caseBit})
		}
		if count < fewest {
			rarest, fewest = i, count
		}
	}
	return rarest
}

// A byteCursor remembers where a byte next occurs.
type byteCursor struct {
	b  byte
	at int
}

// next returns the first place of the byte from a place on, or len(text).
func (c *byteCursor) next(text []byte, from int) int {
	if c.at < from {
		c.at = len(text)
		if i := bytes.IndexByte(text[min(from, len(text)):], c.b); i >= 0 {
			c.at = from + i
		}
	}
	return c.at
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
