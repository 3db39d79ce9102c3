// Package output holds the rule for every file that the user names for writing:
// it is never an input, it replaces nothing unasked, and it is what its name says.
package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
)

// A Target is a file to be written.
type Target struct {
	Path string
	// Format is the usual ending of what is written, such as ".pgn". A name with another
	// format's ending is refused; a neutral ending, such as .txt, is not.
	Format string
	// Force allows a file at Path to be replaced, unless it is an input.
	Force bool
	// Inputs are the files, folders and programs that the command uses, and its
	// other outputs. Empty ones are ignored.
	Inputs []string
	// Appended marks a file that the caller adds to in place, and only checks
	// here. It may exist. What is added goes through Pack.
	Appended bool
	// Checked says that Check passed when the work began. A file that has
	// appeared since is then left to Commit, which keeps both if they differ.
	Checked bool
}

// NameError reports a file name that is wrong in itself, whatever is on the disk.
type NameError struct{ error }

// Check refuses a target before costly work is done rather than after. Unlike
// Create, it refuses any file that exists and may not be replaced.
func (t Target) Check() error {
	info, err := os.Stat(t.Path)
	exists := err == nil
	switch {
	case t.Path == "":
		return NameError{errors.New("the name of the file to write is empty")}
	case t.Path == "-":
		return NameError{errors.New(`"-" is no name for this output: name a file, or a device such as /dev/stdout`)}
	case exists && info.IsDir():
		return fmt.Errorf("%s is a folder: name a file", t.Path)
	case exists && !info.Mode().IsRegular():
		return t.checkName()
	}
	if err := t.checkInputs(); err != nil {
		return err
	}
	if err := t.checkName(); err != nil {
		return err
	}
	if exists && !t.Force && !t.Appended && !t.Checked {
		return errExists(t.Path)
	}
	if _, err := os.Stat(filepath.Dir(t.Path)); err != nil && !t.Appended {
		return fmt.Errorf("cannot write %s: %w", t.Path, err)
	}
	return nil
}

// File is a target that is being written. It appears at Commit; defer Discard.
type File struct {
	target Target
	buffer *bufio.Writer
	closer io.Closer        // a compressor, a comparer, or nil
	file   *atomicfile.File // nil with a comparer
}

// Create checks the target, removes what killed runs left of it, and starts it.
// Without Force, a file that exists stays as it is, and writing fails unless
// the content turns out the same.
func (t Target) Create() (*File, error) {
	named := t
	named.Checked = true
	if err := named.Check(); err != nil {
		return nil, err
	}
	atomicfile.RemoveAbandoned(t.Path)
	if !t.Force && !t.Checked && isRegular(t.Path) {
		c, err := newComparer(t.Path)
		if err != nil {
			return nil, err
		}
		return &File{target: t, buffer: bufio.NewWriterSize(c, bufferSize), closer: c}, nil
	}
	file, err := atomicfile.Create(t.Path)
	if err != nil {
		return nil, err
	}
	f := &File{target: t, file: file}
	var w io.Writer = struct{ io.Writer }{file} // hides ReadFrom, which would bypass Write
	if compress := compressors[ending(t.Path)]; compress != nil {
		compressor := compress(w)
		w, f.closer = compressor, compressor
	}
	f.buffer = bufio.NewWriterSize(w, bufferSize)
	return f, nil
}

const bufferSize = 64 << 10

// Write is buffered. After an error, Commit fails too.
func (f *File) Write(data []byte) (int, error) { return f.buffer.Write(data) }

// Commit puts the file in place. If other content has taken that name meanwhile,
// or the name cannot be had, the file is kept under another, which the error gives.
func (f *File) Commit() error { return Commit(f) }

// Commit commits files that belong together, in order. If one cannot be written
// to its end, or differs from the file that it may not replace, none appears.
func Commit(files ...*File) (err error) {
	for _, f := range files {
		defer f.Discard()
		if err == nil {
			err = f.buffer.Flush()
		}
		if err == nil && f.closer != nil {
			err = f.closer.Close()
		}
	}
	for _, f := range files {
		if err == nil && f.file != nil && (f.target.Force || !holdsSame(f.target.Path, f.file.Name())) {
			err = f.file.Publish(f.target.Force)
		}
	}
	return err
}

// Discard drops what was written. After Commit it does nothing.
func (f *File) Discard() {
	if f.file != nil {
		f.file.Discard()
	} else {
		_ = f.closer.Close()
	}
}

// Write makes the file of what write produces, unless write fails.
func (t Target) Write(write func(io.Writer) error) error {
	f, err := t.Create()
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := write(f); err != nil {
		return err
	}
	return f.Commit()
}
