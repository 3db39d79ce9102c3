// Package games counts and filters games, and writes them as PGN or JSON. It is
// the work of the command of that name.
package games

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// Options say which games to keep, and how to write them.
type Options struct {
	To      string // "pgn" or "jsonl"; anything else only counts
	Filter  *filter.Filter
	Reading feed.Options // its Filter is set to the one above
}

// A Summary says what became of the input.
type Summary struct {
	Games     feed.Summary `json:"games"`
	Plies     int64        `json:"plies"`
	Positions *Positions   `json:"positions,omitempty"` // nil without position filters
}

// Positions tells what the position filters do to the games that reach them.
type Positions struct {
	Kept    int64            `json:"kept"`
	Skipped map[string]int64 `json:"skipped"`
}

// Run writes the games that pass to out, in input order. With position filters,
// a game passes if any of its positions does. The sources may also be datasets alone.
func Run(ctx context.Context, sources []input.Source, out io.Writer, opts Options) (*Summary, error) {
	names := make([]string, len(sources))
	for i, source := range sources {
		if (source.Holds == formats.Dataset) != (sources[0].Holds == formats.Dataset) {
			return nil, errors.New("name datasets or other inputs, but not both")
		}
		names[i] = source.StoredName()
	}
	var workers []*worker
	opts.Reading.Filter = opts.Filter
	opts.Reading.NoLabels = opts.To != "pgn" && opts.To != "jsonl"
	newWorker := func() *worker {
		workers = append(workers, &worker{Options: &opts, names: names, out: out, positions: Positions{Skipped: map[string]int64{}}})
		return workers[len(workers)-1]
	}
	read, err := feed.Summary{Skipped: map[string]int64{}}, error(nil)
	if slices.ContainsFunc(sources, func(s input.Source) bool { return s.Holds != formats.Dataset }) {
		read, err = feed.Run(ctx, feed.Whole(sources), opts.Reading, func() feed.Worker {
			w := newWorker()
			if opts.Reading.NoLabels {
				return feed.Worker{Game: w.game, Chain: w.chain}
			}
			return feed.Worker{Game: w.game, Chain: w.chain, InOrder: w.flush}
		})
	} else {
		for i := 0; i < len(sources) && err == nil; i++ {
			err = newWorker().readDataset(ctx, i, sources[i].Path, &read)
		}
	}
	if err != nil {
		return nil, err
	}
	summary, positions := &Summary{Games: read}, &Positions{Skipped: map[string]int64{}}
	for _, w := range workers {
		summary.Plies += w.plies
		positions.Kept += w.positions.Kept
		for reason, n := range w.positions.Skipped {
			positions.Skipped[reason] += n
		}
		if w.emptied > 0 {
			summary.Games.Kept -= w.emptied
			summary.Games.Skipped["no_position_passes"] += w.emptied
		}
	}
	if opts.Filter.ChecksPositions() {
		summary.Positions = positions
	}
	return summary, nil
}

// A worker is one thread's share of the counts and of the output.
type worker struct {
	*Options
	names []string // of the sources, as they are written
	out   io.Writer

	plies     int64
	emptied   int64 // games of which no position passed
	positions Positions
	keep      []bool
	text      []byte
}

// game gives every game the same id: which positions --per-game picks does not show in counts.
func (w *worker) game(piece int, g *pgn.Game) error {
	if w.Filter.ChecksPositions() {
		w.keep = w.Filter.Select(g, 0, w.keep, w.positions.Skipped)
	}
	return w.add(piece, g)
}

func (w *worker) chain(piece int, c *formats.Chain) error {
	if w.Filter.ChecksPositions() {
		w.keep = w.Filter.SelectChain(c, w.keep, w.positions.Skipped)
	}
	return w.add(piece, &c.Game)
}

func (w *worker) add(piece int, g *pgn.Game) (err error) {
	if w.Filter.ChecksPositions() && !slices.Contains(w.keep, true) {
		w.emptied++
		return nil
	}
	for _, kept := range w.keep {
		if kept {
			w.positions.Kept++
		}
	}
	w.plies += int64(len(g.Moves))
	switch w.To {
	case "pgn":
		w.text = g.AppendPGN(w.text, nil)
	case "jsonl":
		w.text, err = appendJSON(w.text, w.names[piece], g)
	}
	return err
}

func (w *worker) flush() error {
	_, err := w.out.Write(w.text)
	w.text = w.text[:0]
	return err
}
