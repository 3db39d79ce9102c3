package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Commit syncs the file and moves it into place. If only the move fails, the
// file stays under its temporary name, which the error gives.
func (f *File) Commit() error {
	return f.finish(func() (string, error) { return f.Name(), Rename(f.Name(), f.path) })
}

// Publish is Commit for a file that the user named. Unless replace is set, it does not
// overwrite a file that has appeared at the path meanwhile. If the path cannot be
// used, the content is kept under a numbered name, such as games-2.pgn for games.pgn,
// and the error says so.
func (f *File) Publish(replace bool) error {
	move := renameNew
	if replace {
		move = Rename
	}
	return f.finish(func() (string, error) {
		err := move(f.Name(), f.path)
		if err == nil {
			return f.path, nil
		}
		if !replace && errors.Is(err, fs.ErrExist) {
			err = ErrAppeared
		}
		return f.moveAside(), err
	})
}

// ErrAppeared is wrapped by the error of a Publish that found its name taken.
var ErrAppeared = errors.New("another file has taken that name meanwhile")

// finish syncs the file and calls move, which returns where the file is left.
func (f *File) finish(move func() (string, error)) error {
	if f.inPlace {
		return describe(f.path, f.Close())
	}
	err := f.Sync()
	if err == nil {
		err = beforeMove(f.File)
	}
	if err != nil {
		f.Discard()
		return describe(f.path, err)
	}
	f.finished = true
	kept, err := move()
	_ = f.Close() // Sync has reported what could fail
	SyncDir(filepath.Dir(f.path))
	if err != nil {
		return fmt.Errorf("%w; the finished file is kept as %s", describe(f.path, err), kept)
	}
	return nil
}

// moveAside gives the file the first free numbered name, if it can, and returns its path.
func (f *File) moveAside() string {
	dir, name := filepath.Split(f.path)
	before, _, _ := strings.Cut(name, ".")
	for n := 2; ; n++ {
		aside := fmt.Sprintf("%s%s-%d%s", dir, before, n, name[len(before):])
		if err := renameNew(f.Name(), aside); err == nil {
			return aside
		} else if !errors.Is(err, fs.ErrExist) {
			return f.Name()
		}
	}
}

// renameNew is Rename to a name that is free, or else fs.ErrExist.
func renameNew(from, to string) error {
	if os.Link(from, to) == nil {
		_ = retry(func() error { return os.Remove(from) }, inUse, patience)
		return nil
	}
	// The link failed because the name is taken or, as on FAT, there are no hard links.
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return Rename(from, to)
}

// patience is how long another program may keep a file from being renamed.
const patience = 10 * time.Second

// Rename is os.Rename, but on Windows it waits for a file that is in use.
func Rename(from, to string) error {
	return retry(func() error { return os.Rename(from, to) }, inUse, patience)
}

func retry(try func() error, passing func(error) bool, limit time.Duration) error {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		err := try()
		if err == nil || !passing(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}
