package search

import "github.com/chessmill/chessmill/board"

// Inside the search a value is centipawns for the mover, or mate less the
// half-moves from the root to the mate.
const (
	maxPly   = 128
	maxDepth = 100

	mate        = 32000
	longestMate = mate - maxPly
	infinity    = mate + 1
	noValue     = -infinity
	// No evaluation goes beyond this, so that margins added to one never look like a mate.
	maxEvaluation = 20000
)

func isMate(value int) bool { return abs(value) >= longestMate }

// scoreOf converts a value at the root.
func scoreOf(value int) board.Score {
	switch {
	case value >= longestMate:
		return board.MateIn((mate - value + 1) / 2)
	case value <= -longestMate:
		return board.MateIn(-(mate + value) / 2)
	}
	return board.Centipawns(value)
}

// rebase moves the origin of a mate value down the tree by the given half-moves.
// The TT holds mates counted from their own node, not from the root.
func rebase(value, plies int) int {
	switch {
	case value >= longestMate:
		return value + plies
	case value <= -longestMate:
		return value - plies
	}
	return value
}

func abs(n int) int { return max(n, -n) }
