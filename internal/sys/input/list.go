package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
)

// A Finder finds the sources that arguments name.
type Finder struct {
	// File recognises a stream. Folder, if set, recognises a folder that is one
	// source and is not to be searched.
	File   func(Head) Kind
	Folder func(has func(name string) bool) Kind
	// Wanted ends the error "X holds no ...".
	Wanted string

	Encoding   encoding.Encoding // of text without a byte order mark, or nil
	Stdin      io.Reader
	PassedOver func(name string) // may be nil

	ctx context.Context // or nil
}

// List returns the sources in the order of the arguments, and then of sorted paths.
// The members of tar and 7z archives come as they are stored.
//
// Folders and archives are searched to any depth. Hidden entries are left
// out. Entries that are not recognised are passed over, and so are recognised
// folders that were not named themselves, as one might be the output.
func (f Finder) List(args []string) ([]Source, error) {
	l := lister{Finder: f}
	for _, arg := range args {
		before := len(l.sources)
		l.unread, l.refusal = 0, nil
		if err := l.addArgument(arg); err != nil {
			return nil, err
		}
		if len(l.sources) == before && l.refusal != nil {
			return nil, fmt.Errorf("%s holds no games or positions that can be read: %w", Redact(arg), l.refusal)
		}
		if l.unread > max(minUnread, TotalSize(l.sources[before:])) {
			return nil, fmt.Errorf("most of %s cannot be read: %w; or name only the files that you want", Redact(arg), l.refusal)
		}
		if len(l.sources) == before {
			return nil, fmt.Errorf("%s holds no %s", Redact(arg), f.Wanted)
		}
		poolSigns(l.sources[before:], func(s *Signs) *uint16 { return &s.Input })
	}
	poolSigns(l.sources, func(s *Signs) *uint16 { return &s.All })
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

	// Of the current argument:
	unread  int64 // the size of the refused files that may hold data
	refusal error // of the first such file, or else of the first refused one
}

// minUnread is the size below which refused files are not taken for a folder's data.
const minUnread = 1 << 20

func (l *lister) folderKind(has func(name string) bool) Kind {
	if l.Folder == nil {
		return Kind{}
	}
	return l.Folder(has)
}

func (l *lister) kindOfDir(dir string) Kind {
	return l.folderKind(func(name string) bool { _, err := os.Stat(filepath.Join(dir, name)); return err == nil })
}

func (l *lister) isSource(dir string) bool { return l.kindOfDir(dir) != Kind{} }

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
		return l.addAddress(arg)
	}
	info, err := os.Stat(arg)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return missingError(arg)
	case err != nil:
		return err
	case info.IsDir() && l.isSource(arg):
		l.sources = append(l.sources, Source{Path: arg, Kind: l.kindOfDir(arg)})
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

// add appends s, or its members if it is an archive. A source that the user
// named is kept whatever it seems to hold.
func (l *lister) add(s Source, named bool) error {
	err := l.identify(&s)
	return l.addIdentified(s, named, err)
}

func (l *lister) addIdentified(s Source, named bool, err error) error {
	found, isArchive := errors.AsType[archiveFound](err)
	if found.format == "xlsx" {
		return l.addWorkbook(s, named)
	}
	// A server may compress a zip archive on its way.
	if isArchive && s.Member == "" && (found.format == "tar" || !found.packed || s.Remote != nil && s.Remote.Encoding == "gzip") {
		return l.addArchive(s, found)
	}
	return l.keep(s, named, err)
}

func (l *lister) keep(s Source, named bool, err error) error {
	refused, isRefused := errors.AsType[refusedError](err)
	if found, ok := errors.AsType[archiveFound](err); ok {
		refused, isRefused = refusedError{s.Name(), Refusal{"a " + found.format + " archive in a further wrapping", "unpack that first", true}}, true
	}
	switch {
	case named && isRefused:
		return refused
	case isRefused && refused.Data:
		l.passOver(s.Name() + " (" + refused.What + ")")
		if l.unread == 0 {
			l.refusal = refused
		}
		l.unread += s.Size
	case isRefused:
		l.passOver(s.Name())
		l.refusal = cmp.Or[error](l.refusal, refused)
	case !named && err == nil && s.Holds == "":
		l.passOver(s.Name())
	case err != nil:
		return err
	default:
		l.sources = append(l.sources, s)
	}
	return nil
}

func (l *lister) passOver(name string) {
	if l.PassedOver != nil {
		l.PassedOver(name)
	}
}

// bookkeeping is what macOS, Spark and Dask put beside the data.
var bookkeeping = []string{"__MACOSX", "_SUCCESS", "_metadata", "_common_metadata", "_temporary"}

// datasetsCache matches the files in which Hugging Face's datasets keeps changed copies of a table.
var datasetsCache = regexp.MustCompile(`^cache-[0-9a-f]{16}(_\d+_of_\d+)?\.arrow$`)

func hidden(name string) bool {
	return slices.Contains(bookkeeping, name) || datasetsCache.MatchString(name) ||
		strings.HasPrefix(name, ".") && name != "." && name != ".."
}
