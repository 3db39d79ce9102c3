//go:build unix

package dirlock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func lockFile(path string) (release func(), err error) {
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		// Any other failure means a file system without locks. Refusing to
		// write there at all would help nobody.
		if errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
			f.Close()
			return nil, ErrBusy
		}
		// The last holder may have removed the file after we opened it.
		locked, _ := f.Stat()
		if current, err := os.Stat(path); err == nil && os.SameFile(locked, current) {
			return func() {
				_ = os.Remove(path)
				f.Close()
			}, nil
		}
		f.Close()
	}
}
