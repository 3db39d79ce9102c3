//go:build !unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// hold has nothing to do, since Windows does not delete an open file.
func hold(*os.File) {}

// beforeMove closes f, as Windows demands before a rename. From then on, its recent
// modification time keeps it from being deleted as abandoned.
func beforeMove(f *os.File) error {
	_ = os.Chtimes(f.Name(), time.Time{}, time.Now())
	return f.Close()
}

func removeUnlessHeld(path string) (removed bool) {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) > 3*patience && os.Remove(path) == nil
}

const sharingViolation = syscall.Errno(32)

// inUse reports whether a rename failed as it does while a virus scanner or an
// indexer has one of the files open.
func inUse(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, sharingViolation)
}
