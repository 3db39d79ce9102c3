// Package positions reads files that hold one position a line: lists of FENs,
// EPD, "FEN | score | result", CSV and its relatives, and Lichess puzzles.
package positions

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// Options overrule a format's conventions. An empty field leaves them alone.
type Options struct {
	ScoreView   string `json:"score_view,omitempty"`   // White or Mover
	ScoreUnit   string `json:"score_unit,omitempty"`   // Centipawns or Pawns
	ResultView  string `json:"result_view,omitempty"`  // White or Mover, for results written as numbers
	ResultScale string `json:"result_scale,omitempty"` // Points or Signed
}

// The values of Options.
const (
	White      = "white"
	Mover      = "mover"
	Centipawns = "centipawns"
	Pawns      = "pawns"
	Points     = "points" // 1, 0.5, 0
	Signed     = "signed" // 1, 0, −1
)

// A Record is a position with its labels, all from White's side.
type Record struct {
	Position board.Position
	Eval     board.Score
	// Value is the game's score from 0 to 1, or NaN. Result is set if that is 1, 0.5 or 0.
	Value      float32
	Result     board.Result
	Best, Move board.Move

	// A puzzle's Position is the one that the solver faces, and Best is Solution[0].
	Solution []board.Move
	Rating   int

	Line, Offset int64

	fraction bool // the score was given in centipawns, yet with decimals
}

// Records yields each record of a chunk, or the fault that it is skipped for.
// A record is overwritten by the next one.
func (f *Format) Records(chunk *input.Chunk) iter.Seq2[*Record, *pgn.Fault] {
	return func(yield func(*Record, *pgn.Fault) bool) {
		if chunk.TooLong {
			detail := fmt.Sprintf("the line has more than %d MiB of text", input.MaxRecord>>20)
			yield(nil, &pgn.Fault{Line: chunk.Line, Reason: pgn.TooLong, Detail: detail})
			return
		}
		r := reader{Format: f}
		number := chunk.Line
		for at := 0; at < len(chunk.Text); {
			text := f.cutRecord(chunk.Text[at:])
			if line := clean(string(text)); number >= f.firstLine && !f.ignores(line) {
				r.record = Record{
					Eval: board.NoScore, Value: float32(math.NaN()), Solution: r.record.Solution[:0],
					Line: number, Offset: chunk.Offset + int64(at),
				}
				if !r.yield(line, yield) {
					return
				}
			}
			at += len(text)
			number += int64(bytes.Count(text, []byte{'\n'}))
		}
	}
}

// A reader holds what one goroutine needs to read records.
type reader struct {
	*Format
	record Record
	cells  []string
}

func (r *reader) yield(line string, yield func(*Record, *pgn.Fault) bool) bool {
	var fault *pgn.Fault
	if r.separator == 0 {
		fault = r.readEPD(line)
	} else {
		fault = r.readRow(line)
	}
	if fault != nil {
		fault.Line = r.record.Line
		return yield(nil, fault)
	}
	return yield(&r.record, nil)
}

// ignores passes over empty rows, remarks, and the header where joined files repeat it.
func (f *Format) ignores(line string) bool {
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

// Syntax cuts after a line that leaves no quoted cell open.
var Syntax = input.Syntax{Cut: cut, Resume: input.ByLine.Resume}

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
func (f *Format) cutRecord(text []byte) []byte {
	size, quotes := 0, 0
	for line := range bytes.Lines(text) {
		if size > 0 && standsAlone(line) {
			break
		}
		size += len(line)
		if quotes += bytes.Count(line, []byte{'"'}); quotes%2 == 0 || f.separator == 0 {
			break
		}
	}
	return text[:size]
}
