// Package loader turns chunks on disk into an endless shuffled sequence of samples.
//
// The sequence is a series of passes over the data, and a pass is a series of
// windows: a few chunks drawn from all over the data, held in memory and
// shuffled sample by sample. It depends on the seed and the chunks' sizes alone,
// and can be entered at any sample.
//
// Loading and training take turns, each on every thread. Loading in the
// background would take a core from a back end whose threads wait for each
// other a thousand times a second.
package loader

import (
	"context"
	"iter"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/train/internal/backend"
)

// Config describes the data and the resources.
type Config struct {
	Streams []Stream
	// Read appends a piece's samples to an empty batch. Up to Threads calls run at once.
	Read func(Piece, *backend.Batch) error
	// Prefetch, if set, is told of each piece a window before it is read. It must not wait.
	Prefetch       func(Piece)
	ChunksInMemory int
	// LeastChunk is the fewest samples that ChunksInMemory allows for each chunk.
	LeastChunk int
	Seed       uint64
	Threads    int
}

// A Loader gives the samples to one goroutine.
type Loader struct {
	config Config
	plan   *plan

	// The window in memory: samples from start up to end of the sequence.
	start, end int64
	pieces     []records
	order      []place
	memory     arena // of the pieces

	batches []backend.Batch // gathered side by side, then handed out in turn
	read    sync.Pool       // of *backend.Batch, for pieces on their way to records
}

// threadSamples is about the most samples that a thread gathers at a time.
const threadSamples = 1 << 14

// A place is where a sample is in the window.
type place struct{ piece, sample int32 }

// New returns a loader. It reads nothing yet.
func New(config Config) *Loader {
	return &Loader{
		config:  config,
		plan:    newPlan(config.Streams, config.ChunksInMemory, config.LeastChunk, config.Seed),
		batches: make([]backend.Batch, 16*config.Threads),
		read:    sync.Pool{New: func() any { return new(backend.Batch) }},
	}
}

// Len returns the number of samples in a pass.
func (l *Loader) Len() int64 { return l.plan.length }

// Batches yields the samples from one place in the sequence up to another, in
// batches of the given size; the last may be short. A batch is valid until the
// next. An error ends the sequence. Len must not be 0.
func (l *Loader) Batches(ctx context.Context, from, to int64, size int) iter.Seq2[*backend.Batch, error] {
	return func(yield func(*backend.Batch, error) bool) {
		for next := from; next < to; {
			count := min(to-next, l.groupSize(size))
			if err := l.fill(ctx, next, int(count), size); err != nil {
				yield(nil, err)
				return
			}
			for i := 0; i*size < int(count); i++ {
				if !yield(&l.batches[i], nil) {
					return
				}
			}
			next += count
		}
	}
}

// groupSize returns how many samples are gathered at a time: whole batches, and
// no more of them than make a window, or than stay in the cache.
func (l *Loader) groupSize(size int) int64 {
	batches := l.plan.length / l.plan.windows / int64(size)
	cached := max(threadSamples/size, 1) * l.config.Threads
	return min(max(batches, 1), int64(min(cached, len(l.batches)))) * int64(size)
}

// fill puts count samples into l.batches, from as many windows as it takes.
func (l *Loader) fill(ctx context.Context, from int64, count, size int) error {
	for i := range l.batches {
		l.batches[i].Reset()
	}
	for done := 0; done < count; {
		next := from + int64(done)
		if next < l.start || next >= l.end {
			if err := l.loadWindow(ctx, next); err != nil {
				return err
			}
		}
		places := l.order[next-l.start:]
		tasks := l.newGroup()
		for done < count && len(places) > 0 {
			batch, part := &l.batches[done/size], places[:min(len(places), count-done, size-done%size)]
			tasks.Go(func() error { l.gather(batch, part); return nil })
			places, done = places[len(part):], done+len(part)
		}
		_ = tasks.Wait()
	}
	return nil
}

func (l *Loader) newGroup() *errgroup.Group {
	var group errgroup.Group
	group.SetLimit(l.config.Threads)
	return &group
}

// gather appends samples to a batch. They lie all over a window that outgrows
// the cache, so it asks for each well before it copies it.
func (l *Loader) gather(batch *backend.Batch, places []place) {
	const ahead = 24
	for i := -ahead; i < len(places); i++ {
		if i+ahead < len(places) {
			p := places[i+ahead]
			l.pieces[p.piece].prefetch(int(p.sample))
		}
		if i >= 0 {
			l.pieces[places[i].piece].appendTo(batch, int(places[i].sample))
		}
	}
}

// loadWindow reads the window that holds a sample.
func (l *Loader) loadWindow(ctx context.Context, sample int64) error {
	pass, k := l.plan.locate(sample)
	pieces := l.plan.pieces(pass, k)
	l.prefetch(pieces)
	l.start, l.end = 0, 0
	l.memory.reset()
	l.pieces = slices.Grow(l.pieces[:0], len(pieces))[:len(pieces)]

	tasks := l.newGroup()
	// The pieces' sizes are known, so the shuffle need not wait for their contents.
	tasks.Go(func() error { l.shuffle(pieces, pass, k); return nil })
	for i, piece := range pieces {
		tasks.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			batch := l.read.Get().(*backend.Batch)
			defer l.read.Put(batch)
			batch.Reset()
			if err := l.config.Read(piece, batch); err != nil {
				return err
			}
			l.pieces[i].set(batch, &l.memory)
			return nil
		})
	}
	if err := tasks.Wait(); err != nil {
		return err
	}
	l.start = pass*l.plan.length + l.plan.start(k)
	l.end = l.start + int64(len(l.order))
	l.prefetch(l.plan.pieces(l.plan.locate(l.end)))
	return nil
}

func (l *Loader) prefetch(pieces []Piece) {
	for i := 0; i < len(pieces) && l.config.Prefetch != nil; i++ {
		l.config.Prefetch(pieces[i])
	}
}

func (l *Loader) shuffle(pieces []Piece, pass, k int64) {
	order, random := l.order[:0], l.plan.random(pass, k)
	for i, piece := range pieces {
		for sample := range piece.To - piece.From {
			// Fisher and Yates's shuffle, inside out.
			order = append(order, place{int32(i), int32(sample)})
			last, other := len(order)-1, random.IntN(len(order))
			order[last], order[other] = order[other], order[last]
		}
	}
	l.order = order
}
