package search

import (
	"slices"

	"github.com/chessmill/chessmill/board"
)

// A node holds what the search of one position knows while it tries the moves.
type node struct {
	*frame
	ply, depth int
	pvNode     bool // searched with an open window, so its line may become the PV
	cutNode    bool // expected to fail high
	improving  bool
	tried      int  // moves searched so far
	extension  int  // of the TT move
	noisyTT    bool // the TT move is a capture or a promotion
}

// A candidate is a move that a node is about to prune, reduce or search.
type candidate struct {
	board.Move
	quiet   bool
	history int // of a quiet move
}

// search is a fail-soft alpha-beta: it returns the value of the position at ply
// if that lies between alpha and beta, and otherwise a bound beyond them.
func (w *worker) search(ply, depth, alpha, beta int, cutNode bool) int {
	if depth <= 0 || ply >= maxPly {
		return w.quiesce(ply, alpha, beta)
	}
	n := node{frame: &w.stack[ply], ply: ply, depth: depth, pvNode: beta-alpha > 1, cutNode: cutNode}
	if ply > 0 {
		if w.stopped || w.drawn(ply) {
			return 0
		}
		// Mate distance pruning: no line from here can beat a mate that is already nearer.
		alpha, beta = max(alpha, ply-mate), min(beta, mate-ply-1)
		if alpha >= beta {
			return alpha
		}
	}

	ttEntry := w.tt.probe(w.hash(ply))
	if value := rebase(int(ttEntry.value), -ply); !n.pvNode && n.excluded == board.NoMove && int(ttEntry.depth) >= depth &&
		ttEntry.cutsOff(value, alpha, beta) && n.position.HalfmoveClock() < ttCutoffMaxHalfmoves {
		return value
	}
	eval, guess := w.evaluate(ply, ttEntry)
	n.improving = w.improving(ply)
	w.stack[ply+1].killer, w.stack[ply+1].cutoffs = board.NoMove, 0
	if !n.pvNode && !n.inCheck && !isMate(beta) && n.excluded == board.NoMove {
		if value, ok := w.pruneNode(&n, guess, beta); ok {
			return value
		}
	}

	if ply == 0 && w.depth > 1 {
		ttEntry.move = w.rootMoves[w.line]
	} else if ttEntry.move == board.NoMove && depth >= iirMinDepth {
		n.depth-- // IIR: without a TT move, a full search costs more than it is worth
	}
	if value, ok := w.testSingular(&n, ttEntry, beta); ok {
		return value
	}
	n.noisyTT = ttEntry.move != board.NoMove && !n.isQuiet(ttEntry.move)
	value, best := w.searchMoves(&n, ttEntry.move, alpha, beta)
	if w.stopped || ply == 0 || n.excluded != board.NoMove {
		return value
	}
	w.storeTT(ply, n.depth, alpha, beta, value, eval, best)
	if parent := &w.stack[ply-1]; value <= alpha && n.last != board.NoMove && parent.isQuiet(n.last) {
		// The move that led here was good, and the more so if that comes as a surprise.
		w.history.add(parent, n.last, historyBonus(n.depth)*(1+count(n.cutNode)+count(value < n.static-failLowMargin))/3)
	}
	// Correction history learns from a bound only if it contradicts the static evaluation.
	informative := (value < beta || value > n.static) && (value > alpha || value < n.static)
	if informative && !n.inCheck && !isMate(value) && (value <= alpha || n.isQuiet(best)) {
		w.corrections.learn(&n.position, value-n.static, n.depth)
	}
	return value
}

// improving reports whether the mover stands better than at its last move out of check.
func (w *worker) improving(ply int) bool {
	before := noValue
	for back := 2; back <= min(ply, 4) && before == noValue; back += 2 {
		before = w.stack[ply-back].static
	}
	return w.stack[ply].static > before
}

// testSingular searches a node without its TT move. If no other comes near, that
// move is extended; if another fails high too, so does the node (multi-cut).
func (w *worker) testSingular(n *node, tt entry, beta int) (value int, ok bool) {
	ttValue := int(tt.value)
	if n.depth < singularMinDepth || n.ply == 0 || n.ply >= 2*w.depth || n.excluded != board.NoMove ||
		tt.bound&lowerBound == 0 || int(tt.depth) < n.depth-singularDepthSlack || isMate(ttValue) ||
		tt.move == board.NoMove || !n.isLegal(tt.move) {
		return 0, false
	}
	bar := ttValue - singularMarginPerDepth*n.depth
	n.excluded = tt.move
	value = w.search(n.ply, (n.depth-1)/2, bar-1, bar, n.cutNode)
	n.excluded = board.NoMove
	switch {
	case value < bar:
		n.extension = 1 + count(!n.pvNode && value < bar-doubleExtensionMargin)
	case bar >= beta && !n.pvNode:
		return bar, true
	case ttValue >= beta || n.cutNode:
		n.extension = -1
	}
	return 0, w.stopped
}

// searchMoves returns the node's value and its best move, which is ttMove if none beats alpha.
func (w *worker) searchMoves(n *node, ttMove board.Move, alpha, beta int) (bestValue int, best board.Move) {
	var buffer [32]board.Move
	failed := buffer[:0]
	bestValue, best = -infinity, ttMove
	w.history.open(n.frame)
	n.picker.start(ttMove, true)
	for m := w.pick(n.frame); m != board.NoMove; m = w.pick(n.frame) {
		c := candidate{Move: m, quiet: n.isQuiet(m)}
		if c.quiet {
			c.history = w.history.score(n.frame, m)
		}
		if m == n.excluded || n.ply == 0 && !slices.Contains(w.rootMoves[w.line:], m) ||
			n.ply > 0 && bestValue > -longestMate && n.pruneMove(&c, alpha) {
			continue
		}
		before := w.nodes
		value := w.searchMove(n, &c, alpha, beta, bestValue)
		if n.ply == 0 && value > alpha {
			w.bestMoveNodes = w.nodes - before
		}
		if w.stopped {
			return 0, board.NoMove
		}
		bestValue = max(bestValue, value)
		if value > alpha {
			alpha, best = value, m
			if n.pvNode {
				w.updatePV(n.ply, m, value)
			}
		}
		if value >= beta {
			n.cutoffs++
			w.history.reward(n.frame, m, failed, n.depth)
			break
		}
		n.picker.onlyChecks = n.ply > 0 && bestValue > -longestMate && n.prunesQuiets(alpha, n.reducedDepth(0))
		if len(failed) < len(buffer) {
			failed = append(failed, m)
		}
	}
	switch {
	case n.tried > 0:
		return bestValue, best
	case n.excluded != board.NoMove:
		return alpha, board.NoMove
	case n.inCheck:
		return n.ply - mate, board.NoMove
	}
	return 0, board.NoMove
}

// searchMove returns a move's value by principal variation search (PVS): a move
// after the first is searched with a null window and a reduced depth, and again in full only if it
// beats alpha.
func (w *worker) searchMove(n *node, m *candidate, alpha, beta, bestValue int) int {
	next := w.play(n.ply, m.Move)
	n.tried++
	ply, depth := n.ply+1, n.depth-1
	if n.tried == 1 && n.extension != 0 {
		depth += n.extension
	} else if next.inCheck && n.ply < 2*w.depth {
		depth++ // check extension
	}
	if n.tried == 1 {
		return -w.search(ply, depth, -beta, -alpha, !n.pvNode && !n.cutNode)
	}
	// Checks are not reduced, or the miner would see mating attacks late.
	if n.depth >= lmrMinDepth && (m.quiet || n.picker.stage == badCaptures) && !next.inCheck {
		if r := min(n.lmr(m, next), depth-1); r > 0 {
			value := -w.search(ply, depth-r, -alpha-1, -alpha, true)
			if value <= alpha || w.stopped {
				return value
			}
			if 0 < n.ply && n.ply < 2*w.depth { // the next search is as deep as the move is promising
				depth += count(value > bestValue+deeperMargin+deeperMarginPerDepth*depth) - count(r > 1 && value < bestValue+shallowerMargin)
			}
		}
	}
	value := -w.search(ply, depth, -alpha-1, -alpha, !n.cutNode)
	if n.pvNode && value > alpha && !w.stopped {
		value = -w.search(ply, depth, -beta, -alpha, false)
	}
	return value
}

// updatePV makes m, followed by the next frame's PV, the PV at ply.
func (w *worker) updatePV(ply int, m board.Move, value int) {
	f := &w.stack[ply]
	f.pv = append(append(f.pv[:0], m), w.stack[ply+1].pv...)
	if ply == 0 {
		w.rootValue = value
	}
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
