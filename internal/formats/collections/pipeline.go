package collections

import (
	"context"
	"sync"

	"github.com/chessmill/chessmill/internal/sys/ordered"
)

// A chunk is one goroutine's piece of the input and what it makes of it.
type chunk struct {
	text   []byte
	file   string
	line   int    // of the file, at the start of text
	offset uint64 // of all input, at the start of text

	out      []byte
	count    int64  // games or lines in out
	pgn      []byte // out as PGN
	log      []byte
	warnings []string
}

func (c *chunk) hasOutput() bool { return len(c.out)+len(c.log)+len(c.warnings) > 0 }

// A pipeline works on chunks in parallel and emits them in the order read.
type pipeline struct {
	read func(*chunk) error // one at a time; io.EOF at the end
	work func(worker int, c *chunk) error
	emit func(*chunk) error // one at a time, and only if there is output
}

func (p pipeline) run(ctx context.Context, workers int) error {
	spare := sync.Pool{New: func() any { return new(chunk) }}
	return ordered.Pool[*chunk]{
		Workers: workers,
		Next: func() (*chunk, error) {
			c := spare.Get().(*chunk)
			*c = chunk{text: c.text[:0], out: c.out[:0], pgn: c.pgn[:0], log: c.log[:0]}
			return c, p.read(c)
		},
		Work: func(_ context.Context, worker int, c *chunk) error { return p.work(worker, c) },
		Emit: func(c *chunk) error {
			defer spare.Put(c)
			if !c.hasOutput() {
				return nil
			}
			return p.emit(c)
		},
	}.Run(ctx)
}
