package mine

import (
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/uci"
)

// Shallower iterations change their mind too easily to say anything about a position.
const minComplexityDepth = 4

// analysis is what a search for the two best moves has shown so far.
type analysis struct {
	Best, Second board.Score // for the side to move; NoScore until reported
	PV           []board.Move
	Depth        int
	Time         time.Duration
	// Complexity counts how often the engine changed its best move.
	Complexity int

	lastBest    board.Move // the best move of the last report that counted for complexity
	bestChanged bool       // the best move has changed, at any depth
}

func newAnalysis() analysis { return analysis{Best: board.NoScore, Second: board.NoScore} }

func (a *analysis) hasBothLines() bool { return a.Best != board.NoScore && a.Second != board.NoScore }

// add takes in one report. If mayStop is set, it returns the reason to stop
// the search here, if there is one.
func (a *analysis) add(line uci.Line, rules *Rules, mayStop bool) verdict {
	if !line.Complete || line.MultiPV > 2 {
		return undecided
	}
	a.Depth, a.Time = line.Depth, line.Time
	if line.MultiPV == 2 {
		a.Second = line.Score
	} else {
		a.bestChanged = a.bestChanged || a.PV != nil && a.PV[0] != line.PV[0]
		a.Best, a.PV = line.Score, line.PV
		if mayStop && rules.scoreHopeless(a) {
			return lowScore
		}
		if line.Depth >= minComplexityDepth && !line.Bound {
			if a.lastBest != board.NoMove && a.lastBest != line.PV[0] {
				a.Complexity++
			}
			a.lastBest = line.PV[0]
		}
	}
	if mayStop && rules.gapHopeless(a) {
		return smallGap
	}
	return undecided
}
