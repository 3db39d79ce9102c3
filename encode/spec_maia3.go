package encode

import "github.com/chessmill/chessmill/board"

var specMaia3 = definition{
	name: "maia3",
	about: "It is Maia-3's input. A square has twelve values for each of the last eight positions, the oldest first: " +
		"that position's mover's pawn, knight, bishop, rook, queen and king, and then the opponent's.",
	shape: []int{64, 96},
	size:  64 * 96,
	moves: newMoveTable(maia3Moves(), false),
	published: &published{
		flip: true, looksBack: true, stored: 96 * 8,
		compose: composeMaia3, board: planesFrom(7 * 12), expand: expandMaia3,
	},
}

// composeMaia3 shows each position in its own mover's view, and repeats the first where there are too few.
func composeMaia3(stored []byte, m *Moment) {
	planes, shown := m.Board, m.Board
	for back := range maxSteps + 1 {
		if back > 0 && back <= int(m.Trail.earlier) {
			m.Trail.undo[back-1].apply(&planes)
			if shown = planes; back%2 == 1 {
				shown = planes.Flip()
			}
		}
		putPlanes(stored, 12*(maxSteps-back), &shown)
	}
}

func expandMaia3(tensor []uint8, stored []byte) {
	for i := range tensor {
		square, plane := i/96, i%96
		tensor[i] = stored[8*plane+square/8] >> (square % 8) & 1
	}
}

// maia3Moves has every pair of squares, whether or not a piece can move so.
func maia3Moves() (names []string) {
	for from := range board.NoSquare {
		names = appendMoves(names, from, ^board.Bitboard(0))
	}
	return appendPromotions(names, 6, 7, []int{-7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7}, "qrbn")
}
