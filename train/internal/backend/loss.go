package backend

import "math"

// Of returns the loss of one score.
func (l Loss) Of(score, target float64) float64 {
	if l == BCE {
		// A float32 score rounds to 1 from here on, which must not cost infinity.
		const edge = 6e-8
		score = min(max(score, edge), 1-edge)
		return -target*math.Log(score) - (1-target)*math.Log(1-score)
	}
	return (score - target) * (score - target)
}
