package match

import (
	"errors"
	"math"
	"slices"
)

// An SPRT is a generalised sequential probability ratio test on pairs of games.
// H0 is that the first player leads by Elo0, and H1 that it leads by Elo1.
type SPRT struct {
	Elo0, Elo1 float64
	// The chances of accepting H1 when H0 is true, and H0 when H1 is.
	Alpha, Beta float64
	// Logistic takes the bounds as ordinary Elo, rather than normalised Elo.
	Logistic bool
}

// Check refuses a test that could not decide.
func (t *SPRT) Check() error {
	const widest = 200 // the iteration for normalised Elo diverges not far beyond
	if !(-widest <= t.Elo0 && t.Elo0 < t.Elo1 && t.Elo1 <= widest) {
		return errors.New("an SPRT needs two Elo figures from -200 to 200, the lower first, such as 0,5")
	}
	if !(t.Alpha > 0 && t.Beta > 0 && t.Alpha+t.Beta < 1) {
		return errors.New("alpha and beta must be above 0 and add up to less than 1, such as 0.05 each")
	}
	return nil
}

// Bounds returns the log-likelihood ratios at which H0 and H1 are accepted.
func (t *SPRT) Bounds() (lower, upper float64) {
	return math.Log(t.Beta / (1 - t.Alpha)), math.Log((1 - t.Beta) / t.Alpha)
}

// Verdict returns "H0" or "H1", or "" while the test goes on.
func (t *SPRT) Verdict(pairs [5]int) string {
	lower, upper := t.Bounds()
	switch llr := t.LLR(pairs); {
	case llr <= lower:
		return "H0"
	case llr >= upper:
		return "H1"
	}
	return ""
}

// LLR returns the log-likelihood ratio of H1 to H0, as fishtest computes it.
func (t *SPRT) LLR(pairs [5]int) (llr float64) {
	if pairs == [5]int{} {
		return 0
	}
	const unseen = 0.001 // so that no outcome is impossible
	var observed pentanomial
	total := 0.0
	for i, n := range pairs {
		observed[i] = max(float64(n), unseen)
		total += observed[i]
	}
	for i := range observed {
		observed[i] /= total
	}
	fit := observed.fitNormalised
	if t.Logistic {
		fit = observed.fitLogistic
	}
	h0, h1 := fit(t.Elo0), fit(t.Elo1)
	for i, share := range observed {
		llr += total * share * math.Log(h1[i]/h0[i])
	}
	return llr
}

// A pentanomial has a figure for each of a pair's scores: 0, ¼, ½, ¾ and 1.
type pentanomial [5]float64

func pairScore(i int) float64 { return float64(i) / 4 }

// fitLogistic returns the likeliest distribution whose mean is the score that elo predicts.
func (p pentanomial) fitLogistic(elo float64) pentanomial {
	var d pentanomial
	for i := range d {
		d[i] = pairScore(i) - 1/(1+math.Pow(10, -elo/400))
	}
	return p.fit(d)
}

// fitNormalised returns the likeliest distribution whose mean exceeds ½ by a
// given multiple of its deviation. That is not linear, so it is approached in steps.
func (p pentanomial) fitNormalised(elo float64) pentanomial {
	multiple := math.Sqrt2 * elo * math.Ln10 / 800
	q := pentanomial{0.2, 0.2, 0.2, 0.2, 0.2}
	for range 10 {
		mean, deviation := q.moments()
		var d pentanomial
		for i := range d {
			z := (pairScore(i) - mean) / deviation
			d[i] = pairScore(i) - 0.5 - multiple*deviation*(1+z*z)/2
		}
		if slices.Min(d[:]) >= 0 || slices.Max(d[:]) <= 0 { // no distribution fits
			break
		}
		q = p.fit(d)
	}
	return q
}

func (p pentanomial) moments() (mean, deviation float64) {
	for i, chance := range p {
		mean += chance * pairScore(i)
	}
	variance := 0.0
	for i, chance := range p {
		variance += chance * (pairScore(i) - mean) * (pairScore(i) - mean)
	}
	return mean, math.Sqrt(variance)
}

// fit returns the distribution under which p is likeliest, of those that give d
// a mean of 0. It is p / (1 + θd), for a Lagrange multiplier θ found by bisection.
func (p pentanomial) fit(d pentanomial) (q pentanomial) {
	low, high := -1/slices.Max(d[:]), -1/slices.Min(d[:])
	for range 64 {
		theta, mean := (low+high)/2, 0.0
		for i := range q {
			q[i] = p[i] / (1 + theta*d[i])
			mean += q[i] * d[i]
		}
		if mean > 0 {
			low = theta
		} else {
			high = theta
		}
	}
	return q
}
