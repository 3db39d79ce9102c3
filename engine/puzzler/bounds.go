package puzzler

import (
	"math"

	"github.com/chessmill/chessmill/board"
)

// Lichess's bounds. Centipawns are the solver's, on the scale of scale.go;
// chances run from −1 to 1.
const (
	longestFirstMate = 14 // moves, at the start
	longestMate      = 15

	maxBefore   = 300 // centipawns before the opponent's mistake, which is called the setup
	minAfter    = 200 // centipawns after the setup, and all through the solution
	minIfLevel  = 400 // for a solver who is not behind in material
	minSwing    = 0.6 // in chances, that the setup must lose
	minGap      = 0.7 // in chances, between the best move and the next
	maxNonMate  = 0.6 // the chances of the best move that misses a mate in one
	minWinMoves = 2   // of the solver, in a line that does not mate
)

// slack is by how much the screening pass lets a position miss each bound.
type slack struct{ centipawns, chances float64 }

var (
	strict = slack{}
	loose  = slack{centipawns: 150, chances: 0.3}
)

// A value is a score on the scale of the bounds. Mates are infinite.
type value float64

func valueOf(score board.Score, scale float64) value {
	if moves, mates := score.MateMoves(); mates {
		return value(math.Inf(moves - 1))
	}
	return value(scale * float64(score))
}

func (v value) chances() float64 { return 2/(1+math.Exp(-0.00368208*float64(v))) - 1 }

// wins reports whether the position after the setup is good enough, given the solver's lead in material.
func (s slack) wins(after value, lead int) bool {
	return float64(after)+s.centipawns >= minIfLevel || lead < 0 && float64(after)+s.centipawns >= minAfter
}

// swings reports whether it was the setup that gave the game away.
func (s slack) swings(before, after value) bool {
	return float64(before)-s.centipawns <= maxBefore && after.chances()-before.chances()+s.chances > minSwing
}

// hasGap reports whether the best move is the only good one.
func (s slack) hasGap(best, second value) bool {
	return best.chances()-second.chances()+s.chances > minGap
}

func matesWithin(score board.Score, moves int) bool {
	n, mates := score.MateMoves()
	return mates && n > 0 && n <= moves
}
