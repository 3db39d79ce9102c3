package search

import "github.com/chessmill/chessmill/board"

// PieceSquare gives each piece a worth that depends on its square, and that
// shifts from an opening value to an ending value as pieces come off.
func PieceSquare() Evaluator { return pieceSquare{} }

type pieceSquare struct{}

type worth struct{ opening, ending int }

// The phase runs from fullPhase with all pieces on the board down to 0 with only pawns.
const fullPhase = 24

var phaseOfRole = [6]int{0, 1, 1, 2, 4, 0}

var worths = func() (table [6][64]worth) {
	for role := range board.NoRole {
		for s := range board.NoSquare {
			table[role][s] = valueOn(role, s.File(), s.Rank())
		}
	}
	return table
}()

// valueOn returns the worth of a piece of White's.
func valueOn(role board.Role, file, rank int) worth {
	central := inward(file) + inward(rank) - 3 // from -3 in a corner to 3
	switch role {
	case board.Pawn:
		advance := [8]worth{2: {0, -3}, 3: {0, 5}, 4: {6, 20}, 5: {25, 60}, 6: {70, 130}}[rank]
		centre := [4]int{-4, 0, 3, 11}[inward(file)] * (min(rank, 3) - 1)
		shield := 12 * count(inward(file) < 3 && rank == 1)
		return worth{78 + advance.opening + centre + shield, 108 + advance.ending}
	case board.Knight:
		return worth{315 + 11*central + 4*min(rank, 5), 305 + 11*central}
	case board.Bishop:
		longDiagonal := inward(file) == inward(rank)
		return worth{340 + 4*central + 10*count(longDiagonal) - 14*count(rank == 0), 325 + 5*central}
	case board.Rook:
		seventh := count(rank == 6)
		return worth{460 + 6*inward(file) + 25*seventh, 545 + 2*rank + 8*seventh}
	case board.Queen:
		return worth{980 + 2*central, 1000 + 8*central}
	}
	shelter := [8]int{15, 35, 5, -25, -5, -15, 35, 20}[file]
	return worth{shelter - 25*min(rank, 4), 13*central + 3*rank}
}

func (pieceSquare) Evaluate(p *board.Position) int {
	const tempo = 12
	var lead worth
	phase := 0
	for role := range board.NoRole {
		phase += phaseOfRole[role] * p.ByRole(role).Count()
		for b := p.Pieces(board.White, role); b != 0; b &= b - 1 {
			w := worths[role][b.First()&63]
			lead = worth{lead.opening + w.opening, lead.ending + w.ending}
		}
		for b := p.Pieces(board.Black, role).Flip(); b != 0; b &= b - 1 {
			w := worths[role][b.First()&63]
			lead = worth{lead.opening - w.opening, lead.ending - w.ending}
		}
	}
	phase = min(phase, fullPhase)
	value := (lead.opening*phase + lead.ending*(fullPhase-phase)) / fullPhase
	if p.Turn() == board.Black {
		value = -value
	}
	return value + tempo
}
