package feed

import (
	"strings"

	"github.com/chessmill/chessmill/pgn"
)

// checkDoubt ends the reading at a game whose scores are unclear, unless the caller
// can do without scores.
func (t *thread) checkDoubt(g *pgn.Game) error {
	switch {
	case g.Doubt == "" || len(g.Evals) > 0:
		return nil
	case t.NoLabels:
		_, why, _ := strings.Cut(g.Doubt, "}: ") // without the example, which differs from game to game
		t.Warn("some comments are not read: " + why)
		return nil
	}
	return &pgn.Fault{Line: g.Line, Reason: pgn.Unreadable, Detail: g.Doubt}
}
