package spill

import (
	"math/bits"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/sys/pext"
)

// A quad is a board in four bitboards. Each role is in one or two of the first
// three, and the fourth holds Black's pieces.
type quad [4]uint64

func (q *quad) set(p *board.Position) {
	queens, kings := p.ByRole(board.Queen), p.ByRole(board.King)
	bishops := p.ByRole(board.Bishop)
	q[0] = uint64(p.ByRole(board.Pawn) | bishops | queens)
	q[1] = uint64(p.ByRole(board.Knight) | bishops | kings)
	q[2] = uint64(p.ByRole(board.Rook) | queens | kings)
	q[3] = uint64(p.ByColor(board.Black))
}

func (q *quad) occupied() uint64 { return q[0] | q[1] | q[2] }

// show sets q to another board, flipped if asked.
func (q *quad) show(from *quad, flipped bool) {
	a, b, c, black := from[0], from[1], from[2], from[3]
	if flipped {
		a, b, c, black = bits.ReverseBytes64(a), bits.ReverseBytes64(b), bits.ReverseBytes64(c), bits.ReverseBytes64((a|b|c)&^black)
	}
	q[0], q[1], q[2], q[3] = a, b, c, black
}

// maxPackedQuad is the most bytes that pack writes.
const maxPackedQuad = 24

// pack writes the occupied squares, and then each bitboard's bits on those squares,
// of which there are 32 at most. It returns the number of bytes.
func (q *quad) pack(dst []byte) int {
	var dense [4]uint64
	occupied := q.occupied()
	pext.Extract(&dense, (*[4]uint64)(q), occupied)
	pieces := uint(bits.OnesCount64(occupied))
	half := (pieces + 3) / 4
	le.PutUint64(dst, occupied)
	le.PutUint64(dst[8:], dense[0]|dense[1]<<(pieces&63))
	le.PutUint64(dst[8+half:], dense[2]|dense[3]<<(pieces&63))
	return int(8 + 2*half)
}

// unpackPlanes reads what pack wrote, which eight more bytes must follow. It returns the
// number of bytes.
func unpackPlanes(planes *encode.Planes, packed []byte) int {
	occupied := le.Uint64(packed)
	pieces := uint(bits.OnesCount64(occupied))
	half := (pieces + 3) / 4
	first, second := le.Uint64(packed[8:]), le.Uint64(packed[8+half:])
	q := [4]uint64{first, first >> (pieces & 63), second, second >> (pieces & 63)}
	pext.Deposit(&q, &q, occupied)

	a, b, c, black := q[0], q[1], q[2], q[3]
	set := func(role board.Role, pieces uint64) { planes[role], planes[6+role] = pieces&^black, pieces&black }
	set(board.Pawn, a&^(b|c))
	set(board.Knight, b&^(a|c))
	set(board.Bishop, a&b)
	set(board.Rook, c&^(a|b))
	set(board.Queen, a&c)
	set(board.King, b&c)
	return int(8 + 2*half)
}
