package spill

import (
	"unsafe"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
)

// A published spec's tensor is composed only when its shard is written. Until
// then a row has its encode.Trail, if the spec looks back.
const trailSize = int(unsafe.Sizeof(encode.Trail{}))

func appendTrail(dst []byte, past *encode.Past, flipped bool) []byte {
	dst = append(dst, make([]byte, trailSize)...)
	past.Trail(view[encode.Trail](dst[len(dst)-trailSize:]), flipped)
	return dst
}

// unpackTensor completes row i, whose other columns are filled in, and returns what follows its trail.
func (p *Packing) unpackTensor(rest []byte, b *dataset.Batch, i int) []byte {
	spec, m := p.form.Spec, &p.moment
	if spec.LooksBack() {
		m.Trail = *next[encode.Trail](&rest)
	}
	m.Board, m.State, m.HalfmoveClock, m.Ply = b.Board[i], b.State(i), int(b.HalfmoveClock[i]), int(b.Ply[i])
	spec.Compose(b.Tensors[i*spec.StoredSize():], m)
	Renumber(b, i, spec.ImportMove)
	return rest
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
