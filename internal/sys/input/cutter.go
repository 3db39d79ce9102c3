package input

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
)

const (
	// MaxRecord is the most bytes that one record may have.
	MaxRecord = 16 << 20
	// ChunkSize is large enough to make cutting cheap and small enough to stay
	// in a core's cache.
	ChunkSize = 256 << 10

	lookahead = 4 << 10 // enough to see that another record begins
)

// A Chunk is a run of whole records that can be read without those around it.
// In text, its lines end in LF or CRLF.
type Chunk struct {
	Data   []byte
	Offset int64 // of Data in the input's text
	Line   int64 // on which Data begins, from 1
	More   bool  // the input does not end here
	// TooLong stands for one record of more than MaxRecord bytes. Data is empty.
	TooLong bool
}

// A Syntax tells a Cutter where records begin.
type Syntax struct {
	// Cut returns an offset near the end of the text at which a record begins, or 0 to ask
	// for more text. If full is set, the text cannot grow, and 0 means that the first
	// record is too long and is skipped.
	Cut func(text []byte, full bool) int
	// Resume finds where the next record begins after the remains of one that was too
	// long. It returns -1 if there is none.
	Resume func(text []byte) int
}

// ByLine is the syntax of formats that have one record a line.
var ByLine = Syntax{
	Cut: func(text []byte, _ bool) int { return bytes.LastIndexByte(text, '\n') + 1 },
	Resume: func(text []byte) int {
		if i := bytes.IndexByte(text, '\n'); i >= 0 {
			return i + 1
		}
		return -1
	},
}

// A Cutter cuts text into chunks. It is the one serial stage of reading, so
// it looks at as little of the text as it can.
type Cutter struct {
	R      io.Reader
	Syntax Syntax
	Size   int // of a chunk; 0 means ChunkSize
	// Offset and Lines say how much text lies before R. They advance with each chunk.
	Offset, Lines int64
	More          bool // R ends before the input does

	rest []byte // read but not yet handed out
	done bool   // R has no more
}

// Next fills chunk, reusing its memory, or returns io.EOF.
func (c *Cutter) Next(chunk *Chunk) error {
	size := c.Size
	if size == 0 {
		size = ChunkSize
	}
	text := chunk.Data[:0]
	if cap(text) > 4*ChunkSize {
		text = nil // a giant record does not keep its buffer
	}
	text = append(text, c.rest...)
	*chunk = Chunk{Offset: c.Offset, Line: c.Lines + 1, More: true}

	const most = MaxRecord + lookahead
	for want := len(text) + size; ; want *= 2 {
		var err error
		text, err = c.fill(text, min(want, most))
		if err != nil {
			return err
		}
		cut := len(text)
		if !c.done {
			cut = c.Syntax.Cut(text, len(text) >= most)
		}
		switch {
		case len(text) == 0:
			return io.EOF
		case cut > 0:
			chunk.Data, chunk.More = text[:cut], c.More || !c.done
			c.advance(text, cut)
			return nil
		case len(text) >= most:
			chunk.TooLong = true
			return c.discard(text)
		}
	}
}

// fill reads until text has the given length or the stream ends.
func (c *Cutter) fill(text []byte, length int) ([]byte, error) {
	unchecked := max(len(text)-1, 0)
	text = slices.Grow(text, max(length-len(text), 0))
	for len(text) < length && !c.done {
		n, err := c.R.Read(text[len(text):length])
		text = text[:len(text)+n]
		c.done = err == io.EOF
		if err != nil && !c.done {
			return nil, err
		}
	}
	replaceLoneCRs(text[unchecked:])
	if last := len(text) - 1; c.done && last >= 0 && text[last] == '\r' {
		text[last] = '\n'
	}
	return text, nil
}

func (c *Cutter) advance(text []byte, cut int) {
	c.Offset += int64(cut)
	c.Lines += int64(bytes.Count(text[:cut], []byte{'\n'}))
	c.rest = append(c.rest[:0], text[cut:]...)
}

// discard skips the record that fills text, however long it goes on.
func (c *Cutter) discard(text []byte) error {
	for {
		c.advance(text, len(text)-lookahead)
		var err error
		if text, err = c.fill(append(text[:0], c.rest...), ChunkSize); err != nil {
			return err
		}
		if next := c.Syntax.Resume(text); next >= 0 {
			c.advance(text, next)
			return nil
		}
		if c.done {
			c.advance(text, len(text))
			return nil
		}
	}
}

// replaceLoneCRs turns each CR that is followed by anything but LF into LF. It
// cannot judge the last byte.
func replaceLoneCRs(text []byte) {
	i := bytes.IndexByte(text, '\r')
	if i < 0 {
		return
	}
	// Pass over CRLF text eight bytes at a time: a byte of x is zero only for a
	// CR, and one of y only for an LF after it.
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	for rest := text[i:]; len(rest) > 8; rest, i = rest[8:], i+8 {
		x := binary.LittleEndian.Uint64(rest) ^ '\r'*ones
		y := binary.LittleEndian.Uint64(rest[1:]) ^ '\n'*ones
		if (y&low+low|y)&^(x&low+low|x)&^low != 0 {
			break
		}
	}
	for ; i+1 < len(text); i++ {
		if text[i] == '\r' && text[i+1] != '\n' {
			text[i] = '\n'
		}
	}
}
