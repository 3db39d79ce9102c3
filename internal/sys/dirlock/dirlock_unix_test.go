//go:build unix

package dirlock

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// Earlier releases call flock(2) on the same file.
func TestLockAndFlockExcludeEachOther(t *testing.T) {
	dir := t.TempDir()
	flock := func() (*os.File, error) {
		file, err := os.OpenFile(filepath.Join(dir, ".chessmill-lock"), os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			t.Fatal(err)
		}
		return file, unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	}

	file, err := flock()
	if _, lockErr := Lock(dir); err != nil || !errors.Is(lockErr, ErrBusy) {
		t.Errorf("beside flock (%v), Lock gave %v", err, lockErr)
	}
	file.Close()

	unlock, err := Lock(dir)
	if err != nil {
		t.Fatal(err)
	}
	file, err = flock()
	if !errors.Is(err, unix.EWOULDBLOCK) {
		t.Errorf("beside Lock, flock gave %v", err)
	}
	file.Close()
	unlock()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}
