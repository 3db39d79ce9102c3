package match

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/ending"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/pgn"
)

// How a game ends other than by the rules. An engine that crashes, hangs or plays an illegal move has a Fault.
const (
	Adjudication ending.Reason = "adjudication"
	TimeForfeit  ending.Reason = "time forfeit"
	Fault        ending.Reason = "engine fault"
)

// Limits bound each move. At least one must be set.
type Limits struct {
	Nodes int64
	// SoftNodes is tested between iterations. Nodes is then the hard limit, by default 20 times as many.
	SoftNodes int64
	Depth     int
	MoveTime  time.Duration
	// Each side starts with Clock, gains Increment with each move, and loses if it runs out.
	Clock, Increment time.Duration
}

func (l Limits) isSet() bool {
	return l.Nodes > 0 || l.SoftNodes > 0 || l.Depth > 0 || l.MoveTime > 0 || l.Clock > 0
}

// A game is one that is being played, and then its record.
type game struct {
	number       int // from 0
	names        [2]string
	limits       [2]Limits
	start        board.Position
	openingPlies int
	repeat       bool   // it is sure to go as an earlier one did, and is not played
	random       []byte // the state of the openings' random generator, if this game ends a block
	position     board.Position
	hashes       []uint64 // of the positions so far
	clocks       [2]time.Duration

	moves   []board.Move
	evals   []board.Score // White's in each position, the start included
	seconds []float32     // left to the player after each move

	result board.Result
	ending ending.Reason
	fault  error // why the ending is Fault
	// neverMoved says that the fault came at the engine's first turn.
	neverMoved bool
}

func newGame(number int, opening Opening) *game {
	g := &game{number: number}
	g.open(opening)
	return g
}

func (g *game) open(opening Opening) {
	const usualPlies = 200
	g.start, g.position, g.openingPlies = opening.Start, opening.Start, len(opening.Moves)
	g.moves, g.seconds = make([]board.Move, 0, usualPlies), make([]float32, 0, usualPlies)
	g.hashes = append(make([]uint64, 0, usualPlies), g.start.Hash())
	g.evals = append(make([]board.Score, 0, usualPlies), board.NoScore)
	for _, m := range opening.Moves {
		g.push(m, pgn.NoClock)
	}
}

func (g *game) opening() Opening { return Opening{g.start, g.moves[:g.openingPlies]} }

// openingHash is that of the position which the engines took over.
func (g *game) openingHash() uint64 {
	p := g.opening().Position()
	return p.Hash()
}

func (g *game) push(m board.Move, seconds float32) {
	g.position.Play(m)
	g.hashes = append(g.hashes, g.position.Hash())
	g.moves, g.evals, g.seconds = append(g.moves, m), append(g.evals, board.NoScore), append(g.seconds, seconds)
}

// play has the engines of White and Black, which may be one, finish the game.
func (g *game) play(ctx context.Context, engines [2]searcher.Searcher, o *Options) error {
	g.clocks = [2]time.Duration{g.limits[board.White].Clock, g.limits[board.Black].Clock}
	for turn := 0; !g.overByRule(); turn++ {
		if o.Adjudicate && g.adjudicate() {
			break
		}
		first := turn == 0 || turn == 1 && engines[0] != engines[1]
		if err := g.takeTurn(ctx, engines[g.position.Turn()], first); err != nil || g.ending != "" {
			return err
		}
	}
	return nil
}

func (g *game) takeTurn(ctx context.Context, engine searcher.Searcher, first bool) error {
	mover := g.position.Turn()
	l := g.limits[mover]
	answer, err := g.search(ctx, engine, first)
	if _, ok := errors.AsType[*uci.Fault](err); ok {
		g.fault, g.neverMoved = err, first
		g.end(board.WinFor(mover.Other()), Fault)
		return nil
	} else if err != nil {
		return err
	}
	g.evals[len(g.moves)] = answer.Score.For(mover)

	seconds := float32(pgn.NoClock)
	if l.Clock > 0 {
		g.clocks[mover] -= answer.Elapsed
		if g.clocks[mover] <= 0 {
			g.loseOnTime(mover)
			return nil
		}
		g.clocks[mover] += l.Increment
		seconds = float32(g.clocks[mover].Round(time.Millisecond).Seconds())
	}
	g.push(answer.Best, seconds)
	return nil
}

func (g *game) search(ctx context.Context, engine searcher.Searcher, first bool) (uci.Result, error) {
	mover := g.position.Turn()
	request := uci.Request{Start: g.start, Moves: g.moves, NewGame: first, Limits: g.searchLimits(mover)}
	if nodes := g.limits[mover].SoftNodes; nodes > 0 {
		return searchToSoftLimit(ctx, engine, request, nodes)
	}
	return engine.Search(ctx, request)
}

// searchLimits returns the mover's UCI limits. An opponent without a clock is reported to have the
// mover's time.
func (g *game) searchLimits(mover board.Color) uci.Limits {
	own := g.limits[mover]
	l := uci.Limits{Nodes: own.Nodes, Depth: own.Depth, MoveTime: own.MoveTime}
	clock := func(side board.Color) (left, increment time.Duration) {
		if g.limits[side].Clock == 0 {
			side = mover
		}
		return g.clocks[side], g.limits[side].Increment
	}
	if own.Clock > 0 {
		l.WhiteTime, l.WhiteIncrement = clock(board.White)
		l.BlackTime, l.BlackIncrement = clock(board.Black)
	}
	return l
}

func (g *game) loseOnTime(loser board.Color) {
	if bareKing := g.position.ByColor(loser.Other()).Count() == 1; bareKing {
		g.end(board.Draw, TimeForfeit)
	} else {
		g.end(board.WinFor(loser.Other()), TimeForfeit)
	}
}

func (g *game) forfeited() bool { return g.ending == Fault || g.ending == TimeForfeit }

func (g *game) end(result board.Result, reason ending.Reason) { g.result, g.ending = result, reason }

// overByRule ends the game if the rules do, or would on a claim.
func (g *game) overByRule() bool {
	if reason := ending.ByRule(&g.position, g.hashes); reason == ending.Checkmate {
		g.end(board.WinFor(g.position.Turn().Other()), reason)
	} else if reason != "" {
		g.end(board.Draw, reason)
	}
	return g.ending != ""
}

// adjudicate ends the game if both engines have for some time agreed on its result.
func (g *game) adjudicate() bool {
	const (
		decisive, decisivePlies       = 1000, 6
		level, levelPlies, levelAfter = 10, 16, 80
	)
	scored := g.evals[min(1, len(g.moves)):len(g.moves)]
	agreed := func(plies int, lowest, highest board.Score) bool {
		return len(scored) >= plies && !slices.ContainsFunc(scored[len(scored)-plies:], func(s board.Score) bool {
			return s < lowest || s > highest
		})
	}
	switch {
	case agreed(decisivePlies, decisive, board.Mate):
		g.end(board.WhiteWins, Adjudication)
	case agreed(decisivePlies, -board.Mate, -decisive):
		g.end(board.BlackWins, Adjudication)
	case len(g.moves) >= levelAfter && agreed(levelPlies, -level, level):
		g.end(board.Draw, Adjudication)
	}
	return g.ending != ""
}
