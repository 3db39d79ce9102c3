package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

func errExists(path string) error {
	return fmt.Errorf("%s exists: choose another name, or replace it with --force", path)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// A comparer stands in for a file that exists and may not be replaced. It writes
// nothing, and fails as soon as what it is given differs from the file.
type comparer struct {
	path   string
	stored io.ReadCloser
	buffer []byte
}

func newComparer(path string) (*comparer, error) {
	stored, err := Open(path)
	if err != nil {
		return nil, errExists(path)
	}
	return &comparer{path: path, stored: stored}, nil
}

func (c *comparer) Write(data []byte) (int, error) {
	c.buffer = slices.Grow(c.buffer[:0], len(data))[:len(data)]
	if _, err := io.ReadFull(c.stored, c.buffer); err != nil || !bytes.Equal(c.buffer, data) {
		return 0, errExists(c.path)
	}
	return len(data), nil
}

// Close fails if the file holds more.
func (c *comparer) Close() error {
	defer c.stored.Close()
	if _, err := io.ReadFull(c.stored, make([]byte, 1)); !errors.Is(err, io.EOF) {
		return errExists(c.path)
	}
	return nil
}

// holdsSame reports whether path has the same content as the temporary file temp.
func holdsSame(path, temp string) bool {
	if !isRegular(path) {
		return false
	}
	file, err := os.Open(temp)
	if err != nil {
		return false
	}
	defer file.Close()
	written, err := Unpack(path, file)
	if err != nil {
		return false
	}
	c, err := newComparer(path)
	if err != nil {
		return false
	}
	_, err = io.Copy(c, written)
	return c.Close() == nil && err == nil
}
