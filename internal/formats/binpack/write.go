package binpack

import (
	"io"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/packed"
)

// fullBlock is the size from which Stockfish adds no further chain to a block.
const fullBlock = 1 << 20

// A writer gathers chains into blocks.
type writer struct {
	out   io.Writer
	block []byte // with its header
}

func newWriter(out io.Writer) formats.Writer {
	return &writer{out, le.AppendUint32([]byte(signature), 0)}
}

func (w *writer) NewEncoder() formats.Encoder { return &encoder{file: w} }

func (w *writer) add(chain []byte) error {
	w.block = append(w.block, chain...)
	if len(w.block)-headerSize < fullBlock {
		return nil
	}
	return w.endBlock()
}

func (w *writer) Close() error { return w.endBlock() }

func (w *writer) endBlock() error {
	if len(w.block) == headerSize {
		return nil
	}
	le.PutUint32(w.block[len(signature):], uint32(len(w.block)-headerSize))
	_, err := w.out.Write(w.block)
	w.block = w.block[:headerSize]
	return err
}

type encoder struct {
	file   *writer
	out    bitWriter
	starts []int // of the chains in out

	// The chain that is being written: its result (NoResult between chains), its last
	// score, and the position after its last move.
	result board.Result
	score  int16
	next   board.Position
}

func (e *encoder) Add(r *formats.Record) (reason string) {
	p, reason := packed.ForStockfish(r)
	switch {
	case reason != "":
		return reason
	case p.Ply() > maxPly:
		return formats.TooLate
	}
	move, score := packed.MoveOf(r), packed.StoreScore(r, p.Turn())
	if r.Result == e.result && p.Ply() == e.next.Ply() && p.Hash() == e.next.Hash() {
		count := e.out.data[e.starts[len(e.starts)-1]+packed.RecordSize:]
		be.PutUint16(count, be.Uint16(count)+1)
		e.out.move(p, move)
		e.out.score(score + e.score)
	} else {
		e.starts, e.result, e.next = append(e.starts, len(e.out.data)), r.Result, *p
		first := stem{*p, move, score, packed.StoreResult(r.Result, p.Turn())}
		e.out = bitWriter{data: be.AppendUint16(appendStem(e.out.data, &first), 0)}
	}
	e.score = score
	e.next.Play(move)
	return ""
}

func (e *encoder) EndGame() { e.result = board.NoResult }

func (e *encoder) Buffered() int { return len(e.out.data) }

func (e *encoder) Flush() error {
	e.EndGame()
	data, bounds := e.out.data, append(e.starts, len(e.out.data))
	e.out, e.starts = bitWriter{data: data[:0]}, bounds[:0]
	for i := 1; i < len(bounds); i++ {
		if err := e.file.add(data[bounds[i-1]:bounds[i]]); err != nil {
			return err
		}
	}
	return nil
}
