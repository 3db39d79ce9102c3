package search

import "math"

// wholePly is a half-move, in the unit of reductions.
const wholePly = 100

// lmrTable is indexed by depth and by the number of moves tried.
var lmrTable = func() (table [64][64]int16) {
	for depth := 1; depth < 64; depth++ {
		for tried := 1; tried < 64; tried++ {
			table[depth][tried] = lmrBase + int16(lmrFactor*math.Log(float64(depth))*math.Log(float64(tried)))
		}
	}
	return table
}()

func baseReduction(depth, tried int) int { return int(lmrTable[min(depth, 63)][min(tried, 63)]) }

// lmr returns by how many half-moves the first search of a late move is shortened. next is its frame.
func (n *node) lmr(m *candidate, next *frame) int {
	r := baseReduction(n.depth, n.tried) - wholePly*(count(n.pvNode)+count(n.inCheck)) +
		lmrCutNode*count(n.cutNode) + lmrManyCutoffs*count(next.cutoffs > 2) - min(abs(n.correction), lmrMaxCorrection)
	if !m.quiet {
		return r/wholePly - 1
	}
	r += lmrNotImproving*count(!n.improving) + wholePly*(count(n.noisyTT)-count(m.Move == n.killer))
	return (r - m.history/lmrHistoryDivisor) / wholePly
}

// reducedDepth is about what LMR would leave the next move, if it has this history score.
func (n *node) reducedDepth(history int) int {
	return max(n.depth-1-(baseReduction(n.depth, n.tried+1)-history/lmrHistoryDivisor)/wholePly, 0)
}
