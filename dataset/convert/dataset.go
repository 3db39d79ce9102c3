package convert

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/games"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/ordered"
	"github.com/chessmill/chessmill/pgn"
)

const rowColumns = dataset.PositionColumns | dataset.Value | dataset.Eval | dataset.Move | dataset.Best | dataset.Clock

// A chunkJob is a chunk of a dataset and, once it is done, its encoded rows.
type chunkJob struct {
	dataset.Chunk
	encoder formats.Encoder
}

func (j *job) convertDataset(ctx context.Context, dir string) error {
	d, err := dataset.Open(dir)
	if err != nil {
		return err
	}
	j.warnOfLostLabels(d)
	var chunks []dataset.Chunk
	var done, total int64
	for _, split := range j.Splits {
		more, err := d.Chunks(split)
		if err != nil {
			return err
		}
		chunks, total = append(chunks, more...), total+d.Rows[split]
	}
	wanted, err := j.chooseGames(ctx, d)
	if err != nil {
		return err
	}
	var pasts map[int64]*dataset.Game
	if j.To.NeedsPast {
		if pasts, err = d.FindGames(wanted); err != nil {
			return err
		}
	}
	batches := make([]dataset.Batch, len(j.workers))
	return ordered.Pool[*chunkJob]{
		Workers: len(j.workers), Ahead: 2,
		Next: func() (*chunkJob, error) {
			if len(chunks) == 0 {
				return nil, io.EOF
			}
			next := &chunkJob{Chunk: chunks[0]}
			chunks = chunks[1:]
			return next, nil
		},
		Work: func(_ context.Context, thread int, c *chunkJob) error {
			if err := d.Read(c.Chunk, rowColumns, &batches[thread]); err != nil {
				return err
			}
			// The thread goes on with a new encoder, while this one waits for its turn.
			w := j.workers[thread]
			err := w.batch(d, &batches[thread], wanted, pasts)
			c.encoder, w.encoder = w.encoder, j.writer.NewEncoder()
			return err
		},
		Emit: func(c *chunkJob) error {
			done += int64(c.Rows)
			if j.Reading.Progress != nil {
				j.Reading.Progress("converting (rows)", done, total)
			}
			return c.encoder.Flush()
		},
	}.Run(ctx)
}

func (j *job) warnOfLostLabels(d *dataset.Dataset) {
	var lost []string
	if d.MultiPV > 0 {
		lost = append(lost, "line_moves", "line_evals")
	}
	if d.WDL {
		lost = append(lost, "wdl")
	}
	if len(lost) > 0 && j.Reading.Warn != nil {
		j.Reading.Warn(fmt.Sprintf("%s has columns that no such format holds, which are left out: %s; build-dataset --format parquet keeps them", d.Dir, strings.Join(lost, ", ")))
	}
}

// chooseGames applies the game filters to the games table, and returns a test
// for a row's game id.
func (j *job) chooseGames(ctx context.Context, d *dataset.Dataset) (func(int64) bool, error) {
	f := j.filter
	if !f.ChecksTags() && j.Filters.SampleGames == 0 && j.Filters.MaxGames == 0 {
		return func(int64) bool { return true }, nil
	}
	chunks, err := d.Chunks(dataset.Games)
	if err != nil {
		return nil, err
	}
	var ids []int64
	full := func() bool { return j.Filters.MaxGames > 0 && len(ids) == f.Options().MaxGames }
	for i := 0; i < len(chunks) && !full() && ctx.Err() == nil; i++ {
		stored, err := d.ReadGames(chunks[i])
		if err != nil {
			return nil, err
		}
		for _, g := range stored {
			if !full() && slices.Contains(j.Splits, g.Split) && games.Screen(f, &g) == "" {
				ids = append(ids, g.ID)
			}
		}
	}
	j.passed += len(ids)
	slices.Sort(ids)
	return func(id int64) bool {
		_, found := slices.BinarySearch(ids, id)
		return found
	}, ctx.Err()
}

func (w *worker) batch(d *dataset.Dataset, b *dataset.Batch, wanted func(gameID int64) bool, pasts map[int64]*dataset.Game) error {
	for i := range b.Len {
		if !wanted(b.GameID[i]) {
			w.removed["game_filters"]++
			continue
		}
		if err := readRow(d, b, i, &w.record); err != nil {
			return fmt.Errorf("%s: the row of game %d at ply %d: %w", d.Dir, b.GameID[i], b.Ply[i], err)
		}
		clock := b.Clock[i]
		if math.IsNaN(float64(clock)) {
			clock = pgn.NoClock
		}
		if g := pasts[b.GameID[i]]; g != nil {
			played := min(max(int(b.Ply[i])-g.Start.Ply(), 0), len(g.Moves))
			w.record.Start, w.record.Played = &g.Start, g.Moves[:played]
			w.encoder.EndGame()
		}
		w.addIfWanted(&w.record, clock)
	}
	return nil
}

func readRow(d *dataset.Dataset, b *dataset.Batch, i int, r *formats.Record) (err error) {
	*r = formats.Record{Eval: b.Eval[i], Value: b.Value[i]}
	if r.Position, err = d.Position(b, i); err != nil {
		return err
	}
	flipped := d.Flips(r.Position.Turn())
	if flipped {
		r.Eval, r.Value = r.Eval.For(board.Black), 1-r.Value
	}
	r.Result = formats.ResultOf(r.Value)
	if b.Move[i] >= 0 {
		r.Move, err = d.Spec.DecodeMove(&r.Position, b.Move[i], flipped)
	}
	if b.Best[i] >= 0 && err == nil {
		r.Best, err = d.Spec.DecodeMove(&r.Position, b.Best[i], flipped)
	}
	return err
}
