package input

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
)

// maxPipedZip bounds a zip archive that comes as a stream. Its index is at
// its end, so it has to be held in memory.
const maxPipedZip = 128 << 20

// A Finder finds the sources that arguments name.
type Finder struct {
	// File recognises a stream. Folder, if set, recognises a folder that is one
	// source and is not to be searched.
	File   func(Head) Kind
	Folder func(dir string) Kind
	// Wanted ends the error "X holds no ...".
	Wanted string

	Encoding   encoding.Encoding // of text without a byte order mark, or nil
	Stdin      io.Reader
	PassedOver func(name string) // may be nil

	ctx context.Context // or nil
}

// List returns the sources in the order of the arguments, and then of sorted paths.
//
// Folders and zip archives are searched to any depth. Hidden entries are left
// out. Entries that are not recognised are passed over, and so are recognised
// folders that were not named themselves, as one might be the output.
func (f Finder) List(args []string) ([]Source, error) {
	l := lister{Finder: f}
	for _, arg := range args {
		before := len(l.sources)
		if err := l.addArgument(arg); err != nil {
			return nil, err
		}
		if len(l.sources) == before {
			return nil, fmt.Errorf("%s holds no %s", Redact(arg), f.Wanted)
		}
	}
	return l.sources, nil
}

// TotalSize is the sum of the sizes, or 0 if one is unknown.
func TotalSize(sources []Source) int64 {
	var total int64
	for _, s := range sources {
		if !s.HasSize() {
			return 0
		}
		total += s.Size
	}
	return total
}

type lister struct {
	Finder
	sources []Source
}

func (l *lister) isSource(dir string) bool { return l.Folder != nil && l.Folder(dir) != Kind{} }

func (l *lister) addArgument(arg string) error {
	if arg == Stdin {
		if l.Stdin == nil {
			return errors.New(`standard input ("-") can be read only once`)
		}
		pipe := l.Stdin
		l.Stdin = nil
		return l.add(Source{Path: arg, pipe: pipe}, true)
	}
	if IsURL(arg) {
		return l.addURL(arg)
	}
	info, err := os.Stat(arg)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return missingError(arg)
	case err != nil:
		return err
	case info.IsDir() && l.isSource(arg):
		l.sources = append(l.sources, Source{Path: arg, Kind: l.Folder(arg)})
		return nil
	case info.IsDir():
		return l.addFolder(arg)
	case info.Mode().IsRegular():
		return l.add(Source{Path: arg, Size: info.Size()}, true)
	}
	pipe, err := os.Open(arg) // a named pipe, as from the shell's <(...); it stays open
	if err != nil {
		return err
	}
	return l.add(Source{Path: arg, pipe: pipe}, true)
}

type missingError string

func (e missingError) Error() string { return string(e) + ": no such file or folder; check the path" }
func (e missingError) Unwrap() error { return fs.ErrNotExist }

func (l *lister) addFolder(dir string) error {
	var files []Source
	// The trailing separator makes the walk follow dir if it is itself a link.
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || filepath.Clean(path) == filepath.Clean(dir):
			return err
		case hidden(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() && l.isSource(path):
			l.passOver(path)
			return fs.SkipDir
		case hidden(entry.Name()) || entry.IsDir():
			return nil
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, Source{Path: path, Size: info.Size(), folder: dir})
		} else {
			l.passOver(path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortFunc(files, func(a, b Source) int {
		return strings.Compare(filepath.ToSlash(a.Path), filepath.ToSlash(b.Path))
	})
	for _, file := range files {
		if err := l.add(file, false); err != nil {
			return err
		}
	}
	return nil
}

// add appends s, or its members if it is a zip archive. A source that the user
// named is kept whatever it seems to hold.
func (l *lister) add(s Source, named bool) error {
	err := l.identify(&s)
	return l.addIdentified(s, named, err)
}

func (l *lister) addIdentified(s Source, named bool, err error) error {
	if errors.Is(err, errZip) {
		return l.addArchive(s)
	}
	return l.keep(s, named, err)
}

func (l *lister) keep(s Source, named bool, err error) error {
	switch {
	case !named && (errors.Is(err, errors.ErrUnsupported) || err == nil && s.Holds == ""):
		l.passOver(s.Name())
	case err != nil:
		return err
	default:
		l.sources = append(l.sources, s)
	}
	return nil
}

func (l *lister) addArchive(s Source) error {
	if s.Remote != nil && (!s.Remote.seekable() || s.Remote.Encoding == "gzip") {
		whole := s.download(0, -1)
		defer whole.Close()
		if err := s.pipeArchive(whole); err != nil {
			return err
		}
	}
	if s.pipe != nil {
		data, err := io.ReadAll(io.LimitReader(s.pipe, maxPipedZip+1))
		if err != nil {
			return readError(s.Path, "zip", err)
		}
		if len(data) > maxPipedZip {
			return fmt.Errorf("%s: a zip archive of over %d MiB cannot come through a pipe or from a server without ranges; give it as a file", s.Path, maxPipedZip>>20)
		}
		s.data, s.Size, s.pipe = data, int64(len(data)), nil
	}
	file, closer, err := s.openArchive()
	if err != nil {
		return err
	}
	defer closer.Close()
	archive, err := zip.NewReader(file, s.Size)
	if err != nil {
		return archiveError(s.Path, err)
	}
	slices.SortStableFunc(archive.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for i, f := range archive.File {
		if f.FileInfo().IsDir() || slices.ContainsFunc(strings.Split(f.Name, "/"), hidden) {
			continue
		}
		s.Member, s.Size = f.Name, int64(f.UncompressedSize64)
		if s.Entry, err = entryOf(s.Name(), f); err != nil {
			return err
		}
		err = l.identifyFrom(&s, io.NopCloser(s.Entry.open(file, s.Size)))
		if err == nil && s.Holds != "" && i > 0 && archive.File[i-1].Name == f.Name {
			// With two members of one name, a file name and a line would not identify a record.
			return fmt.Errorf("%s holds two entries named %s; unpack them under different names", s.Path, f.Name)
		}
		if err := l.keep(s, false, err); err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) passOver(name string) {
	if l.PassedOver != nil {
		l.PassedOver(name)
	}
}

func hidden(name string) bool {
	return name == "__MACOSX" || strings.HasPrefix(name, ".") && name != "." && name != ".."
}
