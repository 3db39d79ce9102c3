package spill

import (
	"unsafe"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/table"
)

// A detail is the part of a label that few datasets have: its lines and WDL. It
// is a detailHeader, the moves and then their evals. It follows a mark or a row
// only if that has a richness, so other records are no longer for it.
type detail []byte

type detailHeader struct {
	wdl   [3]int16
	lines int16
}

const detailHeaderSize = int(unsafe.Sizeof(detailHeader{}))

// A richness says what a label's detail holds. The greater one is preferred.
type richness uint8

const (
	hasWDL richness = 1 << iota
	hasLines
)

// appendDetail appends the detail of row i, if it has any.
func appendDetail(dst []byte, b *dataset.Batch, i int) (_ []byte, r richness) {
	var h detailHeader
	if len(b.WDL) > 0 && b.WDL[i] != h.wdl {
		h.wdl, r = b.WDL[i], hasWDL
	}
	if len(b.LineMoves) > 0 && len(b.LineMoves[i]) > 0 {
		h.lines = int16(len(b.LineMoves[i]))
		dst = append(append(dst, bytesOf(&h)...), table.Bytes(b.LineMoves[i])...)
		return append(dst, table.Bytes(b.LineEvals[i])...), r | hasLines
	}
	if r != 0 {
		dst = append(dst, bytesOf(&h)...)
	}
	return dst, r
}

// cutDetail splits what follows a mark or a row.
func cutDetail(b []byte, r richness) (d detail, rest []byte) {
	if r == 0 {
		return nil, b
	}
	end := detailHeaderSize + 4*int(view[detailHeader](b).lines)
	return b[:end], b[end:]
}

func (d detail) parts() (wdl *[3]int16, moves []int16, evals []board.Score) {
	h := view[detailHeader](d)
	middle := detailHeaderSize + 2*int(h.lines)
	return &h.wdl, table.Values[int16](d[detailHeaderSize:middle]), table.Values[board.Score](d[middle:])
}

// flipIf turns the detail to the other side's view, in place. The mover's best line stays first.
func (d detail) flipIf(flipped bool) {
	if !flipped {
		return
	}
	wdl, moves, evals := d.parts()
	wdl[0], wdl[2] = wdl[2], wdl[0]
	for i := range moves {
		moves[i], evals[i] = flipMove(moves[i]), evals[i].For(board.Black)
	}
}

// unpack stores the detail, which may be empty, in those columns that b has.
func (d detail) unpack(b *dataset.Batch, i int) {
	wdl, moves, evals := new([3]int16), []int16(nil), []board.Score(nil)
	if len(d) > 0 {
		wdl, moves, evals = d.parts()
	}
	if len(b.WDL) > 0 {
		b.WDL[i] = *wdl
	}
	if len(b.LineMoves) > 0 {
		b.LineMoves[i], b.LineEvals[i] = append(b.LineMoves[i][:0], moves...), append(b.LineEvals[i][:0], evals...)
	}
}

// A detailKey finds the detail of whichever label a row of a game is left with.
type detailKey struct {
	rowKey
	label
}

// noteDetail keeps the first detail that comes with each label, in White's view.
func (g *group) noteDetail(m *Mark, d detail) {
	key := detailKey{keyOf(m), m.label()}
	if g.details[key] != nil {
		return
	}
	if g.details == nil {
		g.details = map[detailKey]detail{}
	}
	d = append(detail(nil), d...)
	d.flipIf(m.Flipped)
	g.details[key] = d
}

// appendDetailOf appends the detail of a mark that has a richness.
func (g *group) appendDetailOf(dst []byte, m *Mark, flipped bool) []byte {
	start := len(dst)
	dst = append(dst, g.details[detailKey{keyOf(m), m.label()}]...)
	detail(dst[start:]).flipIf(flipped)
	return dst
}
