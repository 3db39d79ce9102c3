package formats

import "github.com/chessmill/chessmill/board"

// A Record is a position with its labels, all from White's side.
type Record struct {
	Position board.Position
	Eval     board.Score
	// Value is the game's score from 0 to 1, or NaN. Result is set if that is 1, 0.5 or 0.
	Value      float32
	Result     board.Result
	Best, Move board.Move

	// A puzzle's Position is the one that the solver faces, and Best is Solution[0].
	Solution []board.Move
	Rating   int

	Line, Offset int64

	// Fractional says that the score was given in centipawns, yet with decimals.
	Fractional bool
}

// Options overrule a format's conventions. An empty field leaves them alone.
type Options struct {
	ScoreView   string `json:"score_view,omitempty"`   // White or Mover
	ScoreUnit   string `json:"score_unit,omitempty"`   // Centipawns or Pawns
	ResultView  string `json:"result_view,omitempty"`  // White or Mover, for results written as numbers
	ResultScale string `json:"result_scale,omitempty"` // Points or Signed
}

// The values of Options.
const (
	White      = "white"
	Mover      = "mover"
	Centipawns = "centipawns"
	Pawns      = "pawns"
	Points     = "points" // 1, 0.5, 0
	Signed     = "signed" // 1, 0, −1
)
