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
		flip: true, steps: 7, stored: 96 * 8,
		step: maia3Step, compose: composeMaia3, board: planesFrom(7 * 12), expand: expandMaia3,
	},
}

// maia3Step shows each position in its own mover's view, and repeats the first where there are too few.
func maia3Step(g *Past, back int) (*Planes, bool) {
	s := &g.steps[max(len(g.steps)-1-back, 0)]
	return &s.planes, s.turn == board.Black
}

func composeMaia3(stored []byte, m *Moment) {
	for back := range m.Boards {
		putPlanes(stored, 12*(7-back), &m.Boards[back])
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
