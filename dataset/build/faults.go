package build

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/pgn"
)

// A faultLog is one task's share of skipped.jsonl. Without faults it makes no file.
type faultLog struct {
	path  string
	count int64
	file  *atomicfile.File
	out   *bufio.Writer
}

func (l *faultLog) add(fault *pgn.Fault) (err error) {
	if l.file == nil {
		l.file, err = atomicfile.Create(l.path)
		if err != nil {
			return err
		}
		l.out = bufio.NewWriter(struct{ io.Writer }{l.file})
	}
	l.count++
	return encodeFault(l.out, fault)
}

func encodeFault(w io.Writer, fault *pgn.Fault) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(fault)
}

func (l *faultLog) commit() error {
	if l.file == nil {
		return nil
	}
	if err := l.out.Flush(); err != nil {
		return err
	}
	return l.file.Commit()
}

func (l *faultLog) discard() {
	if l.file != nil {
		l.file.Discard()
	}
}

// copyFaults copies the lines of a dataset's skipped.jsonl that its manifest
// counts. Any others are from an append that was killed at the last moment.
func copyFaults(w io.Writer, d *dataset.Dataset) error {
	var lines int64
	for _, g := range d.Generations {
		lines += g.Faults
	}
	paths := storedPaths{}
	return copyLines(w, filepath.Join(d.Dir, faultsName), lines, func(line []byte) []byte { return paths.fault(&d.Form, line) })
}

// copyLines copies up to so many lines of a file, which need not exist. edit may be nil.
func copyLines(w io.Writer, path string, lines int64, edit func([]byte) []byte) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	for r := bufio.NewReader(f); lines > 0; lines-- {
		line, err := r.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if edit != nil {
			line = edit(line)
		}
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}
