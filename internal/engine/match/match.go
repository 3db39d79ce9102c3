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
	"math"
	"os/exec"
	"regexp"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/engine/searcher"
	"github.com/chessmill/chessmill/internal/sys/ordered"
	"github.com/chessmill/chessmill/internal/sys/output"
)

// A Player is an engine and what to call it.
type Player struct {
	Name   string // if empty, the engine's own
	Engine searcher.Config
	// Network is the checkpoint that the built-in engine plays with, if any.
	Network string
	// Limits, if any is set, take the place of those in Options.
	Limits Limits
}

var networkOption = regexp.MustCompile(`(?i)evalfile|weights`)

// Files returns the player's program and networks. Some may be empty.
func (p *Player) Files() []string {
	program, _ := exec.LookPath(p.Engine.Program)
	files := []string{program, p.Network}
	for _, option := range p.Engine.Options {
		if networkOption.MatchString(option.Name) {
			files = append(files, option.Value)
		}
	}
	return files
}

// Options say which games to play. If the limits are only Nodes and Depth and
// the engines are repeatable, so are the games, for any number of workers.
type Options struct {
	Games    int               // with SPRT the most to play, or 0 for no limit
	Workers  int               // games played at once; 0: one
	Openings iter.Seq[Opening] // should they run out, fewer games are played
	// OpeningsID is a value for JSON that tells these openings from others.
	OpeningsID any
	Limits     Limits
	// Adjudicate ends a game once both sides have agreed for three moves that one
	// leads by ten pawns or, from move 40, for eight moves that it is level.
	Adjudicate bool
	// SPRT, if set, ends a match after the pair of games that decides it.
	SPRT *SPRT

	// Out gets the games as PGN. Until all are played they are also kept in a
	// folder beside it, from which a call with the same options goes on.
	Out output.Target

	// Each of these may be nil. They are called by one goroutine, in the games' order.
	Note     func(text string)    // on resuming, and on where the games are kept
	Warn     func(message string) // on an engine's fault or loss on time
	Standing func(*Summary)       // after each game
	Progress func(stage string, done, total int64)
}

func (o *Options) mostGames() int {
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
	return run(ctx, "selfplay", []Player{player}, &options)
}

// An event is a series of games under way.
type event struct {
	*Options
	kind    string
	players []Player
	pools   []searcher.Pool // for each player, an engine for each worker
}

func run(ctx context.Context, kind string, players []Player, o *Options) (Summary, error) {
	for i := range players {
		players[i].Limits = cmp.Or(players[i].Limits, o.Limits)
		if o.Openings == nil || !players[i].Limits.isSet() {
			return Summary{}, errors.New("games need openings, and a limit of nodes, depth or time")
		}
	}
	if o.SPRT != nil {
		if err := o.SPRT.Check(); err != nil {
			return Summary{}, err
		}
	}
	// Whether a file may be replaced is known only once the job is.
	anyFile := o.Out
	anyFile.Force = true
	if err := anyFile.Check(); err != nil {
		return Summary{}, err
	}
	workers := max(min(o.Workers, o.mostGames()), 1)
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
	e := &event{Options: o, kind: kind, players: players, pools: pools}
	return e.playIntoFile(ctx)
}

// maxFailedStarts is how many games in a row may end at an engine's first move.
const maxFailedStarts = 6

// playOn plays the games that s lacks. It adds them to s, and hands them to keep, in order.
func (e *event) playOn(ctx context.Context, s *Summary, keep func(*game) error) error {
	if e.decided(s) {
		return nil
	}
	errDecided := errors.New("decided")
	nextGame, stop := iter.Pull(e.schedule)
	defer stop()
	// An opening depends on those before it, so the played ones are drawn again.
	for i := 0; i < s.Games && ctx.Err() == nil; i++ {
		nextGame()
	}
	// Games in which an engine never moved count only if it is not simply broken.
	var waiting []*game
	keepWaiting := func() error {
		for _, g := range waiting {
			e.warnOf(g)
			s.add(e.outcomeOf(g))
			if e.Standing != nil {
				e.Standing(s)
			}
			if err := keep(g); err != nil {
				return err
			}
			if e.decided(s) {
				return errDecided
			}
		}
		waiting = waiting[:0]
		return nil
	}
	err := ordered.Pool[*game]{
		Workers: len(e.pools[0]),
		Ahead:   16, // room for the games that end during a long one
		Next: func() (*game, error) {
			if g, ok := nextGame(); ok {
				return g, nil
			}
			return nil, io.EOF
		},
		Work: func(ctx context.Context, worker int, g *game) error {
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
	if errors.Is(err, errDecided) {
		return nil
	}
	return err
}

func (e *event) decided(s *Summary) bool {
	return e.SPRT != nil && s.Games%2 == 0 && e.SPRT.Verdict(s.Pairs) != ""
}

// schedule yields the games to play: each opening once for each player.
func (e *event) schedule(yield func(*game) bool) {
	number := 0
	for opening := range e.Openings {
		for range e.players {
			if number >= e.mostGames() || !yield(newGame(number, opening)) {
				return
			}
			number++
		}
	}
}

// firstsColor returns the side that the first player has in a game.
func (e *event) firstsColor(g *game) board.Color { return board.Color(g.number % len(e.players)) }

func (e *event) playGame(ctx context.Context, g *game, first, second searcher.Searcher) error {
	var engines [2]searcher.Searcher
	side := e.firstsColor(g)
	engines[side], engines[side.Other()] = first, second
	g.names[side], g.names[side.Other()] = e.players[0].Name, e.players[len(e.players)-1].Name
	g.limits[side], g.limits[side.Other()] = e.players[0].Limits, e.players[len(e.players)-1].Limits
	if err := g.play(ctx, engines, e.Options); err != nil {
		return fmt.Errorf("game %d, %s: %w", g.number+1, g.names[g.position.Turn()], err)
	}
	return nil
}

func (e *event) newSummary() Summary {
	return newSummary(e.players[0].Name, e.players[len(e.players)-1].Name)
}

func (e *event) outcomeOf(g *game) outcome { return g.outcome(e.firstsColor(g)) }

func (e *event) pgnOf(g *game) []byte {
	return g.record("chessmill "+e.kind).AppendPGN(nil, nil)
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
