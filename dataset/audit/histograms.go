package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/pgn"
)

const openingCount = 15

var (
	resultNames = [...]string{"1-0", "1/2-1/2", "0-1", "unknown"}
	start       = board.Start()
)

// A scale counts numbers in bins of one width. The bins at the ends are open.
type scale struct {
	low, width int
	counts     []int64
}

func (s *scale) add(x int) { s.counts[min(max(x-s.low, 0)/s.width, len(s.counts)-1)]++ }

// bins labels each bin by its lowest number, and returns none if all are empty.
func (s *scale) bins(label func(low int) string) []Bin {
	bins := []Bin{}
	if slices.Max(s.counts) > 0 {
		for i, n := range s.counts {
			bins = append(bins, Bin{label(s.low + i*s.width), n})
		}
	}
	return bins
}

type histograms struct {
	results, evals, plies, ratings scale
	openings                       map[[2]board.Move]int64 // games by their first two half-moves
}

func newHistograms() histograms {
	return histograms{
		results:  scale{0, 1, make([]int64, len(resultNames))},
		evals:    scale{-850, 100, make([]int64, 17)},
		plies:    scale{0, 10, make([]int64, 17)},
		ratings:  scale{600, 200, make([]int64, 13)},
		openings: map[[2]board.Move]int64{},
	}
}

func (h *histograms) addRow(rows *dataset.Batch, i int, view board.Color) {
	h.results.add(1 - int(rows.Result[i])) // NoResult lands in the last bin
	h.plies.add(int(rows.Ply[i]))
	if eval := rows.Eval[i]; eval != board.NoScore {
		h.evals.add(int(eval.For(view)))
	}
	for _, rating := range [...]int16{rows.WhiteElo[i], rows.BlackElo[i]} {
		if rating > 0 {
			h.ratings.add(int(rating))
		}
	}
}

func (h *histograms) addGame(game *pgn.Game) {
	if len(game.Moves) < 2 {
		return
	}
	var opening [2]board.Move // stays empty for a game from another position
	if game.Start.Hash() == start.Hash() {
		opening = [2]board.Move(game.Moves)
	}
	h.openings[opening]++
}

func (h *histograms) scales() []*scale { return []*scale{&h.results, &h.evals, &h.plies, &h.ratings} }

func (h *histograms) merge(other *histograms) {
	for k, s := range h.scales() {
		for i, n := range other.scales()[k].counts {
			s.counts[i] += n
		}
	}
	for opening, n := range other.openings {
		h.openings[opening] += n
	}
}

func (h *histograms) labelled() Histograms {
	return Histograms{
		Results:  h.results.bins(func(i int) string { return resultNames[i] }),
		Evals:    openEnds(h.evals.bins(func(low int) string { return fmt.Sprint((low + 50) / 100) }), "≤-8"),
		Plies:    openEnds(h.plies.bins(func(low int) string { return fmt.Sprint(low) }), "0"),
		Ratings:  openEnds(h.ratings.bins(func(low int) string { return fmt.Sprint(low) }), "<800"),
		Openings: h.openingBins(),
	}
}

// openEnds names the first bin, and marks the last as holding all beyond it.
func openEnds(bins []Bin, first string) []Bin {
	if len(bins) > 0 {
		bins[0].Label, bins[len(bins)-1].Label = first, "≥"+bins[len(bins)-1].Label
	}
	return bins
}

func (h *histograms) openingBins() []Bin {
	bins := []Bin{}
	for opening, games := range h.openings {
		label := "other start"
		if position := start; opening[0] != board.NoMove {
			label = position.SAN(opening[0])
			position.Play(opening[0])
			label += " " + position.SAN(opening[1])
		}
		bins = append(bins, Bin{label, games})
	}
	slices.SortFunc(bins, func(a, b Bin) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Label, b.Label)) })
	if len(bins) <= openingCount+1 {
		return bins
	}
	rest := Bin{Label: "the rest"}
	for _, bin := range bins[openingCount:] {
		rest.Count += bin.Count
	}
	return append(bins[:openingCount], rest)
}
