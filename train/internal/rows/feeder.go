package rows

import (
	"fmt"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// A Feeder turns rows into what a network is fed.
type Feeder struct {
	features.Set
	Input encode.Input
	Moves bool // it has a move head
}

// NewFeeder returns that of a valid network.
func NewFeeder(net *model.Network) Feeder {
	set, _ := features.New(net.FeatureSet, net.Input)
	return Feeder{set, net.Input, net.Move != nil}
}

// Columns returns those that the other methods need.
func (f Feeder) Columns() dataset.Columns {
	columns := dataset.Board | dataset.StateColumns
	if f.Input.Features.History || f.Moves {
		columns |= dataset.History
	}
	if f.Input.Features.Ratings {
		columns |= RatingColumns | dataset.GameID
	}
	if f.Moves {
		columns |= dataset.PositionColumns | dataset.Move
	}
	return columns
}

// Add appends the sample s of row i to a batch. For a move head, the row must be in the mover's view.
func (f Feeder) Add(batch *backend.Batch, s *encode.Sample, d *dataset.Dataset, b *dataset.Batch, i int) error {
	if batch.Add(f.Set, s); !f.Moves {
		return nil
	}
	real, played, err := Played(d, b, i)
	situation := features.SituationOf(s, &real)
	if situation.Played = played; b.BlackToMove[i] {
		situation.Played = played.Flip()
	}
	batch.Situations = append(batch.Situations, situation)
	return err
}

// Forget hides a few samples' ratings and last moves, so that the network learns to do without them.
func (f Feeder) Forget(s *encode.Sample, b *dataset.Batch, i int) {
	const oneIn = 40
	if f.Input.Features.Ratings && b.GameID[i]%oneIn == 0 {
		s.Ratings = encode.Ratings{}
	}
	if f.Moves && !f.Input.Features.History {
		// Puzzles and openings often come with one earlier move alone.
		switch (b.GameID[i]/oneIn + int64(b.Ply[i])) % oneIn {
		case 0:
			s.History[0], s.History[1] = s.Board, s.Board
		case 1:
			s.History[1] = s.History[0]
		}
	}
}

// Position returns the real position of a row in the mover's view. It needs dataset.PositionColumns.
func Position(d *dataset.Dataset, b *dataset.Batch, i int) (board.Position, error) {
	if !d.Flip && b.BlackToMove[i] {
		Turn(b, i)
		defer Turn(b, i)
	}
	position, err := d.Position(b, i)
	return position, explain(err, d, b, i)
}

// Played is Position, with the move that was played there, or NoMove.
func Played(d *dataset.Dataset, b *dataset.Batch, i int) (position board.Position, move board.Move, err error) {
	if position, err = Position(d, b, i); err != nil || b.Move[i] < 0 {
		return position, board.NoMove, err
	}
	move, err = d.Spec.DecodeMove(&position, b.Move[i], d.Flips(position.Turn()))
	return position, move, explain(err, d, b, i)
}

func explain(err error, d *dataset.Dataset, b *dataset.Batch, i int) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s, game %d: %w; run chessmill audit on it", d.Dir, b.GameID[i], err)
}
