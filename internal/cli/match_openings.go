package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/book"
	"github.com/chessmill/chessmill/engine/match"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/pgn"
)

// setOpenings returns a function that closes the book.
func (m *matchFlags) setOpenings(a *app, cmd *cobra.Command) (done func(), err error) {
	const mostRandomPlies = 100
	v := &m.options.Openings
	if v.RandomPlies < 0 || v.RandomPlies > mostRandomPlies {
		return nil, usagef("--random-plies must be from 0 to %d", mostRandomPlies)
	}
	if m.openings == "" && m.book == "" && !cmd.Flags().Changed("random-plies") {
		v.RandomPlies = 8
	}
	if m.openings != "" {
		sources, err := a.listInputs([]string{m.openings}, formats.Options{})
		if err == nil {
			err = listOpenings(cmd.Context(), sources, v, a.faultWarner())
		}
		if err != nil {
			return nil, err
		}
		if len(v.List)+v.Listed == 0 {
			return nil, fmt.Errorf("%s has no position to play from: give EPD, FEN or PGN", m.openings)
		}
	}
	done, err = openOpeningBook(m.book, v)
	if start := board.Start(); v.Book != nil && m.openings == "" && len(v.Book(&start)) == 0 {
		done()
		return nil, fmt.Errorf("%s has no move for the start position: choose another book, or lead into it with --openings", m.book)
	}
	return done, err
}

// openOpeningBook gives v a book, unless path is empty, and returns a function that closes it.
func openOpeningBook(path string, v *match.Variety) (done func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	b, err := book.Open(path)
	if err != nil {
		return nil, err
	}
	v.BookID = stage.Digest(path)
	v.Book = func(p *board.Position) (moves []board.Move) {
		for _, candidate := range b.Candidates(p, false) {
			moves = append(moves, candidate.Move)
		}
		return moves
	}
	return func() { b.Close() }, nil
}

// listOpenings gives v the openings of a file.
func listOpenings(ctx context.Context, sources []input.Source, v *match.Variety, fault func(*pgn.Fault) error) error {
	each := func(visit func(match.Opening)) error {
		defer func() { fault = nil }() // one reading reports them all
		return readOpenings(ctx, sources, v.BookPlies, fault, visit)
	}
	if isPipe := input.TotalSize(sources) == 0; isPipe {
		return each(func(o match.Opening) { v.List = append(v.List, o) })
	}
	return v.Use(each)
}

// readOpenings visits the positions of a list, or the first half-moves of each game.
func readOpenings(ctx context.Context, sources []input.Source, plies int, fault func(*pgn.Fault) error, visit func(match.Opening)) error {
	add := func(o match.Opening) error {
		if p := o.Position(); p.Outcome() == board.NoResult {
			visit(o)
		}
		return nil
	}
	_, err := feed.Run(ctx, feed.Whole(sources), feed.Options{Threads: 1, Fault: fault}, func() feed.Worker {
		return feed.Worker{
			Record: func(_ int, r *formats.Record) error { return add(match.Opening{Start: r.Position}) },
			Game: func(_ int, g *pgn.Game) error {
				return add(match.Opening{Start: g.Start, Moves: slices.Clone(g.Moves[:min(plies, len(g.Moves))])})
			},
		}
	})
	return err
}
