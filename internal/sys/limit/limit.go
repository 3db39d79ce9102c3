// Package limit refuses at once what would end in running out of memory, from
// which a Go program cannot recover.
package limit

import (
	"fmt"
	"os"
)

// Threads is the most threads or workers that anything takes.
const Threads = 1024

// CheckThreads refuses a count above Threads. name is "threads" or "workers".
func CheckThreads(name string, n int) error {
	if n > Threads {
		return fmt.Errorf("%s is %d: give at most %d", name, n, Threads)
	}
	return nil
}

// CheckMemory refuses a need for more memory than the process can get, on systems that
// report it. The error reads "WHAT would take N MiB, but…: REMEDY".
func CheckMemory(what string, bytes int64, remedy string) error {
	if room := room(); bytes > room {
		return fmt.Errorf("%s would take %d MiB, but there is memory for %d MiB: %s", what, bytes>>20, max(room, 0)>>20, remedy)
	}
	return nil
}

// ReadFile is os.ReadFile for a file that is parsed whole, which takes several times its size.
func ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil {
		if err := CheckMemory("reading "+path, 6*info.Size(), "check that it is the right file"); err != nil {
			return nil, err
		}
	}
	return os.ReadFile(path)
}
