package evaluate

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// An Engine stands in a network's place. It returns its move, and the mover's
// score, after the moves from start; there is always a legal move. As many
// goroutines call it as there are threads.
type Engine func(ctx context.Context, start board.Position, moves []board.Move) (board.Move, board.Score, error)

// Engine measures an engine, which is given each row's game up to that row.
// Its scores and the rows' become expected scores at [model.DefaultEvalScale].
func (t *Test) Engine(ctx context.Context, engine Engine) (*Evaluation, error) {
	e, err := t.newEvaluator(ctx, model.DefaultEvalScale, nil)
	if err != nil {
		return nil, err
	}
	if e.games, err = t.rows.Data.FindGames(t.rows.Has); err != nil {
		return nil, err
	}
	return e.run(ctx, 0, func(b *dataset.Batch, selected []int) ([]float64, error) {
		scores := make([]float64, len(selected))
		group, ctx := errgroup.WithContext(ctx)
		var taken atomic.Int64
		for range t.options.Threads {
			group.Go(func() (err error) {
				for k := taken.Add(1) - 1; k < int64(len(scores)) && err == nil; k = taken.Add(1) - 1 {
					scores[k], err = e.askEngine(ctx, engine, b, selected[k])
				}
				return err
			})
		}
		return scores, group.Wait()
	})
}

// askEngine returns the mover's expected score in a row.
func (e *evaluator) askEngine(ctx context.Context, engine Engine, b *dataset.Batch, i int) (float64, error) {
	position, err := e.position(b, i)
	if err != nil {
		return 0, err
	}
	var score board.Score
	switch {
	case position.HasLegalMove():
		start, moves := position, []board.Move(nil)
		if g := e.games[b.GameID[i]]; g != nil {
			if played := position.Ply() - g.Start.Ply(); played > 0 && played <= len(g.Moves) {
				start, moves = g.Start, g.Moves[:played:played]
			}
		}
		if _, score, err = engine(ctx, start, moves); err != nil {
			return 0, err
		}
		if score == board.NoScore {
			return 0, fmt.Errorf("the engine gave no score for %s", position.FEN())
		}
	case position.InCheck():
		score = board.MateIn(0)
	}
	return rows.Expected(score, model.DefaultEvalScale), nil
}

// SolvePuzzlesWith is [SolvePuzzles] with an engine's moves.
func SolvePuzzlesWith(ctx context.Context, engine Engine, path string, options PuzzleOptions) (*PuzzleResult, error) {
	return solvePuzzles(ctx, path, options, func() (chooser, error) {
		return func(start board.Position, moves []board.Move) (board.Move, error) {
			move, _, err := engine(ctx, start, moves)
			return move, err
		}, nil
	})
}
