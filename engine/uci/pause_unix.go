//go:build unix

package uci

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// pause sleeps while the engine's output collects in the pipe. Nothing may be buffered here. The
// pipe's os.File is closed meanwhile, or Go's poller would wake for each line.
func (l *link) pause(d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fd := -1
	if conn, err := l.fromEngine.SyscallConn(); err == nil {
		_ = conn.Control(func(own uintptr) { fd, _ = unix.FcntlInt(own, unix.F_DUPFD_CLOEXEC, 0) })
	}
	if fd < 0 {
		return // the link is cut, or descriptors have run out
	}
	l.fromEngine.Close()
	time.Sleep(d)
	l.fromEngine = os.NewFile(uintptr(fd), l.fromEngine.Name())
	l.reader.Reset(l.fromEngine)
}
