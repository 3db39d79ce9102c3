package features

import (
	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
)

// SituationHistory is how many earlier boards show the last move of each side.
const SituationHistory = 2

// A Situation is a position as its player meets it. It is in the mover's view, so White is to move.
type Situation struct {
	Position  board.Position
	Last, Own Step       // the opponent's last move, and the mover's before that
	Played    board.Move // in the view; NoMove if unknown
}

// A Step is a move as two boards show it.
type Step struct {
	Known      bool
	From, To   board.Square
	Role, Took board.Role
}

// SituationOf takes a sample in the mover's view, and the real position that it shows.
func SituationOf(s *encode.Sample, real *board.Position) Situation {
	situation := situationOfSample(s)
	if situation.Position = *real; real.Turn() == board.Black {
		situation.Position = real.Flip()
	}
	return situation
}

func situationOfSample(s *encode.Sample) (situation Situation) {
	if len(s.History) >= SituationHistory {
		situation.Last = stepBetween(&s.History[0], &s.Board, board.Black)
		situation.Own = stepBetween(&s.History[1], &s.History[0], board.White)
	}
	return situation
}

// stepBetween finds the move of a side that leads from one board to the next. Castling is the king's.
func stepBetween(before, after *encode.Planes, side board.Color) Step {
	own, other := board.PieceOf(side, board.Pawn), board.PieceOf(side.Other(), board.Pawn)
	step := Step{Took: board.NoRole}
	var left, came board.Bitboard
	for role := range board.NoRole {
		was, is := board.Bitboard(before[own+board.Piece(role)]), board.Bitboard(after[own+board.Piece(role)])
		if was&^is != 0 {
			left, step.Role = was&^is, role
		}
		if is&^was != 0 {
			came = is &^ was
		}
		if before[other+board.Piece(role)] != after[other+board.Piece(role)] {
			step.Took = role
		}
	}
	if left == 0 || came == 0 {
		return Step{}
	}
	step.Known, step.From, step.To = true, left.First(), came.First()
	return step
}
