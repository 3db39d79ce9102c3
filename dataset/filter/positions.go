package filter

import (
	"math/rand/v2"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn"
)

// A Row is a position with what is known about it.
type Row struct {
	Position   *board.Position
	Move, Best board.Move  // or board.NoMove
	Eval       board.Score // for either side, or board.NoScore
	Clock      float32     // the mover's seconds, or pgn.NoClock
	Mover      string
	MoverElo   int // or 0
}

// ChecksPositions reports whether Position or Thin can turn anything down.
func (f *Filter) ChecksPositions() bool {
	o := &f.opts
	return max(o.MinPly, o.MaxPly, o.MaxEval, o.PerGame, len(o.Movers), o.MinMoverElo, o.MaxMoverElo) > 0 ||
		o.MinClock > 0 || o.HasEval || o.SkipChecks || o.SkipCaptures || o.HasMove
}

// Position checks one position.
func (f *Filter) Position(row *Row) (reason string) {
	o := &f.opts
	switch ply, scored := row.Position.Ply(), row.Eval != board.NoScore; {
	case ply < o.MinPly:
		return "min_ply"
	case o.MaxPly > 0 && ply > o.MaxPly:
		return "max_ply"
	case row.Clock >= 0 && row.Clock < float32(o.MinClock):
		return "min_clock"
	case o.HasEval && !scored:
		return "has_eval"
	case o.MaxEval > 0 && scored && int(max(row.Eval, -row.Eval)) > o.MaxEval:
		return "max_eval"
	case o.SkipChecks && row.Position.InCheck():
		return "skip_checks"
	case o.SkipCaptures && row.isTactical():
		return "skip_captures"
	case len(o.Movers) > 0 && !isAmong(row.Mover, o.Movers):
		return "mover"
	case row.MoverElo < o.MinMoverElo:
		return "min_mover_elo"
	case o.MaxMoverElo > 0 && (row.MoverElo == 0 || row.MoverElo > o.MaxMoverElo):
		return "max_mover_elo"
	case o.HasMove && row.Move == board.NoMove:
		return "has_move"
	}
	return ""
}

func (row *Row) isTactical() bool {
	m := row.Best
	if m == board.NoMove {
		m = row.Move
	}
	return m != board.NoMove && (row.Position.IsCapture(m) || m.Promotion() != board.NoRole)
}

// PerGame is the name under which to count what Thin removes.
const PerGame = "per_game"

// Thin clears marks in keep until at most Options.PerGame are left, and returns
// how many it cleared. The choice is uniform, and depends only on the seed, the
// game's id and the marks.
func (f *Filter) Thin(gameID uint64, keep []bool) (removed int) {
	wanted, left := f.opts.PerGame, 0
	if wanted == 0 {
		return 0
	}
	for _, k := range keep {
		if k {
			left++
		}
	}
	var random rand.PCG
	random.Seed(gameID, f.seed)
	for i := range keep {
		if !keep[i] {
			continue
		}
		if random.Uint64()%uint64(left) < uint64(wanted) {
			wanted--
		} else {
			keep[i] = false
			removed++
		}
		left--
	}
	return removed
}

// Select applies Position and Thin to a game. It returns a mark for each of the
// game's positions, reusing keep, and adds what it turned down to removed.
func (f *Filter) Select(g *pgn.Game, gameID uint64, keep []bool, removed map[string]int64) []bool {
	keep = keep[:0]
	players, ratings := [2]string{g.Tag("White"), g.Tag("Black")}, [2]int{g.Elo(board.White), g.Elo(board.Black)}
	for i, position := range g.Positions() {
		row := Row{Position: position, Eval: g.EvalAt(i), Clock: g.ClockAt(i), Mover: players[position.Turn()], MoverElo: ratings[position.Turn()]}
		if i < len(g.Moves) {
			row.Move = g.Moves[i]
		}
		reason := f.Position(&row)
		keep = append(keep, reason == "")
		if reason != "" {
			removed[reason]++
		}
	}
	if n := f.Thin(gameID, keep); n > 0 {
		removed[PerGame] += int64(n)
	}
	return keep
}
