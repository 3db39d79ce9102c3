// Package survey measures what training needs to know of its data: the unit of each
// source of evals, how many games there really are, and what their results add.
package survey

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// sampleRows is about the most rows that a survey takes of a dataset.
const sampleRows = 160_000

// A Survey describes the datasets of a run.
type Survey struct {
	// Labels has an entry for each dataset, whose scales are those of Sources.
	Labels []*rows.Sources
	// Sources lists those of each dataset in turn.
	Sources []*Source
	// Games is the number of games that the training rows are from. It is an estimate for a list of positions.
	Games float64
	// OnTime is the number of games whose results are left out.
	OnTime int

	samples [][]row // by dataset
	perPawn float64 // the logit that a pawn is worth
}

// A row is one of a sample, in the mover's view.
type row struct {
	board  encode.Planes
	game   int64
	value  float32 // NaN if there is no result, or the clock decided it
	eval   board.Score
	source int
}

// Options say how to take a survey.
type Options struct {
	ClockResults bool // counts the results that the clock decided
	Threads      int
}

// Take surveys the training rows of some datasets.
func Take(ctx context.Context, datasets []*dataset.Dataset, o Options) (*Survey, error) {
	s := new(Survey)
	for _, d := range datasets {
		labels, sources, err := findSources(ctx, d, o.ClockResults)
		if err != nil {
			return nil, err
		}
		// Held-out rows speak only for the sources that have no training rows.
		for _, split := range []dataset.Split{dataset.Train, dataset.Val, dataset.Test} {
			if split != dataset.Train && !slices.ContainsFunc(sources, func(s *Source) bool { return s.Rows == 0 }) {
				break
			}
			sample, err := takeSample(ctx, d, split, labels, o.Threads)
			if err != nil {
				return nil, err
			}
			if split == dataset.Train {
				s.samples, s.Games = append(s.samples, sample), s.Games+countGames(d, sample)
			}
			for k, source := range sources {
				if source.Rows == 0 {
					source.measure(sample, k, float64(d.Rows[split]))
				}
			}
		}
		s.Labels, s.Sources, s.OnTime = append(s.Labels, labels), append(s.Sources, sources...), s.OnTime+len(labels.OnTime)
	}
	s.fitScales()
	s.SetScales(nil)
	return s, nil
}

// Scales returns the scale of each of Sources.
func (s *Survey) Scales() (scales []float64) {
	for _, source := range s.Sources {
		scales = append(scales, source.Scale)
	}
	return scales
}

// SetScales gives the first sources the given scales.
func (s *Survey) SetScales(scales []float64) {
	for i, source := range s.Sources[:min(len(scales), len(s.Sources))] {
		source.Scale = scales[i]
	}
	all := s.Scales()
	for _, labels := range s.Labels {
		all = all[copy(labels.Scales, all):]
	}
}

// Largest returns the source with the most evals.
func (s *Survey) Largest() *Source {
	return slices.MaxFunc(s.Sources, func(a, b *Source) int { return cmp.Compare(a.Rows, b.Rows) })
}

// takeSample returns rows from all over a split.
func takeSample(ctx context.Context, d *dataset.Dataset, split dataset.Split, labels *rows.Sources, threads int) ([]row, error) {
	all, err := d.Chunks(split)
	if err != nil {
		return nil, err
	}
	wanted := int64(sampleRows)
	if d.InPlace() { // its chunks have whole games, so more are read, and thinned
		wanted *= 8
	}
	if split != dataset.Train {
		wanted /= 8
	}
	var chunks []dataset.Chunk
	var total int
	step := int(d.Rows[split]/wanted) + 1
	for i, c := range all {
		if i%step == 0 || d.Shards[c.Shard].Generation != d.Shards[all[i-1].Shard].Generation {
			chunks, total = append(chunks, c), total+c.Rows
		}
	}
	d.Prefetch(chunks...)
	stride, parts := max(total/sampleRows, 1), make([][]row, len(chunks))
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(threads)
	for k, c := range chunks {
		tasks.Go(func() error {
			b := new(dataset.Batch)
			if err := cmp.Or(ctx.Err(), rows.Read(d, c, rows.LabelColumns|labels.Columns()|dataset.Board|dataset.GameID, true, b)); err != nil {
				return err
			}
			parts[k] = make([]row, 0, b.Len/stride+1)
			for i := 0; i < b.Len; i += stride {
				parts[k] = append(parts[k], row{b.Board[i], b.GameID[i], labels.Result(b, i), b.Eval[i], labels.Of(b, i)})
			}
			return nil
		})
	}
	err = tasks.Wait()
	return slices.Concat(parts...), err
}
