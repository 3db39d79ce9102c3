package train

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/model"
)

// An Engine stands in a network's place. It returns its move, and the mover's
// score, after the moves from start; there is always a legal move. As many
// goroutines call it as there are threads.
type Engine func(ctx context.Context, start board.Position, moves []board.Move) (board.Move, board.Score, error)

// EvaluateEngine is [Evaluate] for an engine, which sees each row's position alone.
// Its scores and the rows' become expected scores at [model.DefaultEvalScale].
func EvaluateEngine(ctx context.Context, engine Engine, dir string, options EvaluateOptions) (*Evaluation, error) {
	e, err := newEvaluator(dir, options)
	if err != nil {
		return nil, err
	}
	e.targets = blend{options.EvalWeight, model.DefaultEvalScale}
	return e.run(ctx, 0, func(rows *dataset.Batch, selected []int) ([]float64, error) {
		scores := make([]float64, len(selected))
		group, ctx := errgroup.WithContext(ctx)
		var taken atomic.Int64
		for range e.options.Threads {
			group.Go(func() (err error) {
				for k := taken.Add(1) - 1; k < int64(len(scores)) && err == nil; k = taken.Add(1) - 1 {
					scores[k], err = e.askEngine(ctx, engine, rows, selected[k])
				}
				return err
			})
		}
		return scores, group.Wait()
	})
}

// askEngine returns a row's expected score in the dataset's view.
func (e *evaluator) askEngine(ctx context.Context, engine Engine, rows *dataset.Batch, i int) (float64, error) {
	position, err := e.position(rows, i)
	if err != nil {
		return 0, err
	}
	var score board.Score
	switch {
	case position.HasLegalMove():
		if _, score, err = engine(ctx, position, nil); err != nil {
			return 0, err
		}
		if score == board.NoScore {
			return 0, fmt.Errorf("the engine gave no score for %s", position.FEN())
		}
	case position.InCheck():
		score = board.MateIn(0)
	}
	if !e.data.Flip {
		score = score.For(position.Turn())
	}
	return e.targets.expected(score), nil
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
