// Package book reads opening books in the Polyglot (.bin) and ChessBase (.ctg)
// formats. Books stay on disk, so one of any size opens at once. Damage that
// Open cannot see makes positions absent; a listed move is always legal.
package book

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
)

// A Format is a kind of book.
type Format string

// The formats.
const (
	Polyglot Format = "BIN"
	CTG      Format = "CTG"
)

// ErrUnknownFormat is wrapped by the error for a name with no book's extension.
var ErrUnknownFormat = errors.New("not the name of a book; it must end in .bin, .ctg, .cto or .ctb")

// A Move is a book's advice in some position.
type Move struct {
	Move board.Move
	// Weight is from 1 to 65535 in a Polyglot book, and from -100 to 100 in a
	// CTG book.
	Weight int

	// The rest is for CTG only. The counts are of games after the move.
	WhiteWins, Draws, BlackWins int
	// Green marks a recommended move and Red one to avoid. A move can be both.
	Green, Red bool
}

// A Book is an open book. Any number of goroutines may use it at once.
type Book struct {
	format Format
	path   string
	files  []*os.File
	lookup func(*board.Position) (moves []Move, found bool)
}

// Open opens a book, whose format is told by its extension. A CTG book is three
// files, .ctg, .cto and .ctb, and any of them names it. If a file cannot be
// used, the error is an *fs.PathError that names that file.
func Open(path string) (*Book, error) {
	b := &Book{path: path}
	var err error
	switch extension := filepath.Ext(path); extension {
	case ".bin":
		b.format = Polyglot
		err = b.openPolyglot()
	case ".ctg", ".cto", ".ctb":
		base := strings.TrimSuffix(path, extension)
		b.format, b.path = CTG, base+".ctg"
		err = b.openCTG(base)
	default:
		err = fmt.Errorf("%s: %w", path, ErrUnknownFormat)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Book) openFile(path string) (*io.SectionReader, error) {
	// Stat comes first because opening a named pipe would wait for a writer.
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() == 0) {
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("empty, or not a file")}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	b.files = append(b.files, file)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(file, 0, info.Size()), nil
}

// Format returns the book's format.
func (b *Book) Format() Format { return b.format }

// Path returns the path of the .bin or .ctg file.
func (b *Book) Path() string { return b.path }

// Close closes the book's files.
func (b *Book) Close() error {
	var err error
	for _, file := range b.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

// Moves lists the book's moves in a position by falling weight, ties in the
// order of the file. A CTG book can hold a position that has no moves; found
// tells that from one it lacks.
func (b *Book) Moves(p *board.Position) (moves []Move, found bool) {
	moves, found = b.lookup(p)
	slices.SortStableFunc(moves, func(a, b Move) int { return cmp.Compare(b.Weight, a.Weight) })
	return moves, found
}

// Candidates lists those of Moves that are fit to play. Of a Polyglot book,
// these have at least 0.5% of the position's weight. Of a CTG book, they are
// not red, have no negative weight and, with onlyGreen, are green.
func (b *Book) Candidates(p *board.Position, onlyGreen bool) []Move {
	moves, _ := b.Moves(p)
	total := 0
	for _, m := range moves {
		total += m.Weight
	}
	return slices.DeleteFunc(moves, func(m Move) bool {
		if b.format == Polyglot {
			return 200*m.Weight < total
		}
		return m.Red || m.Weight < 0 || onlyGreen && !m.Green
	})
}

// readAt reports whether all of buf could be read.
func readAt(r io.ReaderAt, buf []byte, offset int64) bool {
	n, _ := r.ReadAt(buf, offset)
	return n == len(buf)
}
