package searcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/option"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/server"
	"github.com/chessmill/chessmill/engine/uci"
)

// direct calls the built-in engine in the caller's goroutine. Under limits of
// nodes and depth it answers exactly as [uci.Engine] does around [server.Serve].
type direct struct {
	engine   *server.Engine
	settings []uci.Option
	stats    uci.Stats
}

func startDirect(config Config) (Searcher, error) {
	engine, err := server.NewEngine(config.BuiltIn, nil)
	if err != nil {
		return nil, err
	}
	d := &direct{engine: engine}
	if err := d.setUp(config); err != nil {
		d.Close()
		return nil, fmt.Errorf("built-in engine: %w", err)
	}
	if config.Static {
		return static{d, engine.NewEvaluator()}, nil
	}
	engine.Ready() // allocates the hash now, off the clock of the first search
	return d, nil
}

func (d *direct) setUp(config Config) (err error) {
	var defaults []uci.Option
	if config.Defaults != nil {
		defaults = config.Defaults(d.Name())
	}
	d.settings, err = option.Choose(d.engine.Declarations(), defaults, config.Options)
	if err != nil {
		return err
	}
	for _, s := range d.settings {
		if err := d.engine.SetOption(s.Name, s.Value); err != nil {
			return err
		}
	}
	if config.BuiltIn.Policy == nil { // its callers want a search
		return cmp.Or(d.engine.CheckSearch(), d.engine.CheckElo())
	}
	return d.engine.CheckElo()
}

func (d *direct) Name() string           { return d.engine.Name() }
func (d *direct) Settings() []uci.Option { return slices.Clone(d.settings) }
func (d *direct) Stats() uci.Stats       { return d.stats }
func (d *direct) Close()                 { d.engine.Close() }

func (d *direct) HasOption(name string) bool {
	_, ok := d.engine.Declarations().Find(name)
	return ok
}

func (d *direct) Search(ctx context.Context, request uci.Request) (uci.Result, error) {
	l := request.Limits
	if l.Nodes <= 0 && l.Depth <= 0 && l.MoveTime <= 0 && l.WhiteTime <= 0 && l.BlackTime <= 0 {
		return uci.Result{}, errors.New("a search needs a limit")
	}
	if err := ctx.Err(); err != nil {
		return uci.Result{}, err
	}
	if request.NewGame {
		d.engine.NewGame()
	}
	began := time.Now()
	result := d.search(ctx, &request)
	result.Elapsed = time.Since(began)
	d.stats.Searches++
	d.stats.Nodes += result.Nodes
	d.stats.Busy += result.Elapsed
	return result, ctx.Err()
}

func (d *direct) search(ctx context.Context, request *uci.Request) (result uci.Result) {
	r := d.translate(request)
	if m := d.engine.BookMove(&r); m != board.NoMove {
		return uci.Result{Best: m, Line: uci.Line{Score: board.NoScore}}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopped := false
	r.Report = func(found search.Result) {
		for i := 0; i < len(found.Lines) && !stopped; i++ {
			line := lineOf(&found, i)
			if i == 0 {
				result.Best, result.Line = line.PV[0], line
			}
			stopped = request.Watch != nil && request.Watch(line)
			if option.Overrun(request.Limits.Nodes, line.Nodes, line.Depth) {
				stopped = true
				d.engine.NewGame() // as uci.Engine does after an overrun
			}
		}
		if stopped {
			cancel()
		}
	}
	if found := d.engine.Search(ctx, r); len(found.Lines) == 0 {
		result.Score = server.FinalScore(&r)
		if request.Watch != nil {
			request.Watch(result.Line)
		}
	}
	return result
}

func (d *direct) translate(request *uci.Request) search.Request {
	l := request.Limits
	clock := search.Clock{Left: l.WhiteTime, Increment: l.WhiteIncrement, MovesToGo: l.MovesToGo}
	if mover := request.Start.Turn() ^ board.Color(len(request.Moves)%2); mover == board.Black {
		clock.Left, clock.Increment = l.BlackTime, l.BlackIncrement
	}
	return d.engine.WithSettings(search.Request{
		Start: request.Start, Moves: request.Moves,
		Depth: max(l.Depth, 0), Nodes: uint64(max(l.Nodes, 0)), MoveTime: max(l.MoveTime, 0), Clock: clock,
	})
}

func lineOf(found *search.Result, i int) uci.Line {
	return uci.Line{
		MultiPV: i + 1, Depth: found.Depth, Score: found.Lines[i].Score, PV: found.Lines[i].Moves,
		Nodes: int64(found.Nodes), Time: found.Time.Truncate(time.Millisecond), Complete: true,
	}
}
