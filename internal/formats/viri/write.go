package viri

import (
	"io"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/packed"
)

type writer struct{ out io.Writer }

func newWriter(out io.Writer) formats.Writer { return writer{out} }

func (w writer) NewEncoder() formats.Encoder { return &encoder{out: w.out} }

func (writer) Close() error { return nil }

type encoder struct {
	out  io.Writer
	data []byte
	// The game that is being written: its result (NoResult between games), and the
	// position after its last move.
	result board.Result
	next   board.Position
}

func (e *encoder) Add(r *formats.Record) (reason string) {
	p, move := &r.Position, packed.MoveOf(r)
	switch {
	case r.Eval == board.NoScore:
		return formats.NoEval
	case r.Result == board.NoResult:
		return formats.NoResult
	case move == board.NoMove:
		return formats.NoMove
	}
	if r.Result != e.result || p.Ply() != e.next.Ply() || p.HalfmoveClock() != e.next.HalfmoveClock() || p.Hash() != e.next.Hash() {
		e.EndGame()
		e.data, e.result, e.next = appendBoard(e.data, p, r.Result), r.Result, *p
	}
	e.data = le.AppendUint16(le.AppendUint16(e.data, encodeMove(move)), uint16(packed.StoreScore(r, board.White)))
	e.next.Play(move)
	return ""
}

func (e *encoder) EndGame() {
	if e.result != board.NoResult {
		e.data, e.result = le.AppendUint32(e.data, 0), board.NoResult
	}
}

func (e *encoder) Buffered() int { return len(e.data) }

func (e *encoder) Flush() error {
	e.EndGame()
	_, err := e.out.Write(e.data)
	e.data = e.data[:0]
	return err
}
