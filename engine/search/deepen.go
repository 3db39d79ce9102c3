package search

import (
	"cmp"
	"slices"
	"time"

	"github.com/chessmill/chessmill/board"
)

// deepen is iterative deepening: it searches one half-move deeper at a time until it is stopped.
func (w *worker) deepen(multiPV int, report func(Result)) Result {
	var result Result
	publish := func() {
		result.SelDepth, result.Nodes, result.Time = w.selDepth, w.totalNodes(), time.Since(w.limits.began)
		if report != nil {
			report(result)
		}
	}
	stability := 0 // iterations for which the best move has stayed
	for w.depth = 1; ; w.depth++ {
		leader, before := w.rootMoves[0], w.nodes
		lines := w.searchLines(min(multiPV, len(w.rootMoves)), result.Lines)
		if w.stopped {
			w.usePartialIteration(&result)
			publish()
			return result
		}
		stability++
		if w.rootMoves[0] != leader {
			stability = 0
		}
		result.Lines, result.Depth = lines, w.depth
		publish()
		if w.limits.stopAfterDepth(&result, stability, len(w.rootMoves), int(100*w.bestMoveNodes/max(w.nodes-before, 1))) {
			return result
		}
	}
}

// usePartialIteration takes a new best move from an iteration that was cut short.
// MultiPV lines are left alone: their scores compare only within a depth.
func (w *worker) usePartialIteration(result *Result) {
	pv := w.stack[0].pv
	switch {
	case result.Lines == nil:
		_, guess := w.evaluate(0, entry{})
		if guess == noValue {
			guess = 0
		}
		result.Lines = []Line{{Moves: []board.Move{w.rootMoves[0]}, Score: scoreOf(guess)}}
	case len(result.Lines) == 1 && len(pv) > 0 && pv[0] != result.Lines[0].Moves[0]:
		result.Lines = []Line{{Moves: slices.Clone(pv), Score: scoreOf(w.rootValue)}}
	}
}

// searchLines finds the n best lines at the current depth.
func (w *worker) searchLines(n int, earlier []Line) []Line {
	lines := make([]Line, n)
	for w.line = range n {
		guess := 0
		if earlier != nil {
			guess = int(earlier[w.line].Score)
		}
		value := w.aspirationSearch(guess)
		if w.stopped {
			return nil
		}
		lines[w.line] = Line{Moves: slices.Clone(w.stack[0].pv), Score: scoreOf(value)}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Compare(b.Score, a.Score) })
	for i, line := range lines {
		w.rootMoves[i] = line.Moves[0]
	}
	return lines
}

// aspirationSearch searches the root with a narrow window around a guess, and
// widens it until the value falls inside.
func (w *worker) aspirationSearch(guess int) int {
	alpha, beta, margin := -infinity, infinity, aspirationWindow
	if w.depth >= aspirationMinDepth && abs(guess) <= maxEvaluation {
		alpha, beta = guess-margin, guess+margin
	}
	root, candidates := &w.stack[0], w.rootMoves[w.line:]
	root.pv = root.pv[:0]
	for ; ; margin *= 2 {
		value := w.search(0, w.depth, alpha, beta, false)
		if len(root.pv) > 0 {
			best := slices.Index(candidates, root.pv[0])
			candidates[0], candidates[best] = candidates[best], candidates[0]
		}
		switch {
		case w.stopped || alpha < value && value < beta:
			return value
		case value <= alpha:
			alpha = max(value-margin, -infinity)
		default:
			beta = min(value+margin, infinity)
		}
	}
}
