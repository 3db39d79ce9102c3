package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/book"
	"github.com/chessmill/chessmill/internal/engine/match"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/pgn"
)

// setOpenings returns a function that closes the book.
func (m *matchFlags) setOpenings(a *app, cmd *cobra.Command, players int) (done func(), err error) {
	const mostRandomPlies = 100
	v := &m.variety
	if v.RandomPlies < 0 || v.RandomPlies > mostRandomPlies {
		return nil, usagef("--random-plies must be from 0 to %d", mostRandomPlies)
	}
	if m.openings == "" && m.book == "" && !cmd.Flags().Changed("random-plies") {
		v.RandomPlies = 8
	}
	if m.openings != "" {
		if err := a.listOpenings(cmd.Context(), m.openings, v, cmp.Or(m.options.Games/players, math.MaxInt)); err != nil {
			return nil, err
		}
	}
	done = func() {}
	if m.book != "" {
		b, err := book.Open(m.book)
		if err != nil {
			return nil, err
		}
		done, v.Book = func() { b.Close() }, func(p *board.Position) (moves []board.Move) {
			for _, candidate := range b.Candidates(p, false) {
				moves = append(moves, candidate.Move)
			}
			return moves
		}
		if start := board.Start(); m.openings == "" && len(v.Book(&start)) == 0 {
			done()
			return nil, fmt.Errorf("%s has no move for the start position: choose another book, or lead into it with --openings", m.book)
		}
	}
	m.options.Openings, m.options.OpeningsID = v.Openings(), [2]uint64{v.Hash(), stage.Digest(m.book)}
	return done, nil
}

// listOpenings gives v the n openings that it needs of a file.
func (a *app) listOpenings(ctx context.Context, path string, v *match.Variety, n int) error {
	sources, err := a.listInputs([]string{path}, formats.Options{})
	if err != nil {
		return err
	}
	fault := a.faultWarner()
	each := func(visit func(match.Opening)) error {
		defer func() { fault = nil }() // one reading reports them all
		return readOpenings(ctx, sources, v.BookPlies, fault, visit)
	}
	if isPipe := input.TotalSize(sources) == 0; isPipe {
		err = each(func(o match.Opening) { v.List = append(v.List, o) })
	} else {
		err = v.Draw(n, each)
	}
	if err == nil && len(v.List) == 0 {
		err = fmt.Errorf("%s has no position to play from: give EPD, FEN or PGN", input.Redact(path))
	}
	return err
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
