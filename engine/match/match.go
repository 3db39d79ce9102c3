// Package match has engines play games: two against each other to measure
// their difference in strength, or one against itself to make training data.
package match

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/chessmill/chessmill/engine/book"
	"github.com/chessmill/chessmill/pgn"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/internal/sys/ordered"
	"github.com/chessmill/chessmill/internal/sys/output"
)

const kindSelfplay = "selfplay"

// Options say which games to play. If the limits are only on nodes and depth and
// the engines are repeatable, so are the games, for any number of workers.
type Options struct {
	Games    int // the most to play, repeats included; with SPRT, 0 is no limit
	Workers  int `json:"-"` // games played at once; 0: one
	Openings Variety
	Limits   Limits
	// Adjudicate ends a game once both sides have agreed for three moves that one
	// leads by ten pawns or, from move 40, for eight moves that it is level.
	Adjudicate bool
	// SPRT, if set, ends a match after the pair of games that decides it.
	SPRT *SPRT

	// Out gets the games as PGN. Until all are played they are also kept in a
	// folder beside it, from which a call with the same options goes on.
	Out output.Target
	// To, if set, names the trainer's format in which Out gets a row for each
	// position that was searched. Dataset, if set, gets such rows too, and Out's
	// path may then be empty.
	To, Dataset string
	// Rows has the filters for both, and the form of a new dataset. Start from build.Defaults.
	Rows build.Options
	// Lambda, from 0 to under 1, blends each row's score with the later ones and the result, as TD(λ) does.
	Lambda float64
	// FreshOpenings makes the openings depend on the size of Dataset too, so that
	// the same options add other games each time.
	FreshOpenings bool

	// Stdin is read if Openings.File is "-". Fault, if set, is told of faulty games in that file.
	Stdin io.Reader              `json:"-"`
	Fault func(*pgn.Fault) error `json:"-"`

	// Each of these may be nil. They are called by one goroutine, in the games' order.
	Note     func(text string)                     `json:"-"` // on resuming, and on where the games are kept
	Warn     func(message string)                  `json:"-"` // on an engine's fault or loss on time
	Standing func(*Summary)                        `json:"-"` // after each game
	Progress func(stage string, done, total int64) `json:"-"`
}

func (o *Options) maxGames() int {
	if o.SPRT != nil && o.Games == 0 {
		return math.MaxInt
	}
	return o.Games
}

// Run plays each opening twice, with first as White and then as Black. With an
// error it returns the summary of the games that are in Out all the same.
func Run(ctx context.Context, first, second Player, options Options) (Summary, error) {
	return run(ctx, "match", []Player{first, second}, &options)
}

// Selfplay is Run with one engine for both sides and each opening played once.
// The summary's wins are White's.
func Selfplay(ctx context.Context, player Player, options Options) (Summary, error) {
	return run(ctx, kindSelfplay, []Player{player}, &options)
}

// An event is a match or a run of self-play.
type event struct {
	*Options
	kind     string
	players  []Player
	pools    []searcher.Pool   // for each player, an engine for each worker
	labeller *dataset.Labeller // the first player
	book     *book.Book
	// repeatable says that an opening is sure to give the same games each time.
	repeatable bool
}

// newEvent checks the options, loads the openings and starts the engines.
func newEvent(ctx context.Context, kind string, players []Player, o *Options) (*event, error) {
	for i := range players {
		players[i].Limits = cmp.Or(players[i].Limits, o.Limits)
		if !players[i].Limits.isSet() {
			return nil, errors.New("games need a limit of nodes, depth or time")
		}
	}
	if o.SPRT != nil {
		if err := o.SPRT.Check(); err != nil {
			return nil, err
		}
	}
	e := &event{Options: o, kind: kind, players: players, repeatable: players[0].repeatable() && players[len(players)-1].repeatable()}
	err := e.loadOpenings(ctx)
	if err == nil {
		err = o.checkOutputs(ctx)
	}
	if err == nil {
		err = e.startEngines(ctx, min(o.Workers, o.maxGames()))
	}
	if err != nil {
		e.close()
		return nil, err
	}
	if len(players) == 2 && players[0].Name == players[1].Name {
		players[0].Name, players[1].Name = players[0].Name+" (1)", players[1].Name+" (2)"
	}
	if o.Dataset != "" {
		e.labeller = players[0].labeller(e.pools[0][0])
	}
	return e, nil
}

func (e *event) startEngines(ctx context.Context, workers int) error {
	for i := range e.players {
		pool, err := e.players[i].start(ctx, max(workers, 1))
		if err != nil {
			return err
		}
		e.pools = append(e.pools, pool)
	}
	return nil
}

// close ends the engines and closes the book.
func (e *event) close() {
	for _, pool := range e.pools {
		pool.Close()
	}
	if e.book != nil {
		e.book.Close()
	}
	e.pools, e.book = nil, nil
}

// maxFailedStarts is how many games in a row may end at an engine's first move.
const maxFailedStarts = 6

// playOn plays the rest of a schedule. It adds each game to t and hands it to keep, in order.
func (e *event) playOn(ctx context.Context, rest *schedule, t *tally, keep func(*game) error) error {
	if t.over() {
		return nil
	}
	drawers := make([]*drawer, len(e.pools[0]))
	for i := range drawers {
		drawers[i] = rest.drawer.fork()
	}
	// Games in which an engine never moved count only if it is not simply broken.
	var waiting []*game
	keepWaiting := func() error {
		for _, g := range waiting {
			e.warnOf(g)
			if err := cmp.Or(t.count(g, ignore), keep(g)); err != nil {
				return err
			}
			if e.Standing != nil {
				e.Standing(&t.Summary)
			}
			if t.over() {
				return errOver
			}
		}
		waiting = waiting[:0]
		return nil
	}
	err := ordered.Pool[*game]{
		Workers: len(e.pools[0]),
		Ahead:   64, // room for the games that end during a long one, or a sync of the journal
		Next:    rest.nextGame,
		Work: func(ctx context.Context, worker int, g *game) error {
			if g.repeat {
				return nil
			}
			if e.Openings.independent() {
				g.open(drawers[worker].draw(g.number / len(e.players)))
			}
			return e.playGame(ctx, g, e.pools[0][worker], e.pools[len(e.pools)-1][worker])
		},
		Emit: func(g *game) error {
			waiting = append(waiting, g)
			switch {
			case !g.neverMoved:
				return keepWaiting()
			case len(waiting) == maxFailedStarts:
				return fmt.Errorf("an engine failed at its first move in %d games in a row, so check it and its options: %w", maxFailedStarts, g.fault)
			}
			return nil
		},
	}.Run(ctx)
	if err == nil {
		err = keepWaiting()
	}
	return unlessOver(err)
}

func ignore(*game) error { return nil }

// startOpenings chooses the event's openings. The seed is salted, so that a match
// never tests a network on the openings of its self-play, and so that self-play with
// another network, or into a dataset that has grown, plays new ones.
func (e *event) startOpenings(earlierRows int64) error {
	parts := []any{e.kind}
	if e.kind == kindSelfplay {
		parts = append(parts, earlierRows, e.players[0].fingerprint())
	}
	e.Openings.Salt = xxh3.HashString(fmt.Sprintln(parts...))
	return e.Openings.choose(e.maxGames() / len(e.players))
}

// earlierRows returns the size of the dataset, if the openings depend on that.
func (o *Options) earlierRows() (rows int64) {
	if !o.FreshOpenings || o.Dataset == "" {
		return 0
	}
	if d, err := dataset.Open(o.Dataset); err == nil { // else there is none yet
		for _, shard := range d.Shards {
			rows += shard.Rows
		}
	}
	return rows
}

// firstPlayerColor returns the side that the first player has in a game.
func (e *event) firstPlayerColor(g *game) board.Color { return board.Color(g.number % len(e.players)) }

// seat gives a game its players' names and limits.
func (e *event) seat(g *game) {
	side, first, second := e.firstPlayerColor(g), &e.players[0], &e.players[len(e.players)-1]
	g.names[side], g.names[side.Other()] = first.Name, second.Name
	g.limits[side], g.limits[side.Other()] = first.Limits, second.Limits
}

func (e *event) playGame(ctx context.Context, g *game, first, second searcher.Searcher) error {
	var engines [2]searcher.Searcher
	side := e.firstPlayerColor(g)
	engines[side], engines[side.Other()] = first, second
	e.seat(g)
	if err := g.play(ctx, engines, e.Options); err != nil {
		return fmt.Errorf("game %d, %s: %w", g.number+1, g.names[g.position.Turn()], err)
	}
	if e.kind == kindSelfplay && g.forfeited() { // so that no trainer takes it for a label
		g.result = board.NoResult
	}
	return nil
}

func (e *event) notef(format string, args ...any) {
	if e.Note != nil {
		e.Note(fmt.Sprintf(format, args...))
	}
}

func (e *event) warnOf(g *game) {
	switch {
	case e.Warn == nil:
	case g.ending == Fault:
		e.Warn(fmt.Sprintf("game %d: %v", g.number+1, g.fault))
	case g.ending == TimeForfeit:
		e.Warn(fmt.Sprintf("game %d: %s ran out of time", g.number+1, g.names[g.position.Turn()]))
	}
}
