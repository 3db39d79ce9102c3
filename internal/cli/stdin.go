package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/chessmill/chessmill/internal/sys/input"
)

// orPiped returns the inputs or, if there are none and something is piped or
// redirected into the program, standard input. It waits for a pipe's first byte.
func (a *app) orPiped(inputs []string) ([]string, error) {
	if info, err := os.Stdin.Stat(); len(inputs) > 0 || err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return inputs, nil
	}
	waiting := time.AfterFunc(2*time.Second, func() { a.notef("no input is named: waiting for standard input, which is a pipe") })
	defer waiting.Stop()
	piped := bufio.NewReader(a.stdin)
	a.stdin = piped
	if _, err := piped.Peek(1); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return []string{input.Stdin}, nil
}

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
