package search

import (
	"sync/atomic"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/nnue"
)

// A worker is one thread of a search.
type worker struct {
	tt        *table
	evaluator Evaluator
	// accumulators is the evaluator, if that is a perspective network.
	accumulators *nnue.Stack
	team         []*worker // every worker, this one included
	limits       limits
	stopped      bool // once set, values mean nothing and the search unwinds

	depth, selDepth int
	nodes           uint64
	sharedNodes     atomic.Uint64 // nodes, now and then, for the other workers to read

	rootMoves     []board.Move // those with a line come first, best first
	line          int          // the line being searched; the moves of earlier lines are left out
	rootValue     int          // of the move that heads stack[0].pv
	bestMoveNodes uint64       // spent on the best move in its latest search

	// The hashes of the game's positions, and from rootIndex on those of the stack.
	hashes      []uint64
	rootIndex   int
	stack       [maxPly + 1]frame
	history     history
	corrections corrections
}

// play makes a move, or passes for NoMove, and so fills the next frame.
func (w *worker) play(ply int, m board.Move) *frame {
	f, next := &w.stack[ply], &w.stack[ply+1]
	next.follow(f, m)
	hash := next.position.Hash()
	w.tt.prefetch(hash) // it completes while the rest is done
	w.hashes[w.rootIndex+ply+1] = hash
	next.inCheck, next.pv = next.position.InCheck(), next.pv[:0]
	mover, victim, index := board.NoRole, board.NoRole, noContinuation
	if m != board.NoMove {
		mover, victim, index = f.mover(m), f.victim(m), f.roleAndTarget(m)
	}
	earlier := &f.continuations
	next.continuations = [...]*continuation{&w.history.continuations[f.position.Turn()&1][index], earlier[0], earlier[1], earlier[2]}
	if w.accumulators != nil {
		w.accumulators.Play(ply+1, &next.position, m, mover, victim)
	}
	w.visit(ply + 1)
	return next
}

func (w *worker) hash(ply int) uint64 { return w.hashes[w.rootIndex+ply] }

// drawn reports whether a rule makes the node a draw. One repetition inside the
// tree is enough, as whoever allowed it can allow the next.
func (w *worker) drawn(ply int) bool {
	f := &w.stack[ply]
	if f.position.HalfmoveClock() >= 100 {
		return !f.inCheck || f.position.HasLegalMove()
	}
	seen := false
	for back := 4; back <= f.reversible; back += 2 {
		if w.hash(ply-back) == w.hash(ply) {
			if seen || back < ply {
				return true
			}
			seen = true
		}
	}
	return f.position.InsufficientMaterial()
}

// evaluate sets the node's static value. It returns the evaluation to store in
// the TT, and the static value as the TT's bound corrects it.
func (w *worker) evaluate(ply int, ttEntry entry) (eval, guess int) {
	f := &w.stack[ply]
	if f.inCheck {
		f.static, f.correction = noValue, 0
		return noValue, noValue
	}
	eval, found := int(ttEntry.eval), ttEntry.bound != 0
	if !found {
		eval, found = loneKing(&f.position)
	}
	if !found {
		eval = max(-maxEvaluation, min(w.score(ply), maxEvaluation))
	}
	// Part of an advantage fades as the fifty-move rule draws near, which urges progress.
	f.static = eval - max(-fiftyMoveFade, min(eval, fiftyMoveFade))*min(f.position.HalfmoveClock(), 100)/200
	f.correction = w.corrections.value(&f.position)
	f.static += f.correction
	if value := int(ttEntry.value); !isMate(value) && ttEntry.cutsOff(value, f.static, f.static) {
		return eval, value
	}
	return eval, f.static
}

// score returns the evaluator's centipawns.
func (w *worker) score(ply int) int {
	if w.accumulators != nil {
		return w.accumulators.Output(ply, &w.stack[ply].position)
	}
	return w.evaluator.Evaluate(&w.stack[ply].position)
}

// storeTT stores the outcome of searching a node with the window alpha to beta.
func (w *worker) storeTT(ply, depth, alpha, beta, value, eval int, best board.Move) {
	e := entry{move: best, value: int16(rebase(value, ply)), eval: int16(eval), depth: uint8(depth), bound: exact}
	if value >= beta {
		e.bound = lowerBound
	} else if value <= alpha {
		e.bound = upperBound
	}
	w.tt.store(w.hash(ply), e)
}
