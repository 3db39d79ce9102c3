package inplace

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

// An entry is a chain, or a record as a chain without moves.
type entry struct {
	*formats.Chain
	id      int64
	section uint8
	source  int8
}

// An expander turns entries into rows, for one goroutine. An entry is valid until the next.
type expander struct {
	*view
	entry  entry
	single formats.Chain
	keep   []bool
	boards []board.Position // of the chain so far, if rows have a history
}

func (x *expander) ofChain(c *formats.Chain) *entry {
	e := &x.entry
	e.Chain, e.source = c, dataset.SourceGame
	e.id, e.section = spill.PlaceChain(c, &x.opts.Settings)
	return e
}

func (x *expander) ofRecord(r *formats.Record) *entry {
	e, c := &x.entry, &x.single
	c.Start, c.Result, c.Line, c.Offset = r.Position, r.Result, r.Line, r.Offset
	c.Scores, c.Tags = append(c.Scores[:0], r.Eval), c.Tags[:0]
	e.Chain, e.source = c, dataset.SourceList
	e.id, e.section = spill.PlaceRecord(r, &x.opts.Settings)
	if r.Game != "" {
		// Other games may have the very same record, and an id must lie in one split.
		e.id = int64(xxh3.HashStringSeed(r.Game, uint64(e.id)) >> 1)
		c.Tags = append(c.Tags, pgn.Tag{Name: formats.SplitTag, Value: r.Game})
	}
	return e
}

func (x *expander) skips(e *entry) bool { return x.opts.SkipDraws && e.Result == board.Draw }

func (e *entry) moveAt(i int) board.Move {
	if i < len(e.Moves) {
		return e.Moves[i]
	}
	return board.NoMove
}

func (x *expander) passes(e *entry, i int, p *board.Position) bool {
	return x.filter.Position(&filter.Row{Position: p, Move: e.moveAt(i), Eval: e.Scores[i], Clock: pgn.NoClock}) == ""
}

// countRows returns how many rows an entry gives. If positions are filtered, it marks them in x.keep.
func (x *expander) countRows(e *entry) (rows int) {
	if x.skips(e) {
		return 0
	} else if !x.filter.ChecksPositions() {
		return len(e.Scores)
	}
	p := e.Start
	x.keep = x.keep[:0]
	for i := range e.Scores {
		if i > 0 {
			p.Play(e.Moves[i-1])
		}
		if x.keep = append(x.keep, x.passes(e, i, &p)); x.keep[i] {
			rows++
		}
	}
	return rows - x.filter.Thin(uint64(e.id), x.keep)
}

// addRows adds an entry's rows to those columns of b that are not empty. They have room for so many.
func (x *expander) addRows(e *entry, b *dataset.Batch, room int) {
	// Only thinning needs all of the marks before the first row.
	thinned, filtered := x.opts.Filters.PerGame > 0, x.filter.ChecksPositions()
	if x.skips(e) || thinned && x.countRows(e) == 0 {
		return
	}
	p, first := e.Start, b.Len
	x.boards = x.boards[:0]
	for i := 0; i < len(e.Scores) && b.Len < room; i++ {
		if i > 0 {
			p.Play(e.Moves[i-1])
		}
		if len(b.History) > 0 {
			x.boards = append(x.boards, p)
		}
		if !filtered || thinned && x.keep[i] || !thinned && x.passes(e, i, &p) {
			x.addRow(e, i, &p, b)
		}
	}
	length := int32(len(e.Moves))
	if e.source == dataset.SourceList {
		length = -1
	}
	fill(b.GameID, first, b.Len, e.id)
	fill(b.Source, first, b.Len, e.source)
	fill(b.Result, first, b.Len, schema.StoreResult(e.Result))
	fill(b.Chess960, first, b.Len, p.Chess960())
	fill(b.NumberOfMoves, first, b.Len, length)
	fill(b.Best, first, b.Len, -1)
	fill(b.Clock, first, b.Len, float32(math.NaN()))
	fill(b.WhiteElo, first, b.Len, 0)
	fill(b.BlackElo, first, b.Len, 0)
}

// addRow sets the columns that differ between the rows of an entry.
func (x *expander) addRow(e *entry, i int, p *board.Position, b *dataset.Batch) {
	row, flipped := b.Len, x.opts.Flips(p.Turn())
	b.Len++
	if len(b.Board) > 0 {
		b.Board[row] = encode.PlanesOf(p, flipped)
	}
	for back := 0; back < x.opts.History && len(b.History) > 0; back++ {
		b.History[row*x.opts.History+back] = encode.PlanesOf(&x.boards[max(i-1-back, 0)], flipped)
	}
	if len(b.Move) > 0 {
		b.Move[row] = x.opts.Spec.MoveIndex(e.moveAt(i), p.Chess960(), flipped)
	}
	state, value, eval, evalSource := encode.StateOf(p, flipped), formats.ValueOf(e.Result), e.Scores[i], int16(0)
	if flipped {
		value, eval = 1-value, eval.For(board.Black)
	}
	if eval == board.NoScore {
		evalSource = -1
	}
	set(b.Value, row, value)
	set(b.Eval, row, eval)
	set(b.EvalSource, row, evalSource)
	set(b.BlackToMove, row, state.BlackToMove)
	set(b.Castling, row, state.Castling)
	set(b.EnPassant, row, state.EnPassant)
	set(b.HalfmoveClock, row, int16(min(p.HalfmoveClock(), math.MaxInt16)))
	set(b.Ply, row, int32(e.Start.Ply()+i))
}

// set and fill pass over a column that is not read.
func set[T any](column []T, row int, value T) {
	if row < len(column) {
		column[row] = value
	}
}

func fill[T any](column []T, from, to int, value T) {
	for row := from; row < min(to, len(column)); row++ {
		column[row] = value
	}
}
