package collections

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/text"
)

const (
	defaultChunkSize = 256 << 10 // a chunk and what is made of it fit a core's cache
	// A game is held in several copies while it is converted, and each of its lines takes
	// memory too.
	minGame, maxGame = 1 << 20, 64 << 20
	gameCost         = 16
	bytesPerLine     = 64
)

// texts reads the files of an Input in turn, as chunks that can be worked on
// apart. In a chunk, every line ends in LF or CRLF.
type texts struct {
	Input
	sources     []input.Source
	total, done int64 // bytes in all files, and in the finished ones

	index  int // of the file being read
	file   *openText
	carry  []byte // read but not yet handed out
	line   int    // of the file, at the start of carry
	offset uint64 // of all text, at the start of carry
}

type openText struct {
	io.Reader
	raw *input.Reader
}

func (t *texts) close() {
	if t.file != nil {
		t.file.raw.Close()
	}
}

// writeBOM writes a byte order mark if every file starts with one.
func (t *texts) writeBOM(w io.Writer) error {
	if slices.ContainsFunc(t.sources, func(s input.Source) bool { return s.BOM == 0 }) {
		return nil
	}
	_, err := io.WriteString(w, bom)
	return err
}

// A cutter returns the length of a prefix of text that can be processed without the
// rest, or 0 if there is none yet. The text ends in LF.
type cutter func(text []byte) int

func cutAnywhere(text []byte) int { return len(text) }

// read fills c with the next chunk, or returns io.EOF.
func (t *texts) read(ctx context.Context, c *chunk, cut cutter) error {
	if t.file == nil {
		if t.index == len(t.sources) {
			return io.EOF
		}
		raw, err := t.sources[t.index].Open()
		if err != nil {
			return err
		}
		t.file, t.line = &openText{text.NewReader(raw), raw}, 1
	}
	c.file, c.line, c.offset = t.sources[t.index].Name(), t.line, t.offset
	c.text = append(c.text[:0], t.carry...)
	end, atEOF := 0, false
	for end == 0 && !atEOF {
		if err := t.checkLength(c); err != nil {
			return err
		}
		var err error
		if c.text, atEOF, err = readMore(t.file, c.text, t.chunkSize); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		end = len(c.text)
		if !atEOF {
			end = cut(c.text[:bytes.LastIndexByte(c.text, '\n')+1])
		}
	}
	t.carry, c.text = append(t.carry[:0], c.text[end:]...), c.text[:end]
	t.line += bytes.Count(c.text, []byte{'\n'})
	t.offset += uint64(end)

	done := t.done + t.file.raw.RawBytes()
	t.Progress("reading (bytes)", done, t.total)
	if atEOF {
		t.file.raw.Close()
		t.file, t.done = nil, done
		t.index++
	}
	return nil
}

// checkLength refuses the start of a game or line that would not fit in Memory.
func (t *texts) checkLength(c *chunk) error {
	limit := int(min(max(t.Memory/gameCost, minGame), maxGame))
	advice := "check that this is a file of games"
	if limit < maxGame {
		advice += ", or allow more memory"
	}
	switch {
	case len(c.text) >= limit:
		return fmt.Errorf("%s:%d: a game or line here is longer than %d MiB; %s", c.file, c.line, limit>>20, advice)
	case len(c.text) > limit/bytesPerLine && bytes.Count(c.text, []byte{'\n'}) > limit/bytesPerLine:
		return fmt.Errorf("%s:%d: a game here has more than %d lines; %s", c.file, c.line, limit/bytesPerLine, advice)
	}
	return nil
}

// readMore extends text, and turns each CR that ends a line by itself into LF.
func readMore(r io.Reader, text []byte, size int) (_ []byte, atEOF bool, err error) {
	had := len(text)
	size = max(size, had) // doubling keeps the search for a cut linear
	text = slices.Grow(text, size+1)
	n, err := io.ReadFull(r, text[had:had+size])
	text = text[:had+n]
	atEOF = err == io.EOF || err == io.ErrUnexpectedEOF
	if atEOF {
		err = nil
		if len(text) > 0 && text[len(text)-1] != '\n' {
			text = append(text, '\n')
		}
	}
	for rest := text[max(had-1, 0):]; ; {
		next := bytes.IndexByte(rest, '\r') + 1
		if next == 0 || next == len(rest) {
			return text, atEOF, err
		}
		if rest[next] != '\n' {
			rest[next-1] = '\n'
		}
		rest = rest[next:]
	}
}

// mapLines writes what work makes of each chunk of lines, and sums the counts.
func (t *texts) mapLines(ctx context.Context, w io.Writer, work func(*chunk)) (count int64, err error) {
	err = pipeline{
		read: func(c *chunk) error { return t.read(ctx, c, cutAnywhere) },
		work: func(_ int, c *chunk) error { work(c); return nil },
		emit: func(c *chunk) error {
			count += c.count
			_, err := w.Write(c.out)
			return err
		},
	}.run(ctx, t.Threads)
	return count, err
}

// eachLine yields the lines of a chunk without line end and byte order mark.
func eachLine(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			end := bytes.IndexByte(text, '\n')
			if end < 0 || !yield(bareLine(text[:end])) {
				return
			}
			text = text[end+1:]
		}
	}
}

func bareLine(line []byte) []byte {
	if last := len(line) - 1; last >= 0 && line[last] == '\r' {
		line = line[:last]
	}
	for len(line) >= len(bom) && string(line[:len(bom)]) == bom {
		line = line[len(bom):]
	}
	return line
}

func trim(text []byte) []byte {
	for len(text) > 0 && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' }
