package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/games"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

// maxGameLength is the most half-moves that a game may have.
const maxGameLength = 20_000

var errClosed = errors.New("the writer is already committed or aborted")

// A Writer shuffles the games and positions that a program gives it into a
// dataset, in bounded memory. It belongs to one goroutine, and holds the
// dataset's lock until Commit or Abort.
type Writer struct {
	ctx        context.Context
	build      *local // nil once closed
	task       *readTask
	reader     *reader
	filter     *filter.Filter
	evalSource int16
	added      int64
}

// NewWriter starts a dataset in dir, or a further generation of one. It fails at
// once if that could not be committed. Defer Abort.
func NewWriter(ctx context.Context, dir string, opts Options) (w *Writer, err error) {
	w = &Writer{ctx: ctx}
	w.build, err = startLocal(dir, opts, func(p *plan) (err error) {
		p.once, p.Reads = true, append(p.Reads, nil)
		w.filter, err = filter.New(p.Filters, p.Seed)
		if err == nil && opts.Labeller != nil {
			w.evalSource, err = addLabeller(&p.Labellers, storedLabeller(&p.Form, *opts.Labeller))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(w.build.work.Path(phaseRead), 0o777); err != nil {
		w.build.abandon()
		return nil, err
	}
	resources := opts.resources()
	resources.Threads = 1
	w.task = w.build.newReadTask(ctx, w.lastTask(), resources)
	w.reader = w.task.readers[0]
	return w, nil
}

// lastTask is the read task whose output the writer supplies.
func (w *Writer) lastTask() int { return len(w.build.Reads) - 1 }

// Add adds the positions of a game after i half-moves for which keep[i] is set,
// or all of them if keep is nil. file is what the games table gives as its origin.
func (w *Writer) Add(file string, g *pgn.Game, keep []bool) error {
	if keep != nil && len(keep) != len(g.Moves)+1 {
		return fmt.Errorf("a game of %d half-moves needs %d entries in keep, not %d", len(g.Moves), len(g.Moves)+1, len(keep))
	}
	game, err := w.accept(file, g, emptyReason(g))
	if game == nil {
		return err
	}
	var picks []spill.Pick
	for i := range len(g.Moves) + 1 {
		if keep == nil || keep[i] {
			picks = append(picks, spill.PickOf(g, i))
		}
	}
	return w.addPicked(game, picks)
}

// A Label is an engine's verdict on the position after Index half-moves of a game.
type Label struct {
	Index int
	Eval  board.Score // for White
	Best  board.Move  // or board.NoMove
}

// AddMined adds labelled positions of a game as mined rows, except those that
// the dataset has mined rows for already.
func (w *Writer) AddMined(file string, g *pgn.Game, labels []Label) error {
	return w.addLabels(file, g, labels, dataset.SourceMined)
}

// AddLabelled adds labelled positions of a game as ordinary rows, unless the
// dataset has the game already.
func (w *Writer) AddLabelled(file string, g *pgn.Game, labels []Label) error {
	return w.addLabels(file, g, labels, dataset.SourceGame)
}

func (w *Writer) addLabels(file string, g *pgn.Game, labels []Label, source int8) error {
	if i := slices.IndexFunc(labels, func(l Label) bool { return l.Index < 0 || l.Index > len(g.Moves) }); i >= 0 {
		return fmt.Errorf("a game of %d half-moves has no position %d", len(g.Moves), labels[i].Index)
	}
	game, err := w.accept(file, g, "")
	if game == nil {
		return err
	}
	picks := make([]spill.Pick, len(labels))
	for i, label := range labels {
		m := spill.PickOf(g, label.Index)
		m.Source, m.Eval, m.EvalSource = source, label.Eval, w.evalSource
		m.Best = encode.MoveIndex(label.Best, g.Start.Chess960(), false)
		picks[i] = m
	}
	return w.addPicked(game, picks)
}

// accept returns a game's entry for the games table, or nil if it is skipped.
func (w *Writer) accept(file string, g *pgn.Game, reason string) (*dataset.Game, error) {
	switch moves := len(g.Moves); {
	case w.build == nil:
		return nil, errClosed
	case moves > maxGameLength:
		return nil, fmt.Errorf("a game has %d half-moves, and the limit is %d", moves, maxGameLength)
	case len(g.Evals) != 0 && len(g.Evals) != moves || len(g.Clocks) != 0 && len(g.Clocks) != moves:
		return nil, errors.New("a game needs an eval and a clock for each move, or none")
	}
	game := &dataset.Game{Game: *g, ID: spill.GameID(g), File: w.reader.paths.of(&w.build.Form, file)}
	if !w.passes(games.ScreenGame(w.filter, g), reason, g.Result) {
		return nil, nil
	}
	game.Offset = w.added
	return game, nil
}

// passes counts a game and reports whether it is kept. filtered and reason are why
// the game filters and the other checks would skip it, or empty.
func (w *Writer) passes(filtered, reason string, result board.Result) bool {
	if w.task.reachedLimit() {
		return false
	}
	w.added++
	if filtered == "" {
		w.task.passed++
	}
	return w.reader.admit(cmp.Or(filtered, reason), result)
}

func (w *Writer) addPicked(g *dataset.Game, picks []spill.Pick) error {
	w.reader.entry = spill.AppendPicked(w.reader.entry[:0], 1, g, picks...)
	return w.reader.add(len(picks))
}

// AddPosition adds a position without a game. eval is for White or
// board.NoScore, and result may be board.NoResult.
func (w *Writer) AddPosition(p *board.Position, eval board.Score, result board.Result) error {
	if w.build == nil {
		return errClosed
	}
	if !w.passes(w.filter.Sample(p.Hash()), "", result) {
		return nil
	}
	record := formats.Record{Position: *p, Eval: eval, Result: result, Value: formats.ValueOf(result), Offset: w.added}
	w.reader.entry = spill.AppendRecord(w.reader.entry[:0], 1, "", &record)
	return w.reader.add(1)
}

// Commit shuffles what was added and puts it in place.
func (w *Writer) Commit() (*Summary, error) {
	if w.build == nil {
		return nil, errClosed
	}
	defer w.Abort()
	receipt, err := w.task.finish(w.ctx)
	if err == nil {
		err = w.build.work.Record(phaseRead, w.lastTask(), receipt)
	}
	if err != nil {
		return nil, err
	}
	build := w.build
	w.build = nil
	w.task.close()
	return build.finish(w.ctx)
}

// Abort drops what was added. After Commit it does nothing.
func (w *Writer) Abort() {
	if w.build != nil {
		w.task.close()
		w.build.abandon()
		w.build = nil
	}
}
