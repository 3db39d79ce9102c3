// Package rows reads a dataset's rows as training and evaluating need them: in
// a chosen view, and with one target each.
package rows

import (
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
)

// LabelColumns are those that decide a row's target and whether it is used.
const LabelColumns = dataset.Value | dataset.Eval | dataset.Source

// RatingColumns are those that Ratings needs.
const RatingColumns = dataset.WhiteElo | dataset.BlackElo

// Read reads a chunk in the mover's view if flip is set, and otherwise in White's,
// whichever the dataset has. The result and the ratings are in that view too. Moves and lines are not turned.
func Read(d *dataset.Dataset, c dataset.Chunk, columns dataset.Columns, flip bool, b *dataset.Batch) error {
	if flip == d.Flip && columns&(dataset.Result|RatingColumns) == 0 {
		return d.Read(c, columns, b)
	}
	if err := d.Read(c, columns|dataset.BlackToMove, b); err != nil {
		return err
	}
	for i, black := range b.BlackToMove {
		if black && d.Flip { // these are stored in White's view in any dataset
			turnPlayers(b, i)
		}
		if black && d.Flip != flip {
			Turn(b, i)
		}
	}
	return nil
}

// Turn shows row i from the other side: ranks mirrored, colours swapped, labels reversed.
func Turn(b *dataset.Batch, i int) {
	if len(b.Board) > 0 {
		b.Board[i] = b.Board[i].Flip()
	}
	history := historyOf(b, i)
	for k := range history {
		history[k] = history[k].Flip()
	}
	if len(b.Castling) > 0 {
		b.Castling[i] = b.Castling[i]>>2 | b.Castling[i]&3<<2
	}
	if len(b.EnPassant) > 0 && b.EnPassant[i] != 0 {
		b.EnPassant[i] ^= 56
	}
	if len(b.Value) > 0 {
		b.Value[i] = 1 - b.Value[i]
	}
	if len(b.Eval) > 0 && HasEval(b, i) {
		b.Eval[i] = -b.Eval[i]
	}
	if len(b.WDL) > 0 {
		slices.Reverse(b.WDL[i][:])
	}
	turnPlayers(b, i)
}

func turnPlayers(b *dataset.Batch, i int) {
	if len(b.WhiteElo) > 0 {
		b.WhiteElo[i], b.BlackElo[i] = b.BlackElo[i], b.WhiteElo[i]
	}
	if len(b.Result) > 0 && b.Result[i] != dataset.NoResult {
		b.Result[i] = -b.Result[i]
	}
}

func historyOf(b *dataset.Batch, i int) []encode.Planes {
	if len(b.History) == 0 {
		return nil
	}
	boards := len(b.History) / b.Len
	return b.History[i*boards : (i+1)*boards]
}

// SampleAt sets s to row i, with a history of its own that may be mirrored.
func SampleAt(b *dataset.Batch, i int, s *encode.Sample) {
	s.Board, s.State, s.Ratings = b.Board[i], b.State(i), Ratings(b, i)
	if len(b.History) > 0 {
		s.History = append(s.History[:0], historyOf(b, i)...)
	}
}

// Ratings returns those of row i, in its view. They are unknown if they were not read.
func Ratings(b *dataset.Batch, i int) encode.Ratings {
	if len(b.WhiteElo) == 0 {
		return encode.Ratings{}
	}
	return encode.Ratings{b.WhiteElo[i], b.BlackElo[i]}
}

// SampleFor is SampleAt for a row in the mover's view, and a network with the given
// input. It reports whether the sample was turned into White's view.
func SampleFor(input encode.Input, b *dataset.Batch, i int, s *encode.Sample) (turned bool) {
	if turned = !input.Flip && b.BlackToMove[i]; turned {
		Turn(b, i)
		defer Turn(b, i)
	}
	SampleAt(b, i, s)
	return turned
}

// IsMined reports whether row i was added by mining.
func IsMined(b *dataset.Batch, i int) bool { return b.Source[i] == dataset.SourceMined }

// HasValue reports whether row i has a result.
func HasValue(b *dataset.Batch, i int) bool { return b.Value[i] == b.Value[i] }

// HasEval reports whether row i has an eval.
func HasEval(b *dataset.Batch, i int) bool { return b.Eval[i] != board.NoScore }
