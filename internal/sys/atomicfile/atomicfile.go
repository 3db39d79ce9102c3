// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// File is written under a temporary name until Commit. Defer Discard.
type File struct {
	*os.File
	path string
	// inPlace is set for a device or a pipe, which must not be replaced.
	inPlace bool
	// unsent counts the bytes that the disk has not been asked to write.
	unsent int
	// finished is set once the content is whole. It is never deleted after that.
	finished bool
}

// writebackBytes is how much is written before the system is asked to start flushing
// it to disk, so that Commit need not wait for the whole file.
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
	path = followLinks(path)
	f, err := createTemp(path)
	if err != nil {
		return nil, describe(path, err)
	}
	if statErr == nil {
		_ = f.Chmod(info.Mode().Perm()) // not every file system has permissions
	}
	return &File{File: f, path: path}, nil
}

// followLinks returns where path leads, even if nothing is there yet.
func followLinks(path string) string {
	const most = 40 // as on Linux; it ends a circle of links
	for range most {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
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

// Discard drops what was written. After Commit it does nothing.
func (f *File) Discard() {
	_ = f.Close()
	if !f.inPlace && !f.finished {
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

// describe replaces the temporary path in an error with the final one.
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
