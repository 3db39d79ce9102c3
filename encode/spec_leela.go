package encode

import (
	"math"

	"github.com/chessmill/chessmill/board"
)

var specLeela = definition{
	name: "leela",
	about: "It is Leela Chess Zero's classical input, which Maia-1 takes too. Planes 13k to 13k + 12 show the position k half-moves ago, " +
		"and whether it was a repetition. Then come four castling rights, Black to move, the half-move clock, zeros and ones.",
	shape: []int{112, 8, 8},
	size:  112 * 64,
	moves: newMoveTable(leelaMoves(), true),
	published: &published{
		flip: true, looksBack: true, stored: 112 * 8,
		compose: composeLeela, board: planesFrom(0), expand: expandLeela,
	},
}

// leelaClock is the one plane that is no set of squares. Its word holds the count.
const leelaClock = 109

// composeLeela follows Leela's setting fen_only. History from before the standard start
// is empty. Before any other start it repeats that position, less the double step that its FEN shows.
func composeLeela(stored []byte, m *Moment) {
	planes, trail := m.Board, &m.Trail
	for back := range maxSteps + 1 {
		if trail.fromStart && back > int(trail.earlier) {
			planes = Planes{}
		} else if back > 0 {
			trail.undo[back-1].apply(&planes)
		}
		putPlanes(stored, 13*back, &planes)
		putFlag(stored, 13*back+12, trail.repeated>>back)
	}
	for i, right := range [...]int{1, 0, 3, 2} { // the queenside first
		putFlag(stored, 104+i, uint8(m.Castling>>right))
	}
	putFlag(stored, 108, uint8(m.Turn()))
	le.PutUint64(stored[8*leelaClock:], uint64(min(m.HalfmoveClock, math.MaxUint8)))
	putFlag(stored, 110, 0)
	putFlag(stored, 111, 1)
}

func expandLeela(tensor []uint8, stored []byte) {
	expandBits(tensor, stored)
	for square := range 64 {
		tensor[64*leelaClock+square] = stored[8*leelaClock]
	}
}

// leelaMoves leaves out promotions to a knight, which take the plain move's entry.
func leelaMoves() (names []string) {
	for from := range board.NoSquare {
		names = appendMoves(names, from, queenTargets(from)|knightTargets(from))
	}
	return appendPromotions(names, 6, 7, []int{-1, 0, 1}, "qrb")
}
