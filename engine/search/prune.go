package search

import "github.com/chessmill/chessmill/board"

// pruneNode tries to make a non-PV node fail high without searching its moves. There is no
// razoring to make it fail low: that hides a quarter of the longer mates from a short search.
func (w *worker) pruneNode(n *node, guess, beta int) (value int, ok bool) {
	// RFP: the lead is too large to be lost in the depth that is left.
	if n.depth <= rfpMaxDepth && guess-rfpMarginPerDepth*(n.depth-count(n.improving))-rfpMargin >= beta {
		return (guess + beta) / 2, true
	}
	// Null move: even passing keeps the lead. Pawn endings are left out for their zugzwangs.
	if n.cutNode && n.depth >= nmpMinDepth && guess >= beta && n.last != board.NoMove && hasNonPawnMaterial(&n.position) {
		w.play(n.ply, board.NoMove)
		depth := n.depth - nmpReduction - n.depth/nmpDepthDivisor - min((guess-beta)/nmpLeadDivisor, nmpMaxLeadReduction)
		if value := -w.search(n.ply+1, depth, -beta, 1-beta, false); value >= beta {
			return min(value, max(beta, maxEvaluation)), true
		}
	}
	return 0, w.stopped
}

// pruneMove reports whether SEE, history, LMP or futility prunes a move. The last two
// also turn off the quiet moves that are left.
func (n *node) pruneMove(m *candidate, alpha int) bool {
	switch {
	case n.picker.stage == goodCaptures: // it has passed a stricter SEE
		return false
	case n.depth > movePruningMaxDepth || n.inCheck || n.givesCheck(m.Move): // a sacrifice with check may mate
		return false
	case !m.quiet:
		return !n.see(m.Move, -seeCaptureMarginPerDepth*n.depth)
	}
	depth := n.reducedDepth(m.history)
	switch {
	case n.prunesQuiets(alpha, depth):
		n.picker.wantQuiets = false
		return true
	case !n.pvNode && m.history < -historyPruningPerDepth*n.depth:
		return true
	}
	// An attack on the origin may go on to the target once the piece has left.
	return (n.threatened.Has(m.To()) || n.threatened.Has(m.From())) && !n.see(m.Move, -seeQuietMargin*depth*(depth+2))
}

// prunesQuiets reports whether LMP or futility prunes the quiet moves that are left. If it does
// before they are ranked, the picker still gives the checks.
func (n *node) prunesQuiets(alpha, reducedDepth int) bool {
	late := n.tried > (lmpBaseMoves+n.depth*n.depth)>>count(!n.improving)
	futile := n.static+futilityMargin+futilityMarginPerDepth*reducedDepth <= alpha
	return (late || futile) && !n.pvNode && !n.inCheck && n.depth <= movePruningMaxDepth
}

func hasNonPawnMaterial(p *board.Position) bool {
	return p.ByColor(p.Turn())&^(p.ByRole(board.Pawn)|p.ByRole(board.King)) != 0
}
