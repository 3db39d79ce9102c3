package evaluate

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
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
	return e.run(ctx, dataset.Move, func(b *dataset.Batch, selected []int) ([]answer, error) {
		answers := make([]answer, len(selected))
		group, ctx := errgroup.WithContext(ctx)
		var taken atomic.Int64
		for range t.options.Threads {
			group.Go(func() (err error) {
				for k := taken.Add(1) - 1; k < int64(len(answers)) && err == nil; k = taken.Add(1) - 1 {
					answers[k], err = e.askEngine(ctx, engine, b, selected[k])
				}
				return err
			})
		}
		return answers, group.Wait()
	})
}

func (e *evaluator) askEngine(ctx context.Context, engine Engine, b *dataset.Batch, i int) (a answer, err error) {
	position, played, err := rows.Played(e.rows.Data, b, i)
	if err != nil {
		return a, err
	}
	var score board.Score
	if legal := position.LegalMoves(nil); len(legal) > 0 {
		var move board.Move
		start, moves := e.gameUpTo(position, b.GameID[i])
		if move, score, err = engine(ctx, start, moves); err != nil {
			return a, err
		} else if score == board.NoScore {
			return a, fmt.Errorf("the engine gave no score for %s", position.FEN())
		}
		if played != board.NoMove {
			a.guess = backend.Guess{Rank: map[bool]int{true: 1, false: len(legal)}[move == played], Moves: len(legal), LogLoss: math.NaN()}
		}
	} else if position.InCheck() {
		score = board.MateIn(0)
	}
	a.score = rows.Expected(score, model.DefaultEvalScale)
	return a, nil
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
