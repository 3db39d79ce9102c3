package audit

import (
	"maps"
	"math"
	"slices"
)

// blockRows is the size of a usual batch.
const blockRows = 1000

// An orderTally describes the order of a generation's training rows.
type orderTally struct {
	pairs, sameGamePairs int64       // within blocks
	plies, labels        correlation // between neighbours
}

func (o *orderTally) merge(other *orderTally) {
	o.pairs, o.sameGamePairs = o.pairs+other.pairs, o.sameGamePairs+other.sameGamePairs
	o.plies.merge(&other.plies)
	o.labels.merge(&other.labels)
}

func (s *scanner) tallyOrder(t task) {
	order := entry(s.order, t.generation)
	for block := range slices.Chunk(s.rows.GameID, blockRows) {
		s.ids = append(s.ids[:0], block...)
		slices.Sort(s.ids)
		order.pairs += pairs(int64(len(block)))
		for i, first := 0, 0; i < len(s.ids); i++ {
			if s.ids[i] != s.ids[first] {
				first = i
			}
			order.sameGamePairs += int64(i - first)
		}
	}

	var lastPly, lastLabel int64
	for i := range s.rows.Len {
		ply := int64(min(max(s.rows.Ply[i], 0), 300))
		label, hasValue, eval, hasEval := labelsOf(&s.rows, i)
		if !hasValue && hasEval {
			label = eval
		}
		if i > 0 {
			order.plies.add(lastPly, ply)
			order.labels.add(lastLabel, label)
		}
		lastPly, lastLabel = ply, label
	}
}

func (a *auditor) judgeShuffle(rows *tally, games *gameCounts) {
	s, sorted := &a.Shuffle, false
	for _, generation := range slices.Sorted(maps.Keys(rows.order)) {
		order, counts := rows.order[generation], entry(games.generations, generation)
		s.SameGamePairs += order.sameGamePairs
		if n := float64(counts.trainRows); n > 1 {
			s.ExpectedPairs += float64(order.pairs) * float64(counts.trainPairs) / (n * (n - 1) / 2)
		}
		for _, c := range []*correlation{&order.plies, &order.labels} {
			// Chance gives a correlation of about 1 / √n.
			r := c.coefficient()
			beyondChance := math.Abs(r) > 0.02+5/math.Sqrt(float64(c.n))
			if beyondChance && !sorted || beyondChance == sorted && math.Abs(r) > math.Abs(s.NeighbourCorrelation) {
				s.NeighbourCorrelation, sorted = r, beyondChance
			}
		}
	}

	ratio := 1.0
	if s.ExpectedPairs > 0 {
		ratio = float64(s.SameGamePairs) / s.ExpectedPairs
	}
	if float64(s.SameGamePairs) > 1.2*s.ExpectedPairs+5*math.Sqrt(s.ExpectedPairs)+5 {
		a.find("shuffle", Warning, "rows of one game meet in a batch %.1f times as often as after a perfect shuffle; build the dataset again", ratio)
	}
	if sorted {
		a.find("shuffle", Warning, "neighbouring rows resemble each other in ply or label (correlation %.2f); build the dataset again", s.NeighbourCorrelation)
	}
	a.otherwise("shuffle", "rows of one game meet in a batch %.2f times as often as after a perfect shuffle", ratio)
}
