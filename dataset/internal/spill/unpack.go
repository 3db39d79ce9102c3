package spill

import (
	"math"
	"unsafe"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
)

// UnpackRows is the most rows that Unpack takes. So few stay in the first-level cache.
const UnpackRows = 128

// A head is what every packed row has, besides its boards.
type head struct {
	key, numbers uint64
	state        uint
}

// Unpack stores packed rows in b from row at on, where its columns must have room. It
// fills a few columns at a time, so that their addresses stay in registers. It uses the
// slice of rows as scratch space.
func (p *Packing) Unpack(rows [][]byte, b *dataset.Batch, at int) {
	heads := p.heads[:len(rows)]
	parts := p.unpackBoards(rows, heads, b, at)
	unpackNumbers(heads, b, at)
	p.unpackState(heads, b, at)
	n := len(heads)
	fill(b.Eval[at:][:n], board.NoScore)
	fill(b.EvalSource[at:][:n], -1)
	fill(b.Best[at:][:n], -1)
	fill(b.Source[at:][:n], dataset.SourceGame)
	if len(b.Count) > 0 {
		fill(b.Count[at:][:n], 1)
	}
	if parts&(withNumbers|withWeight|withLabel) != 0 || p.extras != nil || len(b.FEN)+len(b.Tensors) > 0 {
		for i, rest := range rows {
			p.unpackParts(rest, heads[i].state, b, at+i)
		}
	}
	ids, plies, sources, salt := b.GameID[at:][:n], b.Ply[at:][:n], b.Source[at:][:n], p.salt
	for i := range heads {
		ids[i] = shuffledGame(salt, heads[i].key<<2|heads[i].numbers&3, shuffleStep(plies[i], sources[i] == dataset.SourceMined))
	}
}

// unpackBoards also fills in the heads and the clocks, and leaves in rows what follows
// those. It returns the states, joined with OR.
func (p *Packing) unpackBoards(rows [][]byte, heads []head, b *dataset.Batch, at int) (states uint) {
	boards, clocks, history := b.Board[at:][:len(rows)], b.Clock[at:][:len(rows)], p.form.History
	for i, row := range rows {
		rest := row[keySize:]
		rest = rest[unpackPlanes(&boards[i], rest):]
		for back := range history {
			rest = rest[unpackPlanes(&b.History[(at+i)*history+back], rest):]
		}
		h := head{be.Uint64(row), le.Uint64(rest), uint(le.Uint16(rest[8:]))}
		heads[i], states, rest, clocks[i] = h, states|h.state, rest[10:], nan
		if h.state&withClock != 0 {
			clocks[i] = *next[float32](&rest)
		}
		rows[i] = rest
	}
	return states
}

func unpackNumbers(heads []head, b *dataset.Batch, at int) {
	n := len(heads)
	plies, lengths, moves, halfmoves := b.Ply[at:][:n], b.NumberOfMoves[at:][:n], b.Move[at:][:n], b.HalfmoveClock[at:][:n]
	white, black := b.WhiteElo[at:][:n], b.BlackElo[at:][:n]
	for i := range heads {
		fields := heads[i].numbers
		plies[i], lengths[i] = int32(fields>>plyAt&1023), int32(fields>>lengthAt&1023)-1
		white[i], black[i] = int16(fields>>whiteAt&4095), int16(fields>>blackAt&4095)
		moves[i], halfmoves[i] = int16(fields>>moveAt&2047)-1, int16(fields>>halfmoveAt)
	}
}

func (p *Packing) unpackState(heads []head, b *dataset.Batch, at int) {
	n := len(heads)
	castling, enPassant, chess960 := b.Castling[at:][:n], b.EnPassant[at:][:n], b.Chess960[at:][:n]
	for i := range heads {
		state := heads[i].state
		target := int8(state >> enPassantAt & 31)
		enPassant[i] = target | target&8<<2 // Pack dropped bit 5, which only the sixth rank has
		castling[i], chess960[i] = int8(state&15), state>>chess960At&1 != 0
	}
	turns, outcomes, values := b.BlackToMove[at:][:n], b.Result[at:][:n], b.Value[at:][:n]
	for i := range heads {
		result, blackToMove := heads[i].state>>resultAt&3, heads[i].numbers>>plyAt&1 != 0
		turns[i], outcomes[i], values[i] = blackToMove, results[result], math.Float32frombits(p.usualValue(result, blackToMove))
	}
}

// unpackParts replaces the defaults in row i with what follows its clock.
func (p *Packing) unpackParts(rest []byte, state uint, b *dataset.Batch, i int) {
	if state&withNumbers != 0 {
		part := next[numbersPart](&rest)
		b.Ply[i], b.NumberOfMoves[i], b.WhiteElo[i], b.BlackElo[i] = part.ply, int32(part.gameLength), part.white, part.black
		b.Move[i], b.HalfmoveClock[i] = part.move, part.halfmoves
	}
	if state&withWeight != 0 {
		part := next[weightPart](&rest)
		if b.Value[i] = part.value; len(b.Count) > 0 {
			b.Count[i] = part.count
		}
	}
	var d extras
	if state&withLabel != 0 {
		part := next[labelPart](&rest)
		b.Eval[i], b.EvalSource[i], b.Best[i], b.Source[i] = part.eval, part.evalSource, part.best, part.source
		d, rest = cutExtras(rest, part.extraCount)
	}
	if p.extras != nil {
		d.unpack(p.extras, b, i)
	}
	if len(b.Tensors) > 0 {
		rest = p.unpackTensor(rest, b, i)
	}
	if len(b.FEN) > 0 {
		b.FEN[i] = string(rest)
	}
}

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}

// next views the value at the start of b, and moves b past it.
func next[T any](b *[]byte) *T {
	v := view[T](*b)
	*b = (*b)[unsafe.Sizeof(*v):]
	return v
}
