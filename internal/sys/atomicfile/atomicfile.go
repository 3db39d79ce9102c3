// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const tempSuffix = ".chessmill-tmp"

// tempName matches a temporary file, and captures the name that it was to get.
var tempName = regexp.MustCompile(`^\.(.+)\.[0-9a-f]{16}` + regexp.QuoteMeta(tempSuffix) + `$`)

// File is written under a temporary name until Commit. Defer Discard.
type File struct {
	*os.File
	path string
	// inPlace is set for a device or a pipe, which must not be replaced.
	inPlace bool
	// unsent counts the bytes that the disk has not been asked to write.
	unsent int
}

// writebackBytes is how much is gathered before the disk is started on it, so
// that Commit need not wait for the whole file.
const writebackBytes = 8 << 20

// Create starts a file that will replace path. If path is a symbolic link, its
// target is replaced; a device or pipe such as /dev/stdout is written directly.
func Create(path string) (*File, error) {
	info, statErr := os.Stat(path)
	if statErr == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, describe(path, err)
		}
		return &File{File: f, path: path, inPlace: true}, nil
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	name := fmt.Sprintf(".%.100s.%016x%s", filepath.Base(path), rand.Uint64(), tempSuffix)
	f, err := os.OpenFile(filepath.Join(filepath.Dir(path), name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, describe(path, err)
	}
	if statErr == nil {
		_ = f.Chmod(info.Mode().Perm()) // not every file system has permissions
	}
	return &File{File: f, path: path}, nil
}

// Write adds to the file. Its errors name the final path.
func (f *File) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	f.unsent += n
	if f.unsent >= writebackBytes && !f.inPlace {
		f.unsent = 0
		startWriteback(f.File)
	}
	return n, describe(f.path, err)
}

// Commit syncs the file and moves it into place.
func (f *File) Commit() error {
	if f.inPlace {
		return describe(f.path, f.Close())
	}
	err := f.Sync()
	if err == nil {
		err = f.Close()
	}
	if err == nil {
		err = os.Rename(f.Name(), f.path)
	}
	if err != nil {
		f.Discard()
		return describe(f.path, err)
	}
	SyncDir(filepath.Dir(f.path))
	return nil
}

// Discard drops what was written. After Commit it does nothing.
func (f *File) Discard() {
	_ = f.Close()
	if !f.inPlace {
		_ = os.Remove(f.Name())
	}
}

// Write replaces path with what write produces, unless write fails.
func Write(path string, write func(io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	buffered := bufio.NewWriterSize(struct{ io.Writer }{f}, 64<<10)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return f.Commit()
}

// WriteFile replaces path with data.
func WriteFile(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// SyncDir makes renames in a folder survive a power cut, where the system can.
func SyncDir(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync() // Windows and some network file systems refuse
		_ = d.Close()
	}
}

// IsTemp reports whether a file name is one of this package's temporary ones.
func IsTemp(name string) bool { return strings.HasSuffix(name, tempSuffix) }

// RemoveStale deletes what a killed writer left in dir of the files that the
// caller owns. Other commands may be writing theirs there at this moment.
func RemoveStale(dir string, owns func(name string) bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if match := tempName.FindStringSubmatch(entry.Name()); match != nil && owns(match[1]) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// describe puts the final path in place of the temporary one.
func describe(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}
