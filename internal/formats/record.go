package formats

import (
	"fmt"
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn"
)

// A Record is a position with its labels, all from White's side.
type Record struct {
	Position board.Position
	Eval     board.Score
	// Value is the game's score from 0 to 1, or NaN. Result is set if that is 1, 0.5 or 0.
	Value      float32
	Result     board.Result
	Best, Move board.Move

	// Start, unless it is nil, is where the game began, and Played leads from there to Position.
	Start  *board.Position
	Played []board.Move
	// A puzzle's Position is the one that the solver faces, and Best is Solution[0].
	Solution []board.Move
	Rating   int
	Themes   string // with spaces between

	// Tags are a table's other columns. Ratings are WhiteElo and BlackElo.
	Tags []pgn.Tag
	// Clock is the seconds left to the side to move, if HasClock.
	Clock    float32
	HasClock bool

	// Game is the same for the records of one game, or "" if that is not known.
	Game string
	// Search says that this record is one line of a search to Depth. Its neighbours may be
	// other lines or depths for the same position.
	Search bool
	Depth  int

	Line, Offset int64

	// Fractional says that the score was given in centipawns, yet with decimals.
	Fractional bool
}

// NewRecord returns a record without labels.
func NewRecord(line, offset int64) Record {
	return Record{Eval: board.NoScore, Value: ValueOf(board.NoResult), Line: line, Offset: offset}
}

// Seconds returns Clock, or pgn.NoClock.
func (r *Record) Seconds() float32 {
	if r.HasClock {
		return r.Clock
	}
	return pgn.NoClock
}

var resultValues = [...]float32{board.NoResult: float32(math.NaN()), board.WhiteWins: 1, board.BlackWins: 0, board.Draw: 0.5}

// ValueOf returns White's score in a game with the given result, or NaN.
func ValueOf(r board.Result) float32 { return resultValues[r&3] }

// ResultOf is the inverse of ValueOf. Any other value has no result.
func ResultOf(value float32) board.Result {
	return board.Result(max(slices.Index(resultValues[:], value), int(board.NoResult)))
}

// Faultf returns a fault whose file and line are yet to be filled in.
func Faultf(reason, format string, args ...any) *pgn.Fault {
	return &pgn.Fault{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}
