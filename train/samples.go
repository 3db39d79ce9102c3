package train

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/loader"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// A sampleIndex knows how many samples each training chunk gives. That fixes the
// place of every sample in the run before the first is read.
type sampleIndex struct {
	config   *Config
	labels   rows.Labels
	feeder   rows.Feeder
	hasMoves atomic.Bool
	streams  []stream  // each dataset's ordinary rows, then its mined ones
	buffers  sync.Pool // of *dataset.Batch
}

// A stream is the mined or the other rows of a dataset's training split.
type stream struct {
	mined           bool
	repeat          float64    // how often a pass takes each sample
	blend, endBlend rows.Blend // at the start of the run, and at its end
	chunks          []chunk
	counts          []count // by chunk
}

// A chunk is a chunk of one of several datasets.
type chunk struct {
	dataset.Chunk
	from *dataset.Dataset
}

func chunksOf(d *dataset.Dataset, split dataset.Split) ([]chunk, error) {
	listed, err := d.Chunks(split)
	chunks := make([]chunk, len(listed))
	for i, c := range listed {
		chunks[i] = chunk{c, d}
	}
	return chunks, err
}

// A count is what a stream has of one chunk.
type count struct {
	rows    int     // that have a label
	samples int     // the rows and their mirror images
	results float64 // the sum of the result's share in the rows' targets
}

// indexSamples counts the samples.
func (c *trainingData) indexSamples(ctx context.Context, config *Config, net *model.Network) (*sampleIndex, error) {
	n := &sampleIndex{config: config, labels: rows.LabelsOf(net.HeadNames()), feeder: rows.NewFeeder(net)}
	n.buffers.New = func() any { return new(dataset.Batch) }
	var total int64
	for i, d := range c.datasets {
		chunks, err := chunksOf(d, dataset.Train)
		if err != nil {
			return nil, err
		}
		blend, endBlend := rows.Blend{EvalWeight: config.EvalWeight, Sources: c.survey.Labels[i]}, rows.Blend{EvalWeight: config.LastEvalWeight(), Sources: c.survey.Labels[i]}
		n.streams = append(n.streams,
			stream{false, config.weight(i), blend, endBlend, chunks, make([]count, len(chunks))},
			stream{true, config.weight(i) * config.MinedWeight, blend, endBlend, chunks, make([]count, len(chunks))})
		total += d.Rows[dataset.Train]
	}

	var done atomic.Int64
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(config.Threads)
	for s := 0; s < len(n.streams); s += 2 {
		for i, c := range n.streams[s].chunks {
			if !n.readsToCount(c, i) {
				done.Add(int64(c.Rows))
				continue
			}
			tasks.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				progressFunc(config.Progress).report("counting (rows)", done.Add(int64(c.Rows)), total)
				return n.countChunk(&n.streams[s], c, &n.streams[s].counts[i], &n.streams[s+1].counts[i])
			})
		}
	}
	if err := tasks.Wait(); err != nil {
		return nil, err
	}
	for s := 0; s < len(n.streams); s += 2 {
		n.countUnread(&n.streams[s])
	}
	return n, nil
}

// readsToCount reports whether a stream's i-th chunk must be read. Every row that is read in
// place has a result and is not mined, so a random sample of the chunks tells all else.
func (n *sampleIndex) readsToCount(c chunk, i int) bool {
	const sampledChunks = 64
	return i < sampledChunks || !c.from.InPlace() || n.config.Mirror
}

func (n *sampleIndex) countUnread(s *stream) {
	var read count
	for i, c := range s.chunks {
		if n.readsToCount(c, i) {
			read.rows, read.results = read.rows+s.counts[i].rows, read.results+s.counts[i].results
		} else {
			s.counts[i] = count{c.Rows, c.Rows, float64(c.Rows) * read.results / float64(read.rows)}
		}
	}
}

// verify checks the training and validation shards against the manifests, so that damage shows at once and not hours later.
func (c *trainingData) verify(ctx context.Context, config *Config) error {
	type shard struct {
		from  *dataset.Dataset
		index int
	}
	var shards []shard
	var total int64
	for _, d := range c.datasets {
		for i, s := range d.Shards {
			// Counting checks every chunk, so a remote shard is not downloaded for this too.
			if (s.Split == dataset.Train || s.Split == dataset.Val) && !d.Remote() {
				shards, total = append(shards, shard{d, i}), total+s.Bytes
			}
		}
	}
	var done atomic.Int64
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(config.Threads)
	for _, s := range shards {
		tasks.Go(func() error {
			err := s.from.Verify(ctx, s.index)
			progressFunc(config.Progress).report("checking (bytes)", done.Add(s.from.Shards[s.index].Bytes), total)
			return err
		})
	}
	return tasks.Wait()
}

func (n *sampleIndex) countChunk(s *stream, c chunk, ordinary, mined *count) error {
	b := n.buffers.Get().(*dataset.Batch)
	defer n.buffers.Put(b)
	if err := c.from.Read(c.Chunk, n.labels.Columns(s.blend)|dataset.Castling, b); err != nil {
		return err
	}
	if slices.ContainsFunc(b.Move, func(move int16) bool { return move >= 0 }) {
		n.hasMoves.Store(true)
	}
	for i := range b.Len {
		share, labelled := n.labels.EvalShare(s.blend, b, i)
		if !labelled {
			continue
		}
		if b.Value[i] < 0 || b.Value[i] > 1 {
			return fmt.Errorf("%s: %s holds the value %g, which is no score from 0 to 1: run chessmill audit on it",
				c.from.Dir, c.from.Shards[c.Shard].Path, b.Value[i])
		}
		count := ordinary
		if rows.IsMined(b, i) {
			count = mined
		}
		count.rows++
		count.samples += n.copies(b, i)
		endShare := share
		if s.endBlend != s.blend {
			endShare, _ = n.labels.EvalShare(s.endBlend, b, i)
		}
		count.results += 1 - (share+endShare)/2
	}
	return nil
}

// copies returns how many samples a row gives: 2 with its mirror image.
func (n *sampleIndex) copies(b *dataset.Batch, i int) int {
	if n.config.Mirror && b.Castling[i] == 0 {
		return 2
	}
	return 1
}

// gameOrderRows is how many rows count as one of Config.ChunksInMemory if they are read in
// place. They come as whole games, and so need a larger window than shuffled rows do.
const gameOrderRows = 40_000

func (n *sampleIndex) newLoader() *loader.Loader {
	config := loader.Config{ChunksInMemory: n.config.ChunksInMemory, Seed: n.config.Seed, Threads: n.config.Threads}
	for _, s := range n.streams {
		samples := make([]int, len(s.counts))
		for i, count := range s.counts {
			samples[i] = count.samples
		}
		config.Streams = append(config.Streams, loader.Stream{Chunks: samples, Repeat: s.repeat})
		if len(s.chunks) > 0 && s.chunks[0].from.InPlace() {
			config.LeastChunk = gameOrderRows
		}
	}
	config.Read = func(piece loader.Piece, batch *backend.Batch) error {
		return n.readPiece(piece, batch)
	}
	config.Prefetch = func(piece loader.Piece) {
		c := n.streams[piece.Stream].chunks[piece.Chunk]
		c.from.Prefetch(c.Chunk)
	}
	return loader.New(config)
}

// readPiece appends a range of the samples that a stream has of a chunk.
func (n *sampleIndex) readPiece(piece loader.Piece, batch *backend.Batch) error {
	s := &n.streams[piece.Stream]
	b := n.buffers.Get().(*dataset.Batch)
	defer n.buffers.Put(b)
	c := s.chunks[piece.Chunk]
	if err := rows.Read(c.from, c.Chunk, n.feeder.Columns()|n.labels.Columns(s.blend), n.feeder.Input.Flip, b); err != nil {
		return err
	}
	var sample encode.Sample
	next := 0
	for i := 0; i < b.Len && next < piece.To; i++ {
		if _, labelled := n.labels.EvalShare(s.blend, b, i); !labelled || rows.IsMined(b, i) != s.mined {
			continue
		}
		for image := range n.copies(b, i) {
			if next >= piece.From && next < piece.To {
				rows.SampleAt(b, i, &sample)
				if image == 1 {
					sample.Mirror()
				}
				n.feeder.Forget(&sample, b, i)
				if err := n.feeder.Add(batch, &sample, c.from, b, i); err != nil {
					return err
				}
				batch.Targets = n.labels.AppendTargets(batch.Targets, s.blend, b, i)
				if s.endBlend != s.blend {
					batch.EndTargets = n.labels.AppendTargets(batch.EndTargets, s.endBlend, b, i)
				}
			}
			next++
		}
	}
	if next < piece.To {
		return fmt.Errorf("%s changed during the run: leave a dataset alone while it is in use", c.from.Dir)
	}
	return nil
}

// totals returns the number of labelled rows, and the sum of the result's share in their targets.
func (n *sampleIndex) totals() (rows, results float64) {
	for _, s := range n.streams {
		for _, count := range s.counts {
			rows, results = rows+float64(count.rows), results+count.results
		}
	}
	return rows, results
}

// emptyError says why there is nothing to train on.
func (n *sampleIndex) emptyError() error {
	var stored, labelled int
	for _, s := range n.streams {
		for i, c := range s.chunks {
			stored, labelled = stored+c.Rows, labelled+s.counts[i].rows
		}
	}
	cause := "every labelled training row is mined, and --mined-weight leaves them out"
	if stored == 0 {
		cause = "the training split is empty; build it from more games, or with a smaller --val and --test"
	} else if n.feeder.Moves && !n.hasMoves.Load() {
		cause = "no training row has a move for the move head; train on games"
	} else if labelled == 0 && len(n.streams[0].blend.OnTime) > 0 {
		cause = "the clock decided all of the games; give --clock-results to learn from their results"
	} else if labelled == 0 {
		cause = fmt.Sprintf("no training row has a label for the %s head; chessmill label adds them", n.config.Heads[0])
	}
	return errors.New("nothing to train on in " + strings.Join(n.config.Datasets, ", ") + ": " + cause)
}
