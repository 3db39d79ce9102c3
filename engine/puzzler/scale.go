package puzzler

import (
	"context"
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
)

// Engines' centipawns differ by a factor of two or more, so an engine first
// scores some quiet positions in which White is two to three pawns' worth ahead.

// references have the scores of Stockfish 15.1 at 100,000 nodes.
var references = []struct {
	fen        string
	centipawns float64
}{
	{"r2q1rk1/pp2bppp/2n1bn2/8/3P4/2N1BN1P/PPP1BPP1/R2Q1RK1 w - - 0 12", 276},
	{"r1bq1rk1/p3bppp/2n2n2/4p3/4P3/2NP1N2/PP2BPPP/R1BQ1RK1 w - - 0 10", 234},
	{"2r2rk1/p3qppp/4pn2/8/3P4/4PN2/PP2QPPP/R4RK1 w - - 0 20", 344},
	{"r3r1k1/p2q1pp1/2n4p/8/8/2N1P2P/PP2QPP1/R4RK1 w - - 0 20", 355},
	{"r4rk1/pp3ppp/2p2n2/8/8/2P1BN2/PP3PPP/R4RK1 w - - 0 18", 531},
	{"3r2k1/pp3pp1/2p4p/8/8/2P1B2P/PP3PP1/4R1K1 w - - 0 28", 516},
	{"r2q1rk1/pp3ppp/2n1pn2/3p4/3P4/2N1PN2/PP2BPPP/R2Q1RK1 w - - 0 12", 573},
}

// referenceScale takes those scores to the scale of Stockfish 15, which the
// bounds suit. It divides the same inner score by 208, where 15.1 divides by 361.
const referenceScale = 361.0 / 208

// measureScale returns the factor from an engine's centipawns to those of the
// bounds, or 0 if the engine does not see that White is ahead.
func measureScale(ctx context.Context, engine searcher.Searcher, limits uci.Limits) (float64, error) {
	var ratios []float64
	for _, r := range references {
		position, err := board.ParseFEN(r.fen)
		if err != nil {
			return 0, err
		}
		var o topTwo
		err = uci.Retry(func() (err error) {
			o, err = (&analyst{engine: engine, limits: limits}).ask(ctx, newNode(position), brief)
			return err
		})
		if err != nil {
			return 0, err
		}
		ratios = append(ratios, float64(o.best)/(r.centipawns*referenceScale))
	}
	slices.Sort(ratios)
	if median := ratios[len(ratios)/2]; median > 0 {
		return math.Round(100/median) / 100, nil
	}
	return 0, nil
}
