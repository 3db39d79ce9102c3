// Package match has engines play games: two against each other to measure
// their difference in strength, or one against itself to make training data.
package match

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/engine/searcher"
	"github.com/chessmill/chessmill/internal/sys/ordered"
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

	nextGame, stop := iter.Pull(e.schedule)
	defer stop()
	err := ordered.Pool[*game]{
		Workers: workers,
		Ahead:   16, // room for the games that end during a long one
		Next: func() (*game, error) {
			if g, ok := nextGame(); ok {
				return g, nil
			}
			return nil, io.EOF
		},
		Work: func(ctx context.Context, worker int, g *game) error {
			return e.play(ctx, g, pools[0][worker], pools[len(pools)-1][worker])
		},
		Emit: e.record,
	}.Run(ctx)
	return e.summary, err
}

// schedule yields the games to play: each opening once for each player.
func (e *event) schedule(yield func(*game) bool) {
	number := 0
	for opening := range e.Openings {
		for range e.players {
			if number >= e.Games || !yield(newGame(number, opening)) {
				return
			}
			number++
		}
	}
}

// firstsColor returns the side that the first player has in a game.
func (e *event) firstsColor(g *game) board.Color { return board.Color(g.number % len(e.players)) }

func (e *event) play(ctx context.Context, g *game, first, second searcher.Searcher) error {
	var engines [2]searcher.Searcher
	side := e.firstsColor(g)
	engines[side], engines[side.Other()] = first, second
	g.names[side], g.names[side.Other()] = e.players[0].Name, e.players[len(e.players)-1].Name
	if err := g.play(ctx, engines, e.Options); err != nil {
		return fmt.Errorf("game %d, %s: %w", g.number+1, g.names[g.position.Turn()], err)
	}
	return nil
}

func (e *event) record(g *game) error {
	if e.Record != nil {
		if err := e.Record(g.record(e.name, e.Limits)); err != nil {
			return err
		}
	}
	e.summary.add(g, e.firstsColor(g))
	switch {
	case e.Warn == nil:
	case g.ending == Fault:
		e.Warn(fmt.Sprintf("game %d: %v", g.number+1, g.fault))
	case g.ending == TimeForfeit:
		e.Warn(fmt.Sprintf("game %d: %s ran out of time", g.number+1, g.names[g.position.Turn()]))
	}
	if e.Progress != nil {
		e.Progress("playing (games)", int64(g.number+1), int64(e.Games))
	}
	return nil
}
