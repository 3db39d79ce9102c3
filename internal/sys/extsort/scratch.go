package extsort

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
)

const scratchPrefix = ".chessmill-sort-"

// RemoveAbandoned deletes what killed sorts left in a folder given as Options.Dir.
func RemoveAbandoned(dir string) { atomicfile.RemoveAbandonedDirs(dir, scratchPrefix) }

// A scratch is a temporary folder that is made when first needed.
type scratch struct {
	parent string

	mu  sync.Mutex
	dir *atomicfile.TempDir
}

func (s *scratch) create() (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir == nil {
		dir, err := atomicfile.NewTempDir(s.parent, scratchPrefix)
		if err != nil {
			return nil, err
		}
		s.dir = dir
	}
	return os.CreateTemp(s.dir.Path, "*.run")
}

// writeRun stores an iterator's remaining records in a new file, and closes the
// iterator.
func (s *scratch) writeRun(it *Iterator) (*fileRun, error) {
	defer it.Close()
	f, err := s.create()
	if err != nil {
		return nil, s.explain(err)
	}
	if err := cmp.Or(writeRun(f, it), f.Close()); err != nil {
		if it.Err() != nil {
			return nil, err
		}
		return nil, s.explain(err)
	}
	return openFileRun(f.Name())
}

// explain rewords a failed write, such as a full disk: the user knows the
// parent folder, but not the temporary file.
func (s *scratch) explain(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write temporary files for sorting in %s: %w; make room there or allow more memory",
		cmp.Or(s.parent, os.TempDir()), err)
}

func (s *scratch) remove() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir := s.dir
	if dir == nil {
		return nil
	}
	s.dir = nil
	return dir.Remove()
}
