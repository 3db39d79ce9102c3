// Package ending tells when the rules end a game, taking a draw that could be
// claimed as claimed.
package ending

import "github.com/chessmill/chessmill/board"

// A Reason is why a game ended, or empty while it goes on. Callers add their
// own, such as a resignation.
type Reason string

// The reasons that the rules give.
const (
	Checkmate            Reason = "checkmate"
	Stalemate            Reason = "stalemate"
	InsufficientMaterial Reason = "insufficient material"
	FiftyMoves           Reason = "fifty moves"
	Repetition           Reason = "repetition"
)

// ByRule says which rule ends the game, if any. seen holds the hashes of the
// game's positions, with p's last.
func ByRule(p *board.Position, seen []uint64) Reason {
	switch {
	case !p.HasLegalMove():
		if p.InCheck() {
			return Checkmate
		}
		return Stalemate
	case p.InsufficientMaterial():
		return InsufficientMaterial
	case p.HalfmoveClock() >= 100:
		return FiftyMoves
	}
	last, times := len(seen)-1, 0
	for i := last; i >= max(last-p.HalfmoveClock(), 0); i -= 2 {
		if seen[i] == seen[last] {
			times++
		}
	}
	if times >= 3 {
		return Repetition
	}
	return ""
}
