package build

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/games"
	"github.com/chessmill/chessmill/dataset/internal/spill"
)

// A dataset is read without its boards. Its rows become picks on the games of
// its games table, and are replayed like any others, so they can be encoded anew.
var pickColumns = dataset.GameID | dataset.Ply | dataset.Source | dataset.BlackToMove | dataset.Value |
	dataset.Eval | dataset.EvalSource | dataset.Move | dataset.Best | dataset.Clock | dataset.Count | spill.ExtraColumns()

// readShard reads a shard of an input, or of the dataset that is appended to.
func (t *readTask) readShard(ctx context.Context, p part) error {
	d, err := t.openPlanned(p)
	if err != nil {
		return err
	}
	chunks, err := d.ShardChunks(p.Shard)
	if err != nil {
		return err
	}
	s := shardReading{readTask: t, part: p, dataset: d}
	s.filter, err = filter.New(t.Filters, t.Seed)
	if err != nil {
		return err
	}
	readers, read := t.readers, s.readRows
	if d.Shards[p.Shard].Split == dataset.Games {
		read = s.readGames
		if t.Filters.MaxGames > 0 {
			readers = readers[:1] // in order
		}
	}

	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for _, r := range readers {
		group.Go(func() (err error) {
			var batch dataset.Batch
			for err == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(chunks) {
					break
				}
				err = cmp.Or(ctx.Err(), read(r, chunks[i], &batch))
				t.resources.Advance(p.Piece.Size / int64(len(chunks)))
			}
			return err
		})
	}
	return group.Wait()
}

func (t *readTask) openPlanned(p part) (*dataset.Dataset, error) {
	hash := t.Base
	if p.Input != held {
		hash = t.Inputs[p.Input].SHA256
	}
	return t.openDataset(p.Piece.Path, hash)
}

// openDataset opens a dataset that must be as it was when the plan was made.
func (j *job) openDataset(dir, hash string) (*dataset.Dataset, error) {
	if d, ok := j.datasets.Load(hash + dir); ok {
		return d.(*dataset.Dataset), nil
	}
	d, err := dataset.Open(dir)
	if err != nil {
		return nil, err
	}
	if d.Hash() != hash {
		return nil, errChanged(d.Dir)
	}
	j.datasets.Store(hash+dir, d)
	return d, nil
}

func errChanged(dir string) error {
	return fmt.Errorf("the dataset %s has changed since the plan was made; plan again in a new folder", dir)
}

type shardReading struct {
	*readTask
	part    part
	dataset *dataset.Dataset
	filter  *filter.Filter
}

func (s *shardReading) readGames(r *reader, chunk dataset.Chunk, batch *dataset.Batch) error {
	if s.part.Input == held {
		return s.readRows(r, chunk, batch)
	}
	if s.reachedLimit() {
		return nil
	}
	stored, err := s.dataset.ReadGames(chunk)
	for i := 0; i < len(stored) && err == nil && !s.reachedLimit(); i++ {
		g := &stored[i]
		reason := games.Screen(s.filter, g)
		if s.dataset.Dedupe && reason != "" && reason != "sample_games" {
			return errFilteredMerged(s.dataset.Dir, reason)
		}
		if s.dataset.Dedupe && s.SkipDraws && g.Result == board.Draw {
			return errFilteredMerged(s.dataset.Dir, "skip_draws")
		}
		if reason == "" && s.Filters.MaxGames > 0 {
			s.passed++
		}
		if r.admit(reason, g.Result) {
			if s.dataset.Dedupe && g.Source == dataset.SourceMined {
				g.Source = dataset.SourceGame // so that it is checked for overlap; its rows decide what is stored
			}
			g.File = r.paths.of(&s.Form, g.File)
			r.entry = spill.AppendPicked(r.entry[:0], s.part.rank(), g)
			err = r.add(0)
		}
	}
	return err
}

func (s *shardReading) readRows(r *reader, chunk dataset.Chunk, b *dataset.Batch) error {
	if s.part.Input == held {
		return s.readHeld(r, chunk, b)
	}
	err := readPicks(s.dataset, chunk, b)
	sources := s.Inputs[s.part.Input].EvalSources
	for i := 0; i < b.Len && err == nil; i++ {
		m := spill.Pick{
			Ply: b.Ply[i], Count: 1, Value: b.Value[i], Clock: b.Clock[i], Eval: b.Eval[i],
			Move: b.Move[i], Best: b.Best[i], Source: b.Source[i], Flipped: s.dataset.Flip && b.BlackToMove[i],
		}
		if source := int(b.EvalSource[i]); source > 0 && source < len(sources) {
			m.EvalSource = sources[source]
		}
		if len(b.Count) > 0 {
			m.Count = max(b.Count[i], 1)
		}
		r.entry = spill.AppendLoose(r.entry[:0], s.part.rank(), b, i, &m)
		err = r.add(1)
	}
	return err
}

// readPicks reads the pickColumns, with the moves as indexes of the usual table.
func readPicks(d *dataset.Dataset, chunk dataset.Chunk, b *dataset.Batch) error {
	if !d.Spec.Published() {
		return d.Read(chunk, pickColumns, b)
	}
	err := d.Read(chunk, pickColumns|dataset.Board|dataset.Chess960, b)
	for i := 0; i < b.Len && err == nil; i++ {
		spill.Renumber(b, i, d.Spec.ExportMove)
	}
	return err
}

// readHeld notes the games or rows that must not be added again.
func (s *shardReading) readHeld(r *reader, chunk dataset.Chunk, b *dataset.Batch) error {
	games := s.dataset.Shards[chunk.Shard].Split == dataset.Games
	err := s.dataset.Read(chunk, dataset.GameID|dataset.Source|dataset.Ply, b)
	for i := 0; i < b.Len && err == nil; i++ {
		if games {
			r.entry = spill.AppendHeldGame(r.entry[:0], b.GameID[i], b.Source[i])
		} else {
			r.entry = spill.AppendHeldRow(r.entry[:0], b.GameID[i], b.Ply[i], b.Source[i])
		}
		err = r.add(0)
	}
	return err
}
