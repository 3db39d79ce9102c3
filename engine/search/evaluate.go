package search

import "github.com/chessmill/chessmill/board"

// An Evaluator scores positions for one thread.
type Evaluator interface {
	// Evaluate returns centipawns for the side to move.
	Evaluate(*board.Position) int
}

// An Evaluation makes an Evaluator for each thread. Material and PieceSquare
// are two, and Network returns one.
type Evaluation func() Evaluator

// Material counts the pieces and nothing else.
func Material() Evaluator { return material{} }

type material struct{}

func (material) Evaluate(p *board.Position) int {
	return materialOf(p, p.Turn()) - materialOf(p, p.Turn().Other())
}

func materialOf(p *board.Position, c board.Color) (sum int) {
	for role := range board.King {
		sum += roleValues[role] * p.Pieces(c, role).Count()
	}
	return sum
}

// loneKing scores the mover's position if a bare king faces a queen or a rook.
// An evaluation scores all of these as won and so finds no way to mate. This
// mop-up score rewards driving the king to the edge, and following it.
func loneKing(p *board.Position) (value int, ok bool) {
	const won = 3000
	winner := board.White
	if p.ByColor(winner) == p.Pieces(winner, board.King) {
		winner = board.Black
	}
	loser := winner.Other()
	if p.ByColor(loser) != p.Pieces(loser, board.King) || p.ByRole(board.Rook)|p.ByRole(board.Queen) == 0 {
		return 0, false
	}
	hunter, prey := p.King(winner), p.King(loser)
	apart := abs(hunter.File()-prey.File()) + abs(hunter.Rank()-prey.Rank())
	value = won + materialOf(p, winner) - 25*(inward(prey.File())+inward(prey.Rank())) - 12*apart
	if p.Turn() == loser {
		return -value, true
	}
	return value, true
}

// inward returns how far a file or rank is from the nearer edge: 0 to 3.
func inward(line int) int { return min(line, 7-line) }
