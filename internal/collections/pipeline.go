package collections

import (
	"context"
	"errors"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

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

// A pipeline works on chunks in parallel and emits them in the order read. One
// goroutine takes a chunk through all three steps, which keeps it in cache.
type pipeline struct {
	read func(*chunk) error // one at a time; io.EOF at the end
	work func(worker int, c *chunk) error
	emit func(*chunk) error // one at a time, and only if there is output
}

func (p pipeline) run(ctx context.Context, workers int) error {
	group, ctx := errgroup.WithContext(ctx)
	var order ordered.Turnstile

	var readLock sync.Mutex
	var chunks int
	var readErr error
	read := func(c *chunk) (turn int, err error) {
		readLock.Lock()
		defer readLock.Unlock()
		if readErr == nil {
			readErr = ctx.Err()
		}
		if readErr == nil {
			readErr = p.read(c)
		}
		chunks++
		return chunks - 1, readErr
	}
	for worker := range workers {
		group.Go(func() error {
			for c := new(chunk); ; {
				*c = chunk{text: c.text[:0], out: c.out[:0], pgn: c.pgn[:0], log: c.log[:0]}
				turn, err := read(c)
				if errors.Is(err, io.EOF) {
					return nil
				}
				if err == nil {
					err = p.work(worker, c)
				}
				if err == nil && c.hasOutput() {
					if err = order.Wait(ctx, turn); err == nil {
						err = p.emit(c)
					}
				}
				if err != nil {
					return err
				}
				order.Pass(turn)
			}
		})
	}
	return group.Wait()
}
