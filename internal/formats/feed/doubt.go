package feed

import (
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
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

// checkChain adds a chain's labels to the check for misreadings. That means playing its
// moves again, so past the start of an input it takes only a sample of the games.
func (t *thread) checkChain(c *formats.Chain) {
	const start, oneIn = 32 << 10, 256
	if t.dryRun || c.Offset >= start && c.Whole>>32%oneIn != 0 {
		return
	}
	var record formats.Record
	for _, r := range c.Records(&record) {
		t.check.Add(r)
	}
}
