package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/loop"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// GenerationsVerdict says in a sentence what a run of self-play has come to.
func GenerationsVerdict(h *loop.History) (good bool, text string) {
	switch best, gain := h.Best(), h.Gain; {
	case best == 0:
		return false, fmt.Sprintf("No generation has beaten %s yet. Give the run more time.", h.Start)
	case gain == nil || gain.Generation != best:
		return false, fmt.Sprintf("The best network so far is that of generation %d. Its gain is measured when the run ends.", best)
	case gain.EloLow <= 0:
		return false, fmt.Sprintf("The best network, of generation %d, does not clearly beat %s: its Elo is %v in %d games. Give the run more time.", best, h.Start, gain, gain.MatchGames)
	default:
		return true, fmt.Sprintf("The best network, of generation %d, beats %s: its Elo is %v in %d games.", best, h.Start, gain, gain.MatchGames)
	}
}

// Generations returns the report of a run of self-play.
func Generations(h *loop.History) *Page {
	p := &Page{Title: "Learning by self-play"}
	s := summary{Lead: "The network has not clearly learnt yet.", Use: input.Stored(h.BestPath()) + " in chessmill, or net.bin with net.json beside it in your own engine"}
	if s.Good, s.Detail = GenerationsVerdict(h); s.Good {
		s.Lead = "The network has learnt."
	} else if h.Best() > 0 && !h.Finished {
		s.Lead = "The run is under way."
	}
	s.Next = []step{
		{"Play against it", command("play --model", h.BestPath())},
		{"Measure its strength", command("match", h.BestPath()) + " builtin --nodes 2000 --games 400"},
		{"Go on, with any other flags that the run had", command(fmt.Sprintf("run --selfplay --minutes %.0f --out", max(h.Seconds()/30, 10)), string(h.Folder))},
	}
	p.summary(s)
	p.Heading("Strength")
	ratings, elo := h.Ratings(), Line{Name: "each generation", X: []float64{0}, Y: []float64{0}, Margin: []float64{0}}
	var table, openings [][]string
	var minutes float64
	var liked []string
	for _, g := range h.Generations {
		minutes += g.Seconds / 60
		elo.X, elo.Y, elo.Margin = append(elo.X, minutes), append(elo.Y, ratings[g.Number].Elo), append(elo.Margin, ratings[g.Number].Margin)
		table = append(table, []string{
			fmt.Sprint(g.Number), fmt.Sprintf("%.1f", minutes), Thousands(g.Games), Thousands(g.Nodes), fmt.Sprint(g.Width),
			g.String(), map[bool]string{true: "yes", false: "no"}[g.Promoted],
		})
		if start := g.Openings[0][:min(len(g.Openings[0]), 2)]; g.Promoted && (!slices.Equal(start, liked) || g.Number == h.Best()) {
			var others []string
			for _, line := range g.Openings[1:] {
				others = append(others, numbered(line[:1]))
			}
			liked, openings = start, append(openings, []string{fmt.Sprint("generation ", g.Number), numbered(g.Openings[0]) + "; or " + strings.Join(others, " or ")})
		}
	}
	p.Charts(Chart{Title: "Elo over " + h.Start + ", with 95% intervals", XLabel: "minutes", YLabel: "Elo", Lines: []Line{elo}})
	p.Text("Each generation plays the best one before it, from openings that it did not train on, and is promoted if it wins. " +
		"The chart adds up those matches. Lucky winners are promoted too, and a gain over a close relative is larger than over others, so the sum is too high.")
	p.Heading("Favourite openings")
	p.Text("A generation is listed if it was promoted, and its first two moves differ from the last one's.")
	p.Table(nil, openings)
	p.Heading("Generations")
	p.Table([]string{"Generation", "Minutes", "Games", "Nodes", "Width", "Elo (95% interval)", "Promoted"}, table)
	return p
}

// numbered writes moves from the start position as players do.
func numbered(moves []string) string {
	var words []string
	for i, move := range moves {
		if i%2 == 0 {
			move = fmt.Sprintf("%d.\u00a0%s", i/2+1, move)
		}
		words = append(words, move)
	}
	return strings.Join(words, " ")
}
