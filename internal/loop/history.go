package loop

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/match"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/model"
)

// A History is a run of self-play so far, as its selfplay.json has it.
type History struct {
	Folder      `json:"-"`
	Format      int          `json:"format"`
	Recipe      string       `json:"recipe"` // a hash of the settings that a run keeps
	Play        string       `json:"play"`   // a hash of its latest games, nodes and openings, which may change
	Start       string       `json:"start"`  // "material", or the name of the first network
	Finished    bool         `json:"finished"`
	Generations []Generation `json:"generations"`
	// Gain is measured when the run ends, if a generation was promoted.
	Gain *Gain `json:"gain"`
}

// A Gain is a fresh match of a generation against the start.
type Gain struct {
	Generation int `json:"generation"`
	Match
}

// A Match has the first player's Elo, with its 95% interval.
type Match struct {
	MatchGames int     `json:"match_games"`
	Elo        float64 `json:"elo"`
	EloLow     float64 `json:"elo_low"`
	EloHigh    float64 `json:"elo_high"`
}

// String returns the Elo as in "+12 (-5 to +30)".
func (m Match) String() string {
	return fmt.Sprintf("%+.0f (%+.0f to %+.0f)", m.Elo, m.EloLow, m.EloHigh)
}

// A Generation is self-play by the best network so far, training, and a match against that network.
type Generation struct {
	Number int   `json:"generation"` // from 1; 0 stands for the start
	Games  int   `json:"games"`
	Nodes  int   `json:"nodes"`
	Rows   int64 `json:"rows"`
	Width  int   `json:"width"`

	Against int `json:"against"`
	Match
	Promoted bool `json:"promoted"`

	Seconds float64 `json:"seconds"`
	// Openings are the lines that it likes best from the start position, in SAN.
	Openings [][]string `json:"openings"`
}

// An Outcome is a History with the paths of the run's results.
type Outcome struct {
	History
	Out            string `json:"out"`
	Best           string `json:"best"`
	BestGeneration int    `json:"best_generation"`
	Net            string `json:"net"`
	Report         string `json:"report"`
}

// Outcome returns the result of the run.
func (h *History) Outcome() Outcome {
	return Outcome{*h, string(h.Folder), h.BestPath(), h.Best(), h.NetPath(), h.ReportPath()}
}

// mostElo stands for the endless lead of a player who wins every game.
const mostElo = 800

func matchOf(summary match.Summary) Match {
	elo, low, high := summary.Elo()
	bound := func(x float64) float64 { return math.Round(10*min(max(x, -mostElo), mostElo)) / 10 }
	return Match{summary.Games, bound(elo), bound(low), bound(high)}
}

// Best returns the latest generation that was promoted, or 0.
func (h *History) Best() int {
	for _, g := range slices.Backward(h.Generations) {
		if g.Promoted {
			return g.Number
		}
	}
	return 0
}

// Seconds returns the time that the generations took.
func (h *History) Seconds() (seconds float64) {
	for _, g := range h.Generations {
		seconds += g.Seconds
	}
	return seconds
}

// A Rating is the Elo of a generation over the start, with half of its 95% interval.
type Rating struct{ Elo, Margin float64 }

// Ratings adds up the matches that lead to each generation, from 0. Only winners
// are promoted, lucky ones among them, so the sums are somewhat too high.
func (h *History) Ratings() []Rating {
	ratings := []Rating{{}}
	for _, g := range h.Generations {
		base := ratings[g.Against]
		ratings = append(ratings, Rating{base.Elo + g.Elo, math.Hypot(base.Margin, (g.EloHigh-g.EloLow)/2)})
	}
	return ratings
}

// favouriteOpenings returns the beginnings of a network's three best lines from the start position.
func favouriteOpenings(ctx context.Context, network *model.Network) (lines [][]string, err error) {
	evaluation, err := search.Network(network)
	if err != nil {
		return nil, err
	}
	engine := search.New(search.Options{Evaluation: evaluation, HashMB: 1})
	for _, line := range engine.Search(ctx, search.Request{Start: board.Start(), MultiPV: 3, Nodes: 30_000}).Lines {
		var moves []string
		position := board.Start()
		for _, move := range line.Moves[:min(len(line.Moves), 6)] {
			moves = append(moves, position.SAN(move))
			position.Play(move)
		}
		lines = append(lines, moves)
	}
	return lines, ctx.Err()
}
