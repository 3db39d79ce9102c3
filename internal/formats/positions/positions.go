// Package positions reads files that hold one position a line: lists of FENs,
// EPD, "FEN | score | result", CSV and its relatives, and Lichess puzzles.
package positions

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/pgntext"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// List is the format.
var List = formats.Format{
	Name: "list",
	Recognise: func(head input.Head) input.Content {
		if pgntext.Placement.Match(head.Text) {
			return formats.Positions
		}
		return ""
	},
	Open: func(s formats.Stream, opts formats.Options) (formats.Reader, error) {
		return &file{cutter: s.CutText(syntax), opts: opts}, nil
	},
}

// A file is a list that is being read. Its first chunk decides its layout.
type file struct {
	cutter *input.Cutter
	opts   formats.Options
	layout *layout
}

func (f *file) Next(chunk *input.Chunk) error {
	err := f.cutter.Next(chunk)
	if err == nil && f.layout == nil {
		f.layout = detect(chunk, f.opts)
	}
	return err
}

func (f *file) Conventions() (formats.Options, string) { return f.layout.opts, f.layout.describe() }

func (f *file) NewDecoder() formats.Decoder { return f.layout.newReader().decode }

func (f *layout) newReader() *reader { return &reader{layout: f, splitter: newSplitter(f.separator)} }

func (r *reader) decode(chunk *input.Chunk, sink formats.Sink) error {
	number := chunk.Line
	for at := 0; at < len(chunk.Data); {
		text := r.cutRecord(chunk.Data[at:])
		if line := clean(string(text)); number >= r.firstLine && !r.ignores(line) {
			r.record = formats.Record{
				Eval: board.NoScore, Value: float32(math.NaN()), Solution: r.record.Solution[:0],
				Line: number, Offset: chunk.Offset + int64(at),
			}
			if fault := r.readLine(line); fault != nil {
				fault.Line = number
				sink.Skip(fault)
			} else if err := sink.Record(&r.record); err != nil {
				return err
			}
		}
		at += len(text)
		number += int64(bytes.Count(text, []byte{'\n'}))
	}
	return nil
}

// A reader holds what one goroutine needs to read records.
type reader struct {
	*layout
	record   formats.Record
	splitter *splitter
	cells    []string
}

func (r *reader) readLine(line string) *pgn.Fault {
	if r.separator == 0 {
		return r.readEPD(line)
	}
	return r.readRow(line)
}

// ignores passes over empty rows, remarks, and the header where joined files repeat it.
func (f *layout) ignores(line string) bool {
	return strings.TrimLeft(line, ",;|\t \"-:=") == "" || isRemark(line) || f.header != "" && strings.EqualFold(line, f.header)
}

func isRemark(line string) bool {
	// A row may begin with a mate score, such as #3.
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "%") || strings.HasPrefix(line, "```") ||
		strings.HasPrefix(line, "#") && (len(line) == 1 || strings.IndexByte("+-0123456789", line[1]) < 0)
}

// clean undoes a word processor's dashes and trims a line. It leaves tabs, which
// may stand for empty cells.
func clean(line string) string {
	if strings.Contains(line, "\xe2") {
		line = dashes.Replace(line)
	}
	return strings.TrimFunc(line, func(r rune) bool { return r != '\t' && isBlank(r) })
}

var dashes = strings.NewReplacer("–", "-", "—", "-", "−", "-")

func isBlank(r rune) bool { return r <= ' ' || r == '\u00a0' || r == '\ufeff' }

func faultf(reason, format string, args ...any) *pgn.Fault {
	return &pgn.Fault{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// syntax cuts after a line that leaves no quoted cell open.
var syntax = input.Syntax{Cut: cut, Resume: input.ByLine.Resume}

func cut(text []byte, full bool) int {
	end := input.ByLine.Cut(text, full)
	safe := end
	for safe > 0 {
		start := bytes.LastIndexByte(text[:safe-1], '\n') + 1
		if standsAlone(text[start:safe]) {
			break
		}
		safe = start
	}
	at, quotes := safe, 0
	for line := range bytes.Lines(text[safe:end]) {
		at, quotes = at+len(line), quotes+bytes.Count(line, []byte{'"'})
		if quotes%2 == 0 {
			safe = at
		}
	}
	if safe == 0 && full {
		return end
	}
	return safe
}

// standsAlone reports whether a line has the slashes of a FEN and no quote left open.
func standsAlone(line []byte) bool {
	return bytes.Count(line, []byte{'/'}) >= 7 && bytes.Count(line, []byte{'"'})%2 == 0
}

// cutRecord returns the first line, with those that a quoted cell runs on to. A
// stray quote costs no later record, since a line that stands alone ends it.
func (f *layout) cutRecord(text []byte) []byte {
	size, quotes := 0, 0
	for line := range bytes.Lines(text) {
		if size > 0 && standsAlone(line) {
			break
		}
		size += len(line)
		quotes += bytes.Count(line, []byte{'"'})
		if quotes%2 == 0 || f.separator == 0 {
			break
		}
	}
	return text[:size]
}
