package spill

import (
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
)

// A published spec's tensor is composed only when its shard is written. Until then a row
// has its past: the earlier boards as quad.pack writes them, and a word of repetitions.

func appendPast(dst []byte, spec encode.Spec, past *encode.Past) []byte {
	steps, n := spec.Steps(), len(dst)
	dst = slices.Grow(dst, steps*maxPackedQuad+8)[:n+steps*maxPackedQuad]
	for back := 1; back <= steps; back++ {
		var q quad
		planes, flipped := spec.Step(past, back)
		q.setPlanes(planes)
		q.show(&q, flipped)
		n += q.pack(dst[n:])
	}
	return le.AppendUint64(dst[:n], uint64(past.Repeated()))
}

// unpackTensor completes row i, whose other columns are filled in, and returns what follows its past.
func (p *Packing) unpackTensor(rest []byte, b *dataset.Batch, i int) []byte {
	spec, m := p.form.Spec, &p.moment
	for back := range spec.Steps() {
		rest = rest[unpackPlanes(&m.Boards[1+back], rest):]
	}
	m.Boards[0], m.Repeated, m.State, m.HalfmoveClock, m.Ply = b.Board[i], rest[0], b.State(i), int(b.HalfmoveClock[i]), int(b.Ply[i])
	spec.Compose(b.Tensors[i*spec.StoredSize():], m)
	Renumber(b, i, spec.ImportMove)
	return rest[8:]
}

// Renumber takes the moves of row i to another move table, by Spec.ImportMove or Spec.ExportMove.
// A build keeps them in the usual table, which can be flipped.
func Renumber(b *dataset.Batch, i int, convert func(int16, *encode.Planes, bool) int16) {
	planes, chess960 := &b.Board[i], b.Chess960[i]
	b.Move[i], b.Best[i] = convert(b.Move[i], planes, chess960), convert(b.Best[i], planes, chess960)
	if len(b.LineMoves) > 0 {
		for n, move := range b.LineMoves[i] {
			b.LineMoves[i][n] = convert(move, planes, chess960)
		}
	}
}
