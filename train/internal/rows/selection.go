package rows

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
)

// A Selection is the first labelled rows of a split, in the mover's view.
type Selection struct {
	Data        *dataset.Dataset
	Split       dataset.Split
	Mined       bool // with the mined rows
	Moves       bool // with the rows whose only label is the move
	Limit       int  // 0 for all
	InputLabels bool // without a labeller's evals
	// Sources, if set, leaves out the rows whose only label is a result that does not count.
	Sources *Sources
	Threads int
}

// A Visitor is given a chunk and its selected rows. It must not keep them.
type Visitor func(b *dataset.Batch, selected []int) error

// Scan visits the selected rows in order, and returns how many there were.
func (s Selection) Scan(ctx context.Context, columns dataset.Columns, visit Visitor) (int, error) {
	chunks, err := s.Data.Chunks(s.Split)
	if err != nil {
		return 0, err
	}
	if s.Sources != nil {
		columns |= s.Sources.Columns()
	}
	if s.Moves {
		columns |= dataset.Move
	}
	batches, taken := make([]dataset.Batch, s.Threads), 0
	var selected []int
	for group := range slices.Chunk(chunks, s.Threads) {
		var reading errgroup.Group
		for i, c := range group {
			reading.Go(func() error { return s.read(c, columns|LabelColumns, &batches[i]) })
		}
		if err := reading.Wait(); err != nil {
			return 0, err
		}
		for i := range group {
			selected = s.pick(selected[:0], &batches[i], taken)
			if err := ctx.Err(); err != nil {
				return 0, err
			}
			if len(selected) == 0 {
				continue
			}
			taken += len(selected)
			if err := visit(&batches[i], selected); err != nil || taken == s.Limit {
				return taken, err
			}
		}
	}
	return taken, nil
}

func (s Selection) read(c dataset.Chunk, columns dataset.Columns, b *dataset.Batch) error {
	if !s.InputLabels {
		return Read(s.Data, c, columns, true, b)
	}
	err := Read(s.Data, c, columns|dataset.EvalSource, true, b)
	for i := 0; i < b.Len && err == nil; i++ {
		if b.EvalSource[i] > 0 {
			b.Eval[i] = board.NoScore
		}
	}
	return err
}

// pick appends the rows of a chunk that are selected after so many earlier ones.
func (s Selection) pick(selected []int, b *dataset.Batch, earlier int) []int {
	for i := 0; i < b.Len && (s.Limit == 0 || earlier+len(selected) < s.Limit); i++ {
		labelled := HasEval(b, i) || HasValue(b, i) && (s.Sources == nil || s.Sources.Played(b, i)) || s.Moves && b.Move[i] >= 0
		if labelled && (s.Mined || !IsMined(b, i)) {
			selected = append(selected, i)
		}
	}
	return selected
}
