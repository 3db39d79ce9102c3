package cli

import (
	"context"
	"io"
	"os"
)

// interruptible returns a reader of file whose wait for a silent pipe or
// terminal ends with ctx.
func interruptible(ctx context.Context, file *os.File) io.Reader {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return file
	}
	return &backgroundReader{ctx: ctx, file: file, done: make(chan readResult, 1)}
}

// A backgroundReader reads into a buffer of its own, since a read that is given
// up goes on. It never reads ahead.
type backgroundReader struct {
	ctx    context.Context
	file   *os.File
	buffer []byte
	done   chan readResult
}

type readResult struct {
	n   int
	err error
}

func (r *backgroundReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if r.buffer == nil {
		r.buffer = make([]byte, 256<<10)
	}
	buffer := r.buffer[:min(len(p), len(r.buffer))]
	go func() {
		n, err := r.file.Read(buffer)
		r.done <- readResult{n, err}
	}()
	select {
	case result := <-r.done:
		return copy(p, buffer[:result.n]), result.err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
