package puzzler

import (
	"context"
	"errors"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/engine/internal/theme"
	"github.com/chessmill/chessmill/engine/puzzle"
	"github.com/chessmill/chessmill/pgn"
)

var errNoScore = errors.New("the engine gave a move without a score; if it has an opening book, turn that off")

// A solution is a puzzle within a game.
type solution struct {
	Played int          // the game's half-moves up to and including the setup
	Line   []board.Move // from the solver's first move to the last
	// Scores are the engine's own, for the side to move before each of Line.
	Scores []board.Score
}

// A finder looks for the first puzzle of one game.
type finder struct {
	analyst
	scale    float64
	minMoves int
	filter   *filter.Filter
	game     *pgn.Game

	screened   map[int]topTwo // by half-moves played
	candidates int64
}

func (f *finder) value(score board.Score) value { return valueOf(score, f.scale) }

// find returns nil if the game has no puzzle.
func (f *finder) find(ctx context.Context) (*solution, error) {
	f.screened = map[int]topTwo{}
	before := newNode(f.game.Start)
	for i, setup := range f.game.Moves {
		start := before.after(setup)
		if found, err := f.try(ctx, before, start, i+1); found != nil || err != nil {
			return found, err
		}
		before = start
	}
	return nil, nil
}

func (f *finder) try(ctx context.Context, before, start *node, played int) (*solution, error) {
	row := f.rowAt(start, played)
	lead := theme.Balance(&start.Position, start.Turn())
	if lead > 0 || !isFair(start) || f.filter.Position(&row) != "" {
		return nil, nil
	}
	if likely, err := f.passesScreening(ctx, before, start, played, lead); !likely || err != nil {
		return nil, err
	}
	f.candidates++
	first, err := f.ask(ctx, start, full)
	row.Best, row.Eval = first.move, first.best
	if err != nil || f.filter.Position(&row) != "" || !strict.wins(f.value(first.best), lead) {
		return nil, err
	}
	mating := matesWithin(first.best, longestFirstMate)
	if only, err := f.isOnlyMove(ctx, start, first); !only || err != nil {
		return nil, err
	}
	if !mating {
		earlier, err := f.ask(ctx, before, brief)
		if err != nil || !strict.swings(-f.value(earlier.best), f.value(first.best)) {
			return nil, err
		}
	}
	s := &solution{Played: played}
	if sound, err := f.follow(ctx, s, start, first, mating); !sound || (len(s.Line)+1)/2 < f.minMoves || err != nil {
		return nil, err
	}
	return s, nil
}

// rowAt returns what the filters see of a puzzle's first position before it is searched.
func (f *finder) rowAt(start *node, played int) filter.Row {
	row := filter.Row{
		Position: &start.Position, Eval: f.game.EvalAt(played), Clock: f.game.ClockAt(played),
		Mover: f.game.Tag(start.Turn().String()), MoverElo: f.game.Elo(start.Turn()),
	}
	// The move played is passed only for --has-move. Without it, --skip-captures looks at the solution's
	// move.
	if f.filter.Options().HasMove && played < len(f.game.Moves) {
		row.Move = f.game.Moves[played]
	}
	return row
}

// isFair reports whether a position has a choice of moves, and can be solved from its diagram alone:
// it is no repetition, and a king and rook at home may castle.
func isFair(n *node) bool {
	for c, rank := range [...]int{board.White: 0, board.Black: 7} {
		for _, file := range [...]int{0, 7} {
			side := board.Color(c)
			atHome := n.King(side) == board.SquareAt(4, rank) && n.Pieces(side, board.Rook).Has(board.SquareAt(file, rank))
			if atHome && !n.Chess960() && !n.CanCastle(side, file == 7) {
				return false
			}
		}
	}
	return !n.repeats() && n.Outcome() == board.NoResult && len(n.LegalMoves(nil)) >= 2
}

// passesScreening tests a position with short searches, or with none if the game's own scores rule out
// a puzzle.
func (f *finder) passesScreening(ctx context.Context, before, start *node, played, lead int) (bool, error) {
	was, is := f.game.EvalAt(played-1).For(start.Turn()), f.game.EvalAt(played).For(start.Turn())
	if was != board.NoScore && is != board.NoScore && !matesWithin(is, longestMate) &&
		!loose.swings(valueOf(was, 1), valueOf(is, 1)) {
		return false, nil
	}
	now, err := f.screenAt(ctx, start, played)
	if err != nil || puzzle.Mates(start.Position, now.move) {
		return true, err
	}
	after := f.value(now.best)
	if !loose.wins(after, lead) || now.second != board.NoScore && !loose.hasGap(after, f.value(now.second)) {
		return false, nil
	}
	if matesWithin(now.best, longestMate) {
		return true, nil
	}
	earlier, err := f.screenAt(ctx, before, played-1)
	return loose.swings(-f.value(earlier.best), after), err
}

func (f *finder) screenAt(ctx context.Context, n *node, played int) (o topTwo, err error) {
	o, known := f.screened[played]
	if !known {
		o, err = f.ask(ctx, n, screening)
		f.screened[played] = o
	}
	return o, err
}

// isOnlyMove reports whether nothing but the engine's move is good. Several mates in one count as one.
func (f *finder) isOnlyMove(ctx context.Context, n *node, o topTwo) (bool, error) {
	mates := puzzle.Mates(n.Position, o.move)
	good := func(score board.Score) bool {
		if mates {
			return f.value(score).chances() > maxNonMate
		}
		return !strict.hasGap(f.value(o.best), f.value(score))
	}
	if o.second != board.NoScore && !matesWithin(o.second, 1) {
		return !good(o.second), nil
	}
	others := slices.DeleteFunc(n.LegalMoves(nil), func(m board.Move) bool { return m == o.move || mates && puzzle.Mates(n.Position, m) })
	rival, err := f.anyBetter(ctx, n, others, good)
	return !rival, err
}

// follow plays the line out into s, from a solver's turn where o is the only
// move, and reports whether it makes a puzzle.
func (f *finder) follow(ctx context.Context, s *solution, n *node, o topTwo, mating bool) (sound bool, err error) {
	const maxPlies = 4 * longestMate // an engine may promise a mate for ever
	play := func(o topTwo) (goesOn bool) {
		s.Line, s.Scores, n = append(s.Line, o.move), append(s.Scores, o.best), n.after(o.move)
		return n.Outcome() == board.NoResult && !n.repeats() && len(s.Line) < maxPlies
	}
	solver, length := n.Turn(), 0 // up to the last move that was a choice
	for only := true; only; {
		if mating && !matesWithin(o.best, longestMate) || f.value(o.best) < minAfter {
			return false, nil
		}
		if len(n.LegalMoves(nil)) > 1 {
			length = len(s.Line) + 1
		}
		if !play(o) {
			return n.Outcome() == board.WinFor(solver), nil
		}
		if o, err = f.ask(ctx, n, brief); err != nil || !play(o) {
			return false, err
		}
		if o, err = f.ask(ctx, n, full); err != nil {
			return false, err
		}
		if only, err = f.isOnlyMove(ctx, n, o); err != nil {
			return false, err
		}
		// A mate that shows only now must still be played out.
		mating = mating || only && matesWithin(o.best, longestMate)
	}
	s.Line, s.Scores = s.Line[:length], s.Scores[:length]
	return !mating && f.value(o.best) >= minAfter && (length+1)/2 >= minWinMoves, nil
}
