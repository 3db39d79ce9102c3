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
	principal  bool // the window is open: its best line may become the engine's
	cut        bool // one of its moves is expected to refute the move before
	improving  bool // the mover stands better than a move ago
	tried      int  // moves searched so far
}

// search returns the value of the position at ply if that lies between alpha
// and beta, and otherwise a bound on it that lies beyond them.
func (w *worker) search(ply, depth, alpha, beta int, cut bool) int {
	if depth <= 0 || ply >= maxPly {
		return w.quiesce(ply, alpha, beta)
	}
	n := node{frame: &w.stack[ply], ply: ply, depth: depth, principal: beta-alpha > 1, cut: cut}
	if ply > 0 {
		if w.stopped || w.drawn(ply) {
			return 0
		}
		// No line from here can beat a mate that is already nearer.
		if alpha, beta = max(alpha, ply-mate), min(beta, mate-ply-1); alpha >= beta {
			return alpha
		}
	}

	known := w.table.probe(w.hash(ply))
	// The hash ignores the halfmove clock, so near the fifty-move rule a stored value may be wrong.
	if value := rebase(int(known.value), -ply); !n.principal && int(known.depth) >= depth &&
		known.settles(value, alpha, beta) && n.position.HalfmoveClock() < 90 {
		return value
	}
	eval, guess := w.evaluate(ply, known)
	n.improving = !n.inCheck && (ply < 2 || n.static > w.stack[ply-2].static)
	w.stack[ply+1].killer = board.NoMove
	if !n.principal && !n.inCheck && !isMate(beta) {
		if value, ok := w.pruneNode(&n, guess, beta); ok {
			return value
		}
	}

	if ply == 0 && w.depth > 1 {
		known.move = w.rootMoves[w.line]
	} else if known.move == board.NoMove && depth >= 4 {
		n.depth-- // with no move to try first, a full search costs more than it is worth
	}
	value, best := w.searchMoves(&n, known.move, alpha, beta)
	if !w.stopped && ply > 0 {
		w.remember(ply, n.depth, alpha, beta, value, eval, best)
	}
	return value
}

// pruneNode tries to settle a node with a null window without searching its moves.
func (w *worker) pruneNode(n *node, guess, beta int) (value int, ok bool) {
	// Reverse futility: the lead is too large to be lost in the depth that is left.
	if n.depth <= 7 && guess-85*(n.depth-count(n.improving))-15 >= beta {
		return (guess + beta) / 2, true
	}
	// Null move: even passing keeps the lead. Pawn endings are left out for their zugzwangs.
	if n.depth >= 3 && guess >= beta && !n.passed && hasOfficers(&n.position) {
		w.play(n.ply, board.NoMove)
		depth := n.depth - 3 - n.depth/3
		if value := -w.search(n.ply+1, depth, -beta, 1-beta, !n.cut); value >= beta {
			return min(value, max(beta, maxEvaluation)), true
		}
	}
	return 0, w.stopped
}

// searchMoves returns the node's value and its best move, which stays first if none beats alpha.
func (w *worker) searchMoves(n *node, first board.Move, alpha, beta int) (bestValue int, best board.Move) {
	var buffer [32]board.Move
	failedQuiets := buffer[:0]
	bestValue, best = -infinity, first
	n.picker.start(first, true)
	for m := w.pick(n.frame); m != board.NoMove; m = w.pick(n.frame) {
		quiet := isQuiet(&n.position, m)
		if n.ply == 0 && !slices.Contains(w.rootMoves[w.line:], m) ||
			n.ply > 0 && bestValue > -longestMate && n.hopeless(m, quiet, alpha) {
			continue
		}
		value := w.searchMove(n, m, quiet, alpha, beta)
		if w.stopped {
			return 0, board.NoMove
		}
		bestValue = max(bestValue, value)
		if value > alpha {
			alpha, best = value, m
			if n.principal {
				w.extendLine(n.ply, m, value)
			}
		}
		if value >= beta {
			if quiet {
				w.history.reward(n.frame, m, failedQuiets, n.depth)
			}
			break
		}
		if quiet && len(failedQuiets) < len(buffer) {
			failedQuiets = append(failedQuiets, m)
		}
	}
	switch {
	case n.tried > 0:
		return bestValue, best
	case n.inCheck:
		return n.ply - mate, board.NoMove
	}
	return 0, board.NoMove
}

// hopeless reports whether a move is so unlikely to beat alpha that it is left out.
func (n *node) hopeless(m board.Move, quiet bool, alpha int) bool {
	switch {
	case n.depth > 8 || n.inCheck || givesCheck(&n.position, m):
		return false
	case !quiet:
		return !gainsAtLeast(&n.position, m, -100*n.depth)
	}
	late := n.tried >= (4+n.depth*n.depth)>>count(!n.improving)+1
	futile := n.static+90+90*n.depth <= alpha
	if !n.principal && (late || futile) {
		n.picker.wantQuiets = false
		return true
	}
	return !gainsAtLeast(&n.position, m, -60*n.depth)
}

// searchMove returns a move's value. Any move but the first is expected to be
// worse than alpha, and gets a full search only if cheaper ones fail to show it.
func (w *worker) searchMove(n *node, m board.Move, quiet bool, alpha, beta int) int {
	next := w.play(n.ply, m)
	n.tried++
	ply, depth := n.ply+1, n.depth-1
	if next.inCheck && n.ply < 2*w.depth {
		depth++
	}
	if n.tried == 1 {
		return -w.search(ply, depth, -beta, -alpha, !n.principal && !n.cut)
	}
	if quiet && n.depth >= 3 && !n.inCheck && !next.inCheck {
		if less := min(w.reduction(n, m), depth-1); less > 0 {
			if value := -w.search(ply, depth-less, -alpha-1, -alpha, true); value <= alpha || w.stopped {
				return value
			}
		}
	}
	value := -w.search(ply, depth, -alpha-1, -alpha, !n.cut)
	if n.principal && value > alpha && !w.stopped {
		value = -w.search(ply, depth, -beta, -alpha, false)
	}
	return value
}

// reductions is indexed by depth and by the number of moves tried.
var reductions = func() (table [64][64]uint8) {
	for depth := 1; depth < 64; depth++ {
		for tried := 1; tried < 64; tried++ {
			table[depth][tried] = uint8(0.8 + math.Log(float64(depth))*math.Log(float64(tried))/2.4)
		}
	}
	return table
}()

// reduction returns by how many half-moves the first search of a late quiet move is shortened.
func (w *worker) reduction(n *node, m board.Move) int {
	return int(reductions[min(n.depth, 63)][min(n.tried, 63)]) +
		count(n.cut) + count(!n.improving) - count(n.principal) - count(m == n.killer) -
		w.history.merit(n.frame, m)/(maxMerit*3/4)
}

// extendLine makes m, followed by the next frame's line, the best line at ply.
func (w *worker) extendLine(ply int, m board.Move, value int) {
	f := &w.stack[ply]
	f.pv = append(append(f.pv[:0], m), w.stack[ply+1].pv...)
	if ply == 0 {
		w.rootValue = value
	}
}

func hasOfficers(p *board.Position) bool {
	return p.ByColor(p.Turn())&^(p.ByRole(board.Pawn)|p.ByRole(board.King)) != 0
}

func isQuiet(p *board.Position, m board.Move) bool {
	return !p.IsCapture(m) && m.Promotion() == board.NoRole
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
