package server

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/book"
	"github.com/chessmill/chessmill/engine/search"
)

// A bookSlot is an opening book, if one is open, and how to play from it.
type bookSlot struct {
	book         *book.Book
	typed        string // the option's value
	width, depth int
	onlyGreen    bool
}

func (b *bookSlot) options(number int, notify func(string)) []declaredOption {
	return []declaredOption{
		stringOption(fmt.Sprintf("CTG/BIN Book %d File", number), "", func(value string) error {
			b.close()
			if value == "" {
				return nil
			}
			reply := b.open(value)
			if notify != nil {
				notify(reply)
			} else if b.book == nil {
				return errors.New(reply)
			}
			return nil
		}),
		spin(fmt.Sprintf("Book %d Width", number), 1, 1, 20, func(n int) { b.width = n }),
		spin(fmt.Sprintf("Book %d Depth", number), 255, 1, 255, func(n int) { b.depth = n }),
		check(fmt.Sprintf("(CTG) Book %d Only Green", number), true, func(on bool) { b.onlyGreen = on }),
	}
}

func (b *bookSlot) close() {
	if b.book != nil {
		b.book.Close()
		b.book = nil
	}
}

// open returns the reply to the user, in the words of the engine Polyfish.
func (b *bookSlot) open(value string) string {
	opened, err := book.Open(bookPath(value))
	if err == nil {
		b.book, b.typed = opened, value
		return fmt.Sprintf("%s Book [%s] opened successfully", opened.Format(), opened.Path())
	}
	failure, ok := errors.AsType[*fs.PathError](err)
	if !ok || errors.Is(err, book.ErrUnknownFormat) {
		return "Unknown book type: " + value
	}
	kind := strings.ToUpper(strings.TrimPrefix(filepath.Ext(failure.Path), "."))
	if kind == "BIN" {
		kind = "book"
	}
	return fmt.Sprintf("Could not open %s file: %s", kind, failure.Path)
}

// bookPath takes either kind of slash, and puts a bare name beside the executable.
func bookPath(value string) string {
	path := strings.ReplaceAll(unquote(value), `\`, "/")
	if executable, err := os.Executable(); err == nil && !strings.Contains(path, "/") {
		return filepath.Join(filepath.Dir(executable), path)
	}
	return filepath.FromSlash(path)
}

// BookMove returns the move that the books play, or NoMove. A search with a
// limit of depth, nodes or mate is analysis, and never comes from a book.
func (e *Engine) BookMove(r *search.Request) board.Move {
	if r.Depth > 0 || r.Nodes > 0 || r.Mate > 0 {
		return board.NoMove
	}
	for _, b := range e.books {
		if b.book == nil {
			continue
		}
		position := rootOf(r)
		if position.MoveNumber() > b.depth {
			continue
		}
		if candidates := b.book.Candidates(&position, b.onlyGreen); len(candidates) > 0 {
			m := candidates[rand.IntN(min(b.width, len(candidates)))].Move
			if len(r.Only) > 0 && !slices.Contains(r.Only, m) {
				break
			}
			return m
		}
	}
	return board.NoMove
}
