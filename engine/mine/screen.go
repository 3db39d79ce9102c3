package mine

import "github.com/chessmill/chessmill/board"

// Screen is a short search before the full one. Only positions that it shows
// to be near the bounds go on.
type Screen struct {
	Nodes int64 // 0: no screening
	// Margin is how many centipawns a score may be short of its bound. 250
	// suits the default rules.
	Margin int
}

// passes tells whether a full search might yet keep the position.
func (s Screen) passes(r *Rules, p *board.Position, a *analysis) bool {
	if !a.hasBothLines() {
		return true
	}
	best, second, tiers := int(a.Best), int(a.Second), r.tiers()
	lowest := tiers[2]
	// The highest second score that can be kept is the one allowed beside a mate.
	highest := max(tiers[0].MaxSecond, tiers[1].MaxSecond, lowest.MaxSecond, min(2000, 2*tiers[0].MaxSecond))
	// Most positions with one good move are plain recaptures.
	obvious := p.IsCapture(a.PV[0]) && !a.bestChanged && best-second >= lowest.gap() && !r.KeepObviousCaptures
	return best+s.Margin >= lowest.MinBest && best-second+s.Margin >= lowest.gap() &&
		second-s.Margin <= highest && !obvious
}
