package encode

import (
	"slices"

	"github.com/chessmill/chessmill/board"
)

// MoveCount is the size of the move table: every queen and knight move and the
// 176 promotions, as UCI strings sorted as text.
const MoveCount = 1968

var (
	uciMoves     = newMoveTable(slices.Sorted(slices.Values(searchlessMoves())), false)
	flippedMoves = func() (indexes [MoveCount]int16) {
		for i, m := range uciMoves.moves {
			indexes[i] = *uciMoves.entry(m.from.Flip(), m.to.Flip(), m.promotion)
		}
		return indexes
	}()
)

// Moves returns the move table.
func Moves() []string { return slices.Clone(uciMoves.names) }

// MoveIndex returns the place in the move table of a move, flipped if asked, or
// −1 for NoMove. Castling is e1g1, but the king taking its rook in Chess960.
func MoveIndex(m board.Move, chess960, flipped bool) int16 {
	return uciMoves.index(m, chess960, flipped)
}

// DecodeMove is the inverse of MoveIndex for a legal move in the real position p.
func DecodeMove(p *board.Position, index int16, flipped bool) (board.Move, error) {
	return uciMoves.decode(p, index, flipped)
}

// FlipMove returns the index of a move with its ranks mirrored, or −1 for an index
// outside the move table.
func FlipMove(index int16) int16 {
	if index < 0 || index >= MoveCount {
		return -1
	}
	return flippedMoves[index]
}
