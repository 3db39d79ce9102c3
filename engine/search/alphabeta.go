package search

import (
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
)

// A node holds what the search of one position knows while it tries the moves.
type node struct {
	*frame
	ply, depth int
	pvNode     bool // searched with an open window, so its line may become the PV
	cutNode    bool // expected to fail high
	improving  bool // the mover stands better than a move ago
	tried      int  // moves searched so far
	extension  int  // of the TT move
	noisyTT    bool // the TT move is a capture or a promotion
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
	n.improving = !n.inCheck && (ply < 2 || n.static > w.stack[ply-2].static)
	w.stack[ply+1].killer = board.NoMove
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
	// Correction history learns from a bound only if it contradicts the static evaluation.
	informative := (value < beta || value > n.static) && (value > alpha || value < n.static)
	if informative && !n.inCheck && !isMate(value) && (value <= alpha || n.isQuiet(best)) {
		w.corrections.learn(&n.position, value-n.static, n.depth)
	}
	return value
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

// pruneNode tries to make a non-PV node fail high without searching its moves.
func (w *worker) pruneNode(n *node, guess, beta int) (value int, ok bool) {
	// RFP: the lead is too large to be lost in the depth that is left.
	if n.depth <= rfpMaxDepth && guess-rfpMarginPerDepth*(n.depth-count(n.improving))-rfpMargin >= beta {
		return (guess + beta) / 2, true
	}
	// Null move: even passing keeps the lead. Pawn endings are left out for their zugzwangs.
	if n.depth >= nmpMinDepth && guess >= beta && !n.afterNull && hasNonPawnMaterial(&n.position) {
		w.play(n.ply, board.NoMove)
		depth := n.depth - nmpReduction - n.depth/nmpDepthDivisor - min((guess-beta)/nmpLeadDivisor, nmpMaxLeadReduction)
		if value := -w.search(n.ply+1, depth, -beta, 1-beta, !n.cutNode); value >= beta {
			return min(value, max(beta, maxEvaluation)), true
		}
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
		quiet := n.isQuiet(m)
		if m == n.excluded || n.ply == 0 && !slices.Contains(w.rootMoves[w.line:], m) ||
			n.ply > 0 && bestValue > -longestMate && w.pruneMove(n, m, quiet, alpha) {
			continue
		}
		before := w.nodes
		value := w.searchMove(n, m, quiet, alpha, beta)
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
			w.history.reward(n.frame, m, failed, n.depth)
			break
		}
		n.picker.onlyChecks = n.ply > 0 && bestValue > -longestMate && n.prunesQuiets(alpha)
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

// pruneMove reports whether SEE, history, LMP or futility prunes a move. The last two
// also turn off the quiet moves that are left.
func (w *worker) pruneMove(n *node, m board.Move, quiet bool, alpha int) bool {
	switch {
	case n.picker.stage == goodCaptures: // it has passed a stricter SEE
		return false
	case n.depth > movePruningMaxDepth || n.inCheck || n.givesCheck(m):
		return false
	case !quiet:
		return !n.see(m, -seeCaptureMarginPerDepth*n.depth)
	case n.prunesQuiets(alpha):
		n.picker.wantQuiets = false
		return true
	}
	return !n.pvNode && w.history.score(n.frame, m) < -historyPruningPerDepth*n.depth ||
		(n.threatened.Has(m.From()) || n.threatened.Has(m.To())) && !n.see(m, -seeQuietMarginPerDepth*n.reducedDepth())
}

// reducedDepth is about what LMR would leave the next move.
func (n *node) reducedDepth() int {
	return max(n.depth-int(lmrTable[min(n.depth, 63)][min(n.tried+1, 63)]), 1)
}

// prunesQuiets reports whether LMP or futility prunes every quiet move but
// checks. Once it does, it does for the rest of the node.
func (n *node) prunesQuiets(alpha int) bool {
	late := n.tried >= (lmpBaseMoves+n.depth*n.depth)>>count(!n.improving)+1
	futile := n.static+futilityMargin+futilityMarginPerDepth*n.reducedDepth() <= alpha
	return (late || futile) && !n.pvNode && !n.inCheck && n.depth <= movePruningMaxDepth
}

// searchMove returns a move's value by principal variation search (PVS): a move
// after the first is searched with a null window and a reduced depth, and again in full only if it
// beats alpha.
func (w *worker) searchMove(n *node, m board.Move, quiet bool, alpha, beta int) int {
	next := w.play(n.ply, m)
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
	if n.depth >= lmrMinDepth && (quiet || n.picker.stage == badCaptures) && !next.inCheck {
		if r := min(w.lmr(n, m, quiet), depth-1); r > 0 {
			if value := -w.search(ply, depth-r, -alpha-1, -alpha, true); value <= alpha || w.stopped {
				return value
			}
		}
	}
	value := -w.search(ply, depth, -alpha-1, -alpha, !n.cutNode)
	if n.pvNode && value > alpha && !w.stopped {
		value = -w.search(ply, depth, -beta, -alpha, false)
	}
	return value
}

// lmrTable is indexed by depth and by the number of moves tried.
var lmrTable = func() (table [64][64]uint8) {
	for depth := 1; depth < 64; depth++ {
		for tried := 1; tried < 64; tried++ {
			table[depth][tried] = uint8(lmrBase + math.Log(float64(depth))*math.Log(float64(tried))/lmrDivisor)
		}
	}
	return table
}()

// lmr returns by how many half-moves the first search of a late move is shortened.
func (w *worker) lmr(n *node, m board.Move, quiet bool) int {
	r := int(lmrTable[min(n.depth, 63)][min(n.tried, 63)]) + count(n.cutNode) - count(n.pvNode) - count(n.inCheck)
	if !quiet {
		return r - 1
	}
	return r + count(!n.improving) + count(n.noisyTT) - count(m == n.killer) -
		w.history.score(n.frame, m)/lmrHistoryDivisor
}

// updatePV makes m, followed by the next frame's PV, the PV at ply.
func (w *worker) updatePV(ply int, m board.Move, value int) {
	f := &w.stack[ply]
	f.pv = append(append(f.pv[:0], m), w.stack[ply+1].pv...)
	if ply == 0 {
		w.rootValue = value
	}
}

func hasNonPawnMaterial(p *board.Position) bool {
	return p.ByColor(p.Turn())&^(p.ByRole(board.Pawn)|p.ByRole(board.King)) != 0
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
