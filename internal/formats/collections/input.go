package collections

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// Input says what a tool reads, and with what resources. Only Paths is needed.
type Input struct {
	// Paths are files, URLs, folders, or "-" for Stdin. Compression is undone.
	Paths []string
	Stdin io.Reader // a blocked read must return when the context ends, as the command's reader does
	// Listed says that Paths are text files that list the paths to read, one a
	// line. Each must be readable.
	Listed bool
	// Outputs are the files that the caller writes. None may be among those read.
	Outputs []string

	// Threads defaults to the number of cores. Each needs 16 MiB of Memory, or
	// fewer are used.
	Threads int
	// Memory bounds the tools that sort, in bytes. The default is 1 GiB.
	Memory int64
	// TempDir takes what does not fit in Memory. The default is the system's
	// place for temporary files.
	TempDir string

	// Progress and Warn may be nil. Each is called by one goroutine at a time.
	// Progress counts bytes, and its total is 0 if it is unknown.
	Progress func(stage string, done, total int64)
	Warn     func(message string)

	anyLines  bool // a named file may have any format
	chunkSize int  // tests make it tiny
}

func (in Input) withDefaults() Input {
	if in.Threads <= 0 {
		in.Threads = runtime.GOMAXPROCS(0)
	}
	if in.Memory <= 0 {
		in.Memory = 1 << 30
	}
	if in.Progress == nil {
		in.Progress = func(string, int64, int64) {}
	}
	if in.Warn == nil {
		in.Warn = func(string) {}
	}
	in.chunkSize = cmp.Or(in.chunkSize, defaultChunkSize)
	threadCost := 64 * int64(in.chunkSize) // its chunk, and its buffers in the sorts
	in.Threads = int(min(int64(in.Threads), max(in.Memory/threadCost, 1)))
	return in
}

// The formats that a tool takes from a folder or an archive.
var (
	wantPGN   = []string{pgntext.PGN}
	wantLines = []string{pgntext.Lines}
	wantGames = []string{pgntext.PGN, pgntext.Lines}
)

// open finds the files to read. The result must be closed.
func (in Input) open(ctx context.Context, want []string) (*texts, error) {
	t := &texts{Input: in.withDefaults()}
	err := t.find(ctx, want)
	if err == nil {
		err = t.checkOutputs()
	}
	if err != nil {
		t.close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	t.total = input.TotalSize(t.sources)
	return t, nil
}

func (t *texts) checkOutputs() error {
	paths := slices.Clone(t.Paths)
	for _, s := range t.sources {
		paths = append(paths, s.Path)
	}
	for _, output := range t.Outputs {
		existing, err := os.Stat(output)
		if err != nil || !existing.Mode().IsRegular() {
			continue
		}
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && os.SameFile(info, existing) {
				return fmt.Errorf("%s is both input and output; choose another name for the output", output)
			}
		}
	}
	return nil
}

func (t *texts) find(ctx context.Context, want []string) error {
	for _, path := range t.Paths {
		add := t.add
		if t.Listed {
			add = t.addListed
		}
		if err := add(ctx, path, want); err != nil {
			return err
		}
	}
	if len(t.sources) == 0 {
		return errors.New("no input was given")
	}
	return nil
}

func (t *texts) add(ctx context.Context, path string, want []string) error {
	passOver := func(name string) { t.Warn(name + " is passed over: it is not the kind of file that this tool reads") }
	sources, err := feed.List(ctx, []string{path}, t.Stdin, passOver)
	if err != nil {
		return err
	}
	path = input.Redact(path)
	before := len(t.sources)
	for _, s := range sources {
		switch named := s.Path == path && s.Member == ""; {
		case s.Holds == formats.Dataset:
			return fmt.Errorf("%s is a dataset; this tool reads games as text", path)
		case slices.Contains(want, s.Format), named && s.Format == "":
		case !named:
			passOver(s.Name())
			continue
		case s.Size > 0 && !t.anyLines:
			return fmt.Errorf("%s looks like %s, but this tool reads %s", path, describe(s.Kind), want[0])
		}
		t.sources = append(t.sources, s)
	}
	if len(t.sources) == before {
		return fmt.Errorf("%s holds no %s files", path, want[0])
	}
	return nil
}

func describe(kind input.Kind) string {
	if kind.Holds == formats.Games {
		return kind.Format
	}
	return string(kind.Holds)
}

func (t *texts) addListed(ctx context.Context, list string, want []string) error {
	entries, err := readEntries(list, t.Stdin)
	if err != nil {
		return err
	}
	before := len(t.sources)
	for _, entry := range entries {
		path := trim([]byte(entry.text))
		if _, err := os.Stat(string(path)); err != nil {
			path = bytes.Trim(path, `"`) // as Windows' "Copy as path" gives it
		}
		if err := t.add(ctx, string(path), want); err != nil {
			return fmt.Errorf("%s:%d: %w; the list should hold one path a line, relative to the working directory", list, entry.line, err)
		}
	}
	if len(t.sources) == before {
		return fmt.Errorf("%s lists no file", list)
	}
	return nil
}
