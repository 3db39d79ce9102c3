package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// MkdirNumbered makes the next of parent/001, parent/002 and so on. Of two
// processes that ask together, each gets its own.
func MkdirNumbered(parent string) (string, error) {
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(parent)
	if err != nil {
		return "", err
	}
	next := 1
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			next = max(next, number+1)
		}
	}
	for ; ; next++ {
		dir := filepath.Join(parent, fmt.Sprintf("%03d", next))
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}
