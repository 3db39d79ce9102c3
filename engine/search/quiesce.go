package search

import "github.com/chessmill/chessmill/board"

// quiesce is the quiescence search: it plays only captures, promotions and
// check evasions, so that no evaluation falls in the middle of an exchange.
func (w *worker) quiesce(ply, alpha, beta int) int {
	f := &w.stack[ply]
	if w.stopped || ply >= maxPly || w.drawn(ply) {
		return 0
	}
	ttEntry := w.tt.probe(w.hash(ply))
	if value := rebase(int(ttEntry.value), -ply); beta-alpha == 1 && ttEntry.cutsOff(value, alpha, beta) {
		return value
	}
	if !f.inCheck && !hasNonPawnMaterial(&f.position) && !f.position.HasLegalMove() {
		return 0 // stalemate is too rare to look for while the mover has other pieces
	}

	// The mover may stand pat, unless in check: then it is mate until a move is found.
	eval, bestValue := w.evaluate(ply, ttEntry)
	if f.inCheck {
		bestValue = ply - mate
	}
	best := ttEntry.move
	if bestValue < beta {
		bestValue, best = w.quiesceMoves(ply, best, bestValue, alpha, beta)
	}
	if !w.stopped && ttEntry.depth == 0 {
		w.storeTT(ply, 0, alpha, beta, bestValue, eval, best)
	}
	return bestValue
}

func (w *worker) quiesceMoves(ply int, best board.Move, bestValue, alpha, beta int) (int, board.Move) {
	f := &w.stack[ply]
	alpha = max(alpha, bestValue)
	if f.inCheck {
		w.history.open(f)
	}
	f.picker.start(best, f.inCheck)
	for tried := 0; tried < quiescenceMaxMoves || bestValue <= -longestMate; {
		m := w.pick(f)
		if m == board.NoMove {
			break
		}
		if futilityValue := f.static + quiescenceFutilityMargin + f.gain(m); !f.inCheck && futilityValue <= alpha {
			bestValue = max(bestValue, futilityValue)
			continue
		}
		tried++
		w.play(ply, m)
		value := -w.quiesce(ply+1, -beta, -alpha)
		bestValue = max(bestValue, value)
		if value > alpha {
			alpha, best = value, m
		}
		if value >= beta || w.stopped {
			break
		}
		if bestValue > -longestMate {
			f.picker.wantQuiets = false
		}
	}
	return bestValue, best
}
