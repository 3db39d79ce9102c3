// Package match has engines play games: two against each other to measure
// their difference in strength, or one against itself to make training data.
package match

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/engine/searcher"
	"github.com/chessmill/chessmill/pgn"
)

// A Player is an engine and what to call it.
type Player struct {
	Name   string // if empty, the engine's own
	Engine searcher.Config
}

// Options say which games to play. If the limits are only Nodes and Depth and
// the engines are repeatable, so are the games, for any number of workers.
type Options struct {
	Games    int
	Workers  int               // games played at once; 0: one
	Openings iter.Seq[Opening] // should they run out, fewer games are played
	Limits   Limits
	// Adjudicate ends a game once both sides have agreed for three moves that one
	// leads by ten pawns or, from move 40, for eight moves that it is level.
	Adjudicate bool

	// Each of these may be nil. They are called by one goroutine, in the games' order.
	Record   func(*pgn.Game) error
	Warn     func(message string) // on an engine's fault or loss on time
	Progress func(stage string, done, total int64)
}

// Run plays each opening twice, with first as White and then as Black. With an
// error it returns the summary of the games that were recorded before it.
func Run(ctx context.Context, first, second Player, options Options) (Summary, error) {
	return run(ctx, "chessmill match", []Player{first, second}, &options)
}

// Selfplay is Run with one engine for both sides and each opening played once.
// The summary's wins are White's.
func Selfplay(ctx context.Context, player Player, options Options) (Summary, error) {
	return run(ctx, "chessmill selfplay", []Player{player}, &options)
}

// An event is a series of games under way.
type event struct {
	*Options
	name    string
	players []Player
	summary Summary
}

// A fixture is a game to play, and a channel that is closed once it is over.
type fixture struct {
	*game
	over chan struct{}
}

func run(ctx context.Context, name string, players []Player, o *Options) (Summary, error) {
	if o.Openings == nil || o.Limits.Nodes <= 0 && o.Limits.Depth <= 0 && o.Limits.MoveTime <= 0 && o.Limits.Clock <= 0 {
		return Summary{}, errors.New("games need openings, and a limit of nodes, depth or time")
	}
	workers := max(min(o.Workers, o.Games), 1)
	var pools []searcher.Pool
	for i, player := range players {
		pool, err := searcher.StartPool(ctx, player.Engine, workers)
		if err != nil {
			return Summary{}, err
		}
		defer pool.Close()
		pools, players[i].Name = append(pools, pool), cmp.Or(player.Name, pool[0].Name())
	}
	if len(players) == 2 && players[0].Name == players[1].Name {
		players[0].Name, players[1].Name = players[0].Name+" (1)", players[1].Name+" (2)"
	}
	e := &event{Options: o, name: name, players: players, summary: newSummary(players[0].Name, players[len(players)-1].Name)}

	// Games finish in any order. inOrder has room for those that end during a long one.
	toPlay, inOrder := make(chan fixture), make(chan fixture, 16*workers)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return e.schedule(ctx, toPlay, inOrder) })
	for worker := range workers {
		group.Go(func() error { return e.host(ctx, toPlay, pools[0][worker], pools[len(pools)-1][worker]) })
	}
	group.Go(func() error { return e.collect(ctx, inOrder) })
	err := group.Wait()
	return e.summary, err
}

func (e *event) schedule(ctx context.Context, queues ...chan<- fixture) error {
	for _, queue := range queues {
		defer close(queue)
	}
	number := 0
	for opening := range e.Openings {
		for range e.players {
			if number >= e.Games {
				return nil
			}
			f := fixture{newGame(number, opening), make(chan struct{})}
			number++
			for _, queue := range queues {
				select {
				case queue <- f:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
	}
	return nil
}

// firstsColor returns the side that the first player has in a game.
func (e *event) firstsColor(g *game) board.Color { return board.Color(g.number % len(e.players)) }

func (e *event) host(ctx context.Context, fixtures <-chan fixture, first, second searcher.Searcher) error {
	for f := range fixtures {
		var engines [2]searcher.Searcher
		side := e.firstsColor(f.game)
		engines[side], engines[side.Other()] = first, second
		f.names[side], f.names[side.Other()] = e.players[0].Name, e.players[len(e.players)-1].Name
		if err := f.play(ctx, engines, e.Options); err != nil {
			return fmt.Errorf("game %d, %s: %w", f.number+1, f.names[f.position.Turn()], err)
		}
		close(f.over)
	}
	return nil
}

func (e *event) collect(ctx context.Context, fixtures <-chan fixture) error {
	for f := range fixtures {
		select {
		case <-f.over:
		case <-ctx.Done():
			return ctx.Err()
		}
		if e.Record != nil {
			if err := e.Record(f.record(e.name, e.Limits)); err != nil {
				return err
			}
		}
		e.summary.add(f.game, e.firstsColor(f.game))
		switch {
		case e.Warn == nil:
		case f.ending == Fault:
			e.Warn(fmt.Sprintf("game %d: %v", f.number+1, f.fault))
		case f.ending == TimeForfeit:
			e.Warn(fmt.Sprintf("game %d: %s ran out of time", f.number+1, f.names[f.position.Turn()]))
		}
		if e.Progress != nil {
			e.Progress("playing (games)", int64(f.number+1), int64(e.Games))
		}
	}
	return nil
}
