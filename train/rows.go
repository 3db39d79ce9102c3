package train

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
)

// labelColumns are those that decide a row's target and whether it is used.
const labelColumns = dataset.Value | dataset.Eval | dataset.Source

// A chunk is a chunk of one of several datasets.
type chunk struct {
	dataset.Chunk
	from *dataset.Dataset
}

func (c chunk) read(columns dataset.Columns, rows *dataset.Batch) error {
	return c.from.Read(c.Chunk, columns, rows)
}

func chunksOf(d *dataset.Dataset, split dataset.Split) ([]chunk, error) {
	listed, err := d.Chunks(split)
	chunks := make([]chunk, len(listed))
	for i, c := range listed {
		chunks[i] = chunk{c, d}
	}
	return chunks, err
}

// inputColumns returns the columns that sampleAt needs for an input.
func inputColumns(input encode.Input) dataset.Columns {
	if input.Features.History {
		return dataset.Board | dataset.StateColumns | dataset.History
	}
	return dataset.Board | dataset.StateColumns
}

// sampleAt sets s to row i, with a history of its own that may be mirrored.
func sampleAt(rows *dataset.Batch, i int, s *encode.Sample) {
	s.Board, s.State = rows.Board[i], rows.State(i)
	if len(rows.History) > 0 {
		boards := len(rows.History) / rows.Len
		s.History = append(s.History[:0], rows.History[i*boards:(i+1)*boards]...)
	}
}

func isMined(rows *dataset.Batch, i int) bool { return rows.Source[i] == dataset.SourceMined }

func hasValue(rows *dataset.Batch, i int) bool { return rows.Value[i] == rows.Value[i] }

func hasEval(rows *dataset.Batch, i int) bool { return rows.Eval[i] != board.NoScore }

func hasLabel(rows *dataset.Batch, i int) bool { return hasValue(rows, i) || hasEval(rows, i) }

// A blend makes one target of a row's two labels.
type blend struct{ evalWeight, evalScale float64 }

func (b blend) expected(eval board.Score) float64 { return sigmoid(float64(eval) * b.evalScale) }

// evalShare returns the eval's share in the target of a row that has a label.
func (b blend) evalShare(rows *dataset.Batch, i int) float64 {
	switch {
	case !hasEval(rows, i):
		return 0
	case !hasValue(rows, i):
		return 1
	}
	return b.evalWeight
}

// target returns the target of a row that has a label.
func (b blend) target(rows *dataset.Batch, i int) float32 {
	switch share := b.evalShare(rows, i); share {
	case 0:
		return rows.Value[i]
	case 1:
		return float32(b.expected(rows.Eval[i]))
	default:
		return float32(share*b.expected(rows.Eval[i]) + (1-share)*float64(rows.Value[i]))
	}
}

// A selection is the first labelled rows of a split.
type selection struct {
	split       dataset.Split
	mined       bool // with the mined rows
	limit       int  // 0 for all
	inputLabels bool // without a labeller's evals
}

// scan calls take for each chunk's selected rows, in row order, and returns how
// many there were. The chunks are read side by side, and take must not keep the rows.
func (s selection) scan(ctx context.Context, d *dataset.Dataset, columns dataset.Columns, threads int,
	take func(rows *dataset.Batch, selected []int) error,
) (int, error) {
	chunks, err := chunksOf(d, s.split)
	if err != nil {
		return 0, err
	}
	batches, taken := make([]dataset.Batch, threads), 0
	var selected []int
	for group := range slices.Chunk(chunks, threads) {
		var reading errgroup.Group
		for i, c := range group {
			reading.Go(func() error { return s.read(c, columns|labelColumns, &batches[i]) })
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
			if err := take(&batches[i], selected); err != nil {
				return 0, err
			}
			taken += len(selected)
			if taken == s.limit {
				return taken, nil
			}
		}
	}
	return taken, nil
}

func (s selection) read(c chunk, columns dataset.Columns, rows *dataset.Batch) error {
	if !s.inputLabels {
		return c.read(columns, rows)
	}
	err := c.read(columns|dataset.EvalSource, rows)
	for i := 0; i < rows.Len && err == nil; i++ {
		if rows.EvalSource[i] > 0 {
			rows.Eval[i] = board.NoScore
		}
	}
	return err
}

// pick appends the rows of a chunk that are selected after so many earlier ones.
func (s selection) pick(selected []int, rows *dataset.Batch, earlier int) []int {
	for i := 0; i < rows.Len && (s.limit == 0 || earlier+len(selected) < s.limit); i++ {
		if hasLabel(rows, i) && (s.mined || !isMined(rows, i)) {
			selected = append(selected, i)
		}
	}
	return selected
}
