package bench

// rounds is how often the sides of a comparison take turns.
const rounds = 3

// bestRates runs the measurements in turn, several times, and returns the highest
// rate of each. The best rate is the one that other work disturbed least.
func bestRates(measure ...func() float64) []float64 {
	best := make([]float64, len(measure))
	for range rounds {
		for i, rate := range measure {
			best[i] = max(best[i], rate())
		}
	}
	return best
}
