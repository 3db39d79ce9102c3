package search

import "github.com/chessmill/chessmill/board"

// quiesce is search at the horizon: it plays on only captures, promotions and
// answers to check, so that no evaluation falls in the middle of an exchange.
func (w *worker) quiesce(ply, alpha, beta int) int {
	f := &w.stack[ply]
	if w.stopped || ply >= maxPly || w.drawn(ply) {
		return 0
	}
	known := w.table.probe(w.hash(ply))
	if value := rebase(int(known.value), -ply); beta-alpha == 1 && known.settles(value, alpha, beta) {
		return value
	}
	if !f.inCheck && !hasOfficers(&f.position) && !f.position.HasLegalMove() {
		return 0 // stalemate is too rare to look for while the mover has other pieces
	}

	// The mover may stand pat, unless in check: then it is mate until a move is found.
	eval, bestValue := w.evaluate(ply, known)
	if f.inCheck {
		bestValue = ply - mate
	}
	best := known.move
	if bestValue < beta {
		bestValue, best = w.quiesceMoves(ply, best, bestValue, alpha, beta)
	}
	if !w.stopped && known.depth == 0 {
		w.remember(ply, 0, alpha, beta, bestValue, eval, best)
	}
	return bestValue
}

func (w *worker) quiesceMoves(ply int, best board.Move, bestValue, alpha, beta int) (int, board.Move) {
	const mostTried, futility = 4, 180
	f := &w.stack[ply]
	alpha = max(alpha, bestValue)
	f.picker.start(best, f.inCheck)
	for tried := 0; tried < mostTried || bestValue <= -longestMate; {
		m := w.pick(f)
		if m == board.NoMove {
			break
		}
		if hope := f.static + futility + gain(&f.position, m); !f.inCheck && hope <= alpha {
			bestValue = max(bestValue, hope)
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
