package match

import (
	"context"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/book"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/pgn"
)

// loadOpenings reads the file of openings and opens the book, if there are such.
func (e *event) loadOpenings(ctx context.Context) error {
	v := &e.Openings
	if v.File != "" {
		if err := e.listOpenings(ctx); err != nil {
			return err
		}
		if v.listed() == 0 {
			return fmt.Errorf("%s has no position to play from: give EPD, FEN or PGN", v.File)
		}
	}
	if v.BookFile == "" {
		return nil
	}
	b, err := book.Open(v.BookFile)
	if err != nil {
		return err
	}
	e.book, v.bookID = b, stage.Digest(v.BookFile)
	v.Book = func(p *board.Position) (moves []board.Move) {
		for _, candidate := range b.Candidates(p, false) {
			moves = append(moves, candidate.Move)
		}
		return moves
	}
	if start := board.Start(); v.File == "" && len(v.Book(&start)) == 0 {
		return fmt.Errorf("%s has no move for the start position: choose another book, or lead into it with --openings", v.BookFile)
	}
	return nil
}

// listOpenings holds the openings of a pipe in memory. A file is read again when the games begin.
func (e *event) listOpenings(ctx context.Context) error {
	v, fault := &e.Openings, e.Fault
	sources, err := feed.NewFinder(formats.Options{}, e.Stdin, func(name string) {
		e.notef("passing over %s: not a file of games or positions that chessmill can read", name)
	}).WithContext(ctx).List([]string{v.File})
	if err != nil {
		return err
	}
	each := func(visit func(Opening)) error {
		defer func() { fault = nil }() // the first reading has reported every faulty game
		return readOpenings(ctx, sources, v.BookPlies, fault, visit)
	}
	if isPipe := input.TotalSize(sources) == 0; isPipe {
		return each(func(o Opening) { v.List = append(v.List, o) })
	}
	return v.use(each)
}

// readOpenings visits the positions of a list, or the first half-moves of each game.
func readOpenings(ctx context.Context, sources []input.Source, plies int, fault func(*pgn.Fault) error, visit func(Opening)) error {
	add := func(o Opening) error {
		if p := o.Position(); p.Outcome() == board.NoResult {
			visit(o)
		}
		return nil
	}
	_, err := feed.Run(ctx, feed.Whole(sources), feed.Options{Threads: 1, NoLabels: true, Fault: fault}, func() feed.Worker {
		return feed.Worker{
			Record: func(_ int, r *formats.Record) error { return add(Opening{Start: r.Position}) },
			Game: func(_ int, g *pgn.Game) error {
				return add(Opening{Start: g.Start, Moves: slices.Clone(g.Moves[:min(plies, len(g.Moves))])})
			},
		}
	})
	return err
}
