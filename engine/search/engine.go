// Package search finds the best moves of a position by alpha-beta search, with
// a network or a plain formula as its evaluation.
//
// With one thread and no limit of time, a search is repeatable: after Clear,
// the same requests give the same results.
package search

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/nnue"
	"github.com/chessmill/chessmill/internal/sys/limit"
)

// DefaultHashMB is the size of the transposition table unless Options say otherwise.
const DefaultHashMB = 16

// Options set up an Engine. The zero value is usable.
type Options struct {
	Evaluation Evaluation // nil: PieceSquare
	Threads    int        // 0: one; at most 1024 are used
	HashMB     int        // MiB for the transposition table; 0: DefaultHashMB
}

// A Request says what to search and when to stop. The first limit reached ends
// the search, and a limit of zero is no limit.
type Request struct {
	// The position after Moves, played from Start, is searched. The earlier ones
	// count for repetitions.
	Start board.Position
	Moves []board.Move

	Only    []board.Move // if any of these is legal, no other move is considered
	MultiPV int          // how many of the best moves get a line of their own; 0: one

	Depth    int
	Nodes    uint64
	Mate     int // stop on finding a mate in this many moves, or well past its depth
	MoveTime time.Duration
	Clock    Clock

	// Ponder, if not nil, holds back MoveTime and Clock until it is closed.
	Ponder <-chan struct{}
	// Report, if not nil, is given each result on the way, and the last one.
	Report func(Result)
}

// A Result is what a search has found so far.
type Result struct {
	Lines    []Line // best first; none if there is no legal move
	Depth    int
	SelDepth int // the longest line visited, in half-moves
	Nodes    uint64
	Time     time.Duration
}

// A Line is a move, the play expected after it, and its score for the mover.
type Line struct {
	Moves []board.Move
	Score board.Score
}

// An Engine runs one search at a time, and carries what it learns to the next.
type Engine struct {
	tt      table
	workers []*worker
	game    game
}

// New returns an engine that has searched nothing yet.
func New(options Options) *Engine {
	if options.Evaluation == nil {
		options.Evaluation = PieceSquare
	}
	if options.HashMB <= 0 {
		options.HashMB = DefaultHashMB
	}
	e := &Engine{tt: newTable(options.HashMB, options.Threads > 1)}
	for range min(max(options.Threads, 1), limit.Threads) {
		w := &worker{tt: &e.tt, evaluator: options.Evaluation()}
		w.accumulators, _ = w.evaluator.(*nnue.Stack)
		e.workers = append(e.workers, w)
	}
	return e
}

// Clear forgets all earlier searches. It takes microseconds, whatever the size of the table.
func (e *Engine) Clear() {
	e.tt.clear()
	for _, w := range e.workers {
		w.history.clear()
		w.corrections.clear()
	}
}

// HashFull estimates how many thousandths of the transposition table the
// latest search has written.
func (e *Engine) HashFull() int { return e.tt.permille() }

// Search runs until a limit is reached or ctx ends. If there is a legal move,
// the result has a line even then.
func (e *Engine) Search(ctx context.Context, request Request) Result {
	main, helpers := e.workers[0], e.workers[1:]
	main.limits = newLimits(ctx, &request)
	e.tt.age()
	e.game.follow(&request.Start, request.Moves)
	for _, w := range e.workers {
		w.prepare(&e.game, request.Only, e.workers)
	}
	if len(main.rootMoves) == 0 {
		return Result{}
	}

	// Lazy SMP: the helpers search the same tree, and help only by filling the TT.
	var running sync.WaitGroup
	defer running.Wait()
	for _, w := range helpers {
		helping, dismiss := context.WithCancel(ctx)
		defer dismiss()
		w.limits = newLimits(helping, &Request{})
		running.Go(func() { w.deepen(1, nil) })
	}
	return main.deepen(max(request.MultiPV, 1), request.Report)
}

func (w *worker) prepare(g *game, only []board.Move, team []*worker) {
	root := &w.stack[0]
	root.set(&g.root)
	w.hashes = append(w.hashes[:0], g.repeatable()...)
	w.rootIndex = len(w.hashes)
	w.hashes = slices.Grow(w.hashes, len(w.stack))[:w.rootIndex+len(w.stack)]
	w.hashes[w.rootIndex] = root.position.Hash()
	root.reversible = w.rootIndex
	for back := range root.continuations {
		root.continuations[back] = &w.history.continuations[(int(g.root.Turn())+back+1)%2][noContinuation]
	}
	if w.accumulators != nil {
		w.accumulators.Set(0, &root.position)
	}
	for i := range w.stack {
		w.stack[i].killer = board.NoMove
	}

	w.rootMoves = root.position.LegalMoves(w.rootMoves[:0])
	wanted := func(m board.Move) bool { return slices.Contains(only, m) }
	if slices.ContainsFunc(w.rootMoves, wanted) {
		w.rootMoves = slices.DeleteFunc(w.rootMoves, func(m board.Move) bool { return !wanted(m) })
	}
	w.team, w.nodes, w.selDepth, w.stopped = team, 0, 0, false
	w.sharedNodes.Store(0)
}
