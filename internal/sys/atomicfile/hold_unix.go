//go:build unix

package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// hold locks f until it is closed or the process dies. On a file system
// without locks it fails, and so does removeUnlessHeld.
func hold(f *os.File) { _ = unix.Flock(int(f.Fd()), unix.LOCK_EX) }

// beforeMove does nothing: f stays open, and so locked, until it is renamed.
func beforeMove(*os.File) error { return nil }

func removeUnlessHeld(path string) (removed bool) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	return unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil && os.Remove(path) == nil
}

// inUse is false, since no reader keeps a file from being renamed.
func inUse(error) bool { return false }
