package label

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/output"
)

// This file handles the MultiPV lines and the WDL of a label.

const multiPVOption = "MultiPV"

// detail is a row's part of the columns line_moves, line_evals and wdl.
type detail struct {
	Moves []int16       `json:",omitempty"`
	Evals []board.Score `json:",omitempty"`
	WDL   [3]int16      `json:",omitzero"`
}

// storeDetail writes the lines and WDL of label i to a row. The row's old ones are erased even if
// there are no new ones, since eval_source now names another engine.
func (l *labels) storeDetail(i int, b *dataset.Batch, row int) {
	var d detail
	if l.Details != nil {
		d = l.Details[i]
	}
	if len(b.LineMoves) > 0 {
		b.LineMoves[row], b.LineEvals[row] = d.Moves, d.Evals
	}
	if len(b.WDL) > 0 {
		b.WDL[row] = d.WDL
	}
}

// lines is how many the engine is asked for.
func (o *Options) lines() int { return max(o.MultiPV, 1) }

func (o *Options) engines() searchjob.Engines {
	return searchjob.Engines{Config: &o.Engines, Lines: o.lines(), WDL: o.WDL}
}

func (o *Options) wantsDetails() bool { return o.MultiPV > 0 || o.WDL }

func (l *labeller) sourceHasColumns() bool {
	return (l.MultiPV == 0 || l.data.MultiPV > 0) && (!l.WDL || l.data.WDL)
}

func (o *Options) warn(text string) {
	if o.Engines.Warn != nil {
		o.Engines.Warn(text)
	}
}

func (o *Options) checkLines() error {
	sets := func(name string) bool {
		return slices.ContainsFunc(o.Engines.Options, func(option uci.Option) bool { return strings.EqualFold(option.Name, name) })
	}
	switch {
	case o.MultiPV < 0 || o.MultiPV > dataset.AllLines:
		return fmt.Errorf("--multipv must be from 1 to %d, or all", dataset.AllLines)
	case o.Engines.Static && o.wantsDetails():
		return errors.New("--multipv and --wdl need a search, and --static makes none")
	case o.MultiPV > 0 && sets(multiPVOption):
		return errors.New("--multipv sets the option MultiPV; leave that out")
	case o.WDL && o.Engines.Program == "":
		return errors.New("the built-in engine gives no chances of a win, draw and loss; --wdl needs an --engine that does, such as stockfish")
	}
	return nil
}

// checkDropped keeps All from erasing the only copy of the lines or the WDL.
func (l *labeller) checkDropped() error {
	var flags []string
	if l.data.MultiPV > 0 && l.MultiPV == 0 {
		flags = append(flags, "--multipv")
	}
	if l.data.WDL && !l.WDL {
		flags = append(flags, "--wdl")
	}
	if !l.All || flags == nil {
		return nil
	}
	text := "--all replaces each label whole, so without " + strings.Join(flags, " and ")
	if output.SameFile(l.Dataset, l.Out) {
		return fmt.Errorf("%s it would erase those columns of %s: ask for them again, or choose another --out", text, l.Dataset)
	}
	l.warn(text + " those columns of the copy will be null")
	return nil
}

// checkEngine refuses an engine that cannot give the lines or WDL, before any
// row is searched. It runs one search, since an engine may have the options and ignore them.
func (l *labeller) checkEngine(ctx context.Context) error {
	if err := l.checkDropped(); err != nil {
		return err
	}
	if !l.wantsDetails() {
		return nil
	}
	pool, err := l.engines().WithWorkers(1).Start(ctx, nil)
	if err != nil {
		return err
	}
	defer pool.Close()
	engine := pool[0]
	switch most := maxLines(engine); {
	case most == 1 && l.MultiPV > 1:
		return fmt.Errorf("%s has no option MultiPV, or none above 1, which --multipv needs", engine.Name())
	case most < l.MultiPV:
		return fmt.Errorf("%s gives at most %d lines; use --multipv %[2]d, or another engine", engine.Name(), most)
	case l.WDL && !engine.HasOption(searchjob.WDLOption):
		return fmt.Errorf("%s has no option %s, which --wdl needs", engine.Name(), searchjob.WDLOption)
	}
	position, _ := board.ParseFEN(searchjob.OrdinaryFEN)
	var lines []uci.Line
	err = uci.Retry(func() (err error) {
		lines, err = searchLines(ctx, engine, uci.Request{Start: position, Limits: l.Engines.Limits}, l.lines())
		return err
	})
	switch reason := l.skipReason(lines); {
	case err != nil:
		return err
	case reason == noWDL:
		return fmt.Errorf("%s reports no wdl for an ordinary position, so it cannot serve --wdl", engine.Name())
	case reason != undecided:
		return fmt.Errorf("%s does not report the lines of an ordinary position, each with an exact score at one depth", engine.Name())
	}
	return nil
}

// maxLines returns the MultiPV that was set, which has been clamped to the engine's maximum.
func maxLines(engine searcher.Searcher) int {
	for _, option := range engine.Settings() {
		if n, err := strconv.Atoi(option.Value); err == nil && strings.EqualFold(option.Name, multiPVOption) {
			return n
		}
	}
	return 1
}

// skipReason returns why the lines cannot make a label, or undecided if they can.
func (o *Options) skipReason(lines []uci.Line) verdict {
	switch {
	case len(lines) == 0:
		return noLines
	case lines[0].Score == board.NoScore:
		return noScore
	case o.WDL && lines[0].WDL == [3]int16{}:
		return noWDL
	}
	return undecided
}

// resultLines returns the one line of a search, cut to the move that the engine chose.
func resultLines(result *uci.Result) []uci.Line {
	line := result.Line
	if line.PV = nil; result.Best != board.NoMove {
		line.PV = []board.Move{result.Best}
	}
	return []uci.Line{line}
}

// searchLines returns a position's n best lines, or all that it has, best first.
// It returns none if the engine does not report them all.
func searchLines(ctx context.Context, engine searcher.Searcher, request uci.Request, n int) ([]uci.Line, error) {
	if n > 1 {
		n = min(n, len(request.Start.LegalMoves(nil)))
	}
	if n == 1 {
		result, err := engine.Search(ctx, request)
		return resultLines(&result), err
	}
	c := lineCollector{latest: make([]uci.Line, n), nodes: request.Limits.Nodes}
	request.Watch = c.add
	_, err := engine.Search(ctx, request)
	if first := (uci.Limits{Depth: 1}); err == nil && c.whole == nil && request.Limits != first {
		// The limit came before every line had a score.
		clear(c.latest)
		request.Limits, c.nodes = first, 0
		_, err = engine.Search(ctx, request)
	}
	slices.SortStableFunc(c.whole, func(a, b uci.Line) int { return cmp.Compare(b.Score, a.Score) })
	return c.whole, err
}

// A lineCollector keeps the last iteration that a search finished for all its
// lines. One that was cut short mixes depths and bounds, which do not compare.
type lineCollector struct {
	latest, whole []uci.Line // by rank
	nodes         int64      // the search's limit, or 0
}

func (c *lineCollector) add(line uci.Line) (stop bool) {
	// Stockfish's report at the limit may give a bound without saying so.
	atLimit := c.nodes > 0 && line.Nodes >= c.nodes
	if !line.Complete || line.MultiPV > len(c.latest) || atLimit {
		return false
	}
	c.latest[line.MultiPV-1] = line
	if line.MultiPV == len(c.latest) && isIteration(c.latest) {
		c.whole = append(c.whole[:0], c.latest...)
	}
	return false
}

// isIteration reports whether the lines are exact, of one depth, and of different moves.
func isIteration(lines []uci.Line) bool {
	for i, line := range lines {
		if !line.Complete || line.Bound || line.Depth != lines[0].Depth ||
			slices.ContainsFunc(lines[:i], func(earlier uci.Line) bool { return earlier.PV[0] == line.PV[0] }) {
			return false
		}
	}
	return true
}
