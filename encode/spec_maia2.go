package encode

import (
	"slices"

	"github.com/chessmill/chessmill/board"
)

var specMaia2 = definition{
	name: "maia2",
	about: "It is Maia-2's input. Planes 0 to 11 hold the mover's pawns, knights, bishops, rooks, queens and king, and then the opponent's. " +
		"Plane 12 is all 1, 13 to 16 are the castling rights, and 17 is the en passant square.",
	shape:     []int{18, 8, 8},
	size:      18 * 64,
	moves:     newMoveTable(maia2Moves(), false),
	published: &published{flip: true, stored: 18 * 8, compose: composeMaia2, board: planesFrom(0), expand: expandBits},
}

func composeMaia2(stored []byte, m *Moment) {
	putPlanes(stored, 0, &m.Board)
	putFlag(stored, 12, 1) // White to move, as always after flipping
	for right := range 4 {
		putFlag(stored, 13+right, uint8(m.Castling>>right))
	}
	le.PutUint64(stored[8*17:], uint64(1)<<m.EnPassant&^1) // a1 stands for none
}

func maia2Moves() (names []string) {
	for from := range board.NoSquare {
		for _, targets := range []board.Bitboard{queenTargets(from), knightTargets(from)} {
			first := len(names)
			names = appendMoves(names, from, targets)
			slices.Reverse(names[first:])
		}
	}
	return appendPromotions(names, 6, 7, []int{0, -1, 1}, "qrbn")
}
