package packed

import (
	"cmp"
	"fmt"
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
)

// Stockfish's special scores. The other formats define none, so these are used for
// them too.
const (
	mate        = 32000 // minus the half-moves to the mate
	longestMate = 246
	noScore     = 32002
)

// Labels turns a file's scores and results into ours.
type Labels struct {
	options, typed            formats.Options
	name                      string
	unitsInPawn               float64
	moverScores, moverResults bool
}

// NewLabels takes a format's name and the view that it defines, which opts may overrule.
func NewLabels(name, view string, opts formats.Options) Labels {
	typed := opts
	opts.ScoreView, opts.ResultView = cmp.Or(opts.ScoreView, view), cmp.Or(opts.ResultView, view)
	return Labels{opts, typed, name, opts.UnitsInPawn(), opts.ScoreView == formats.Mover, opts.ResultView == formats.Mover}
}

// Conventions says how the labels are read.
func (l *Labels) Conventions() formats.Conventions {
	unit := "as they stand (--score-unit N makes N of them a pawn)"
	if l.options.ScoreUnit != "" {
		unit = fmt.Sprintf("at %g to a pawn", l.unitsInPawn)
	}
	side := map[bool]string{true: "the mover", false: "White"}
	return formats.Conventions{
		Options: l.options, Stated: l.typed,
		Note: fmt.Sprintf("%s; results for %s; scores for %s, %s", l.name, side[l.moverResults], side[l.moverScores], unit),
	}
}

// Score returns White's score for a stored one.
func (l *Labels) Score(stored int, turn board.Color) board.Score {
	if l.moverScores && turn == board.Black {
		stored = -stored
	}
	switch size := max(stored, -stored); {
	case size <= int(board.MaxCentipawns) && l.unitsInPawn == 100:
		return board.Score(stored)
	case size <= int(board.MaxCentipawns):
		limit := float64(board.MaxCentipawns)
		return board.Score(max(-limit, min(math.Round(float64(stored)*100/l.unitsInPawn), limit)))
	case size == noScore:
		return board.NoScore
	case size > mate || size < mate-longestMate:
		return board.Centipawns(stored) // a tablebase win, or a mate on another scale
	case stored > 0:
		return board.Mate - board.Score((mate-size+1)/2)
	default:
		return board.Score((mate-size+1)/2) - board.Mate
	}
}

// Result returns the result for a stored loss, draw or win: 0, 1 or 2.
func (l *Labels) Result(class int, turn board.Color) board.Result {
	if l.moverResults && turn == board.Black {
		class = 2 - class
	}
	return [...]board.Result{board.BlackWins, board.Draw, board.WhiteWins}[class]
}

// StoreScore returns a record's score for one side, with a mate in half-moves.
func StoreScore(r *formats.Record, side board.Color) int16 {
	if r.Eval == board.NoScore {
		return noScore
	}
	score := r.Eval.For(side)
	moves, isMate := score.MateMoves()
	if !isMate {
		return int16(score)
	}
	plies := 2 * min(max(moves, -moves), longestMate/2)
	if moverWins := (score > 0) == (side == r.Position.Turn()); moverWins {
		plies = max(plies-1, 0)
	}
	if score < 0 {
		return int16(plies - mate)
	}
	return int16(mate - plies)
}

// StoreResult returns 0, 1 or 2 for a game that one side lost, drew or won.
func StoreResult(result board.Result, side board.Color) int {
	switch result {
	case board.Draw:
		return 1
	case board.WinFor(side):
		return 2
	}
	return 0
}

// MoveOf returns the move to store: the one played, or else the best.
func MoveOf(r *formats.Record) board.Move { return cmp.Or(r.Move, r.Best) }

// ForStockfish returns the position as standard chess, or the reason why binpack
// and its plain form cannot hold the record.
func ForStockfish(r *formats.Record) (_ *board.Position, reason string) {
	switch {
	case r.Result == board.NoResult:
		return nil, formats.NoResult
	case MoveOf(r) == board.NoMove:
		return nil, formats.NoMove
	case !r.Position.Chess960():
		return &r.Position, ""
	}
	setup := r.Position.Setup()
	setup.Chess960 = false
	standard, err := setup.Position()
	if err != nil || standard.CastlingRooks() != setup.CastlingRooks {
		return nil, formats.Chess960
	}
	return &standard, ""
}
