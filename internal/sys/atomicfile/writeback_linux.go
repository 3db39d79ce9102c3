package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback has the disk begin on what f holds so far, and does not wait.
// A failure shows again when the file is synced.
func startWriteback(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
