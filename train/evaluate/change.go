package evaluate

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Change is how far one error lies above another, as a fraction of the other,
// with its 95% interval over games. Below 0 is better.
type Change struct {
	Change float64 `json:"change"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// Better reports whether the error is surely the lower one. A nil Change never is.
func (c *Change) Better() bool { return c != nil && c.High < 0 }

// Worse reports whether the error is surely the higher one.
func (c *Change) Worse() bool { return c != nil && c.Low > 0 }

// String returns "-1.2% (-3.1% to +0.7%)", or a dash for a nil Change.
func (c *Change) String() string {
	if c == nil {
		return "-"
	}
	return fmt.Sprintf("%+.1f%% (%+.1f%% to %+.1f%%)", 100*c.Change, 100*c.Low, 100*c.High)
}

// Words says how an error compares with that of the named rival, as in
// "beats material: its error is 3.2% lower (95% interval 1.0% to 5.4%)".
func (c *Change) Words(rival string) string {
	switch {
	case c == nil:
		return fmt.Sprintf("cannot be compared with %s, which takes %d games or more", rival, fewestGames)
	case c.Better():
		return fmt.Sprintf("beats %s: its error is %.1f%% lower (95%% interval %.1f%% to %.1f%%)", rival, -100*c.Change, -100*c.High, -100*c.Low)
	case c.Worse():
		return fmt.Sprintf("fails to beat %s: its error is %.1f%% higher (95%% interval %.1f%% to %.1f%%)", rival, 100*c.Change, 100*c.Low, 100*c.High)
	}
	return fmt.Sprintf("cannot be told from %s: its error differs by %+.1f%% (95%% interval %+.1f%% to %+.1f%%)", rival, 100*c.Change, 100*c.Low, 100*c.High)
}

// RatingsVerdict words a change against the fit to material and ratings.
func (c *Change) RatingsVerdict() Verdict {
	return Verdict{c.Better(), "It " + c.Words("material with the ratings") + "."}
}

const (
	// mostSums bounds GameSums. Further games join earlier ones, which leaves an interval valid.
	mostSums = 1024
	// fewestGames is the least that gives an interval worth stating.
	fewestGames = 10
)

// GameSums holds losses summed by game. The rows of a game are not independent,
// so an interval must count games.
type GameSums []float64

// Add adds a loss to the game with the given number.
func (s *GameSums) Add(game int, loss float64) {
	game %= mostSums
	for len(*s) <= game {
		*s = append(*s, 0)
	}
	(*s)[game] += loss
}

// Against compares the losses with others on the same rows, by a jackknife on the
// logarithm of their ratio. It returns nil if there are too few games.
func (s GameSums) Against(base GameSums) *Change {
	if len(s) != len(base) {
		return nil
	}
	var sum, baseSum float64
	for game := range s {
		sum, baseSum = sum+s[game], baseSum+base[game]
	}
	ratio := math.Log(sum / baseSum)
	var games, shifts, squares float64
	for game := range s {
		if s[game] > 0 || base[game] > 0 {
			shift := math.Log((sum-s[game])/(baseSum-base[game])) - ratio
			games, shifts, squares = games+1, shifts+shift, squares+shift*shift
		}
	}
	if games < fewestGames {
		return nil
	}
	deviation := math.Sqrt(max(squares-shifts*shifts/games, 0) * (games - 1) / games)
	margin := deviation * distuv.StudentsT{Sigma: 1, Nu: games - 1}.Quantile(0.975)
	if high := math.Expm1(ratio + margin); finite(high) && finite(ratio) {
		return &Change{math.Expm1(ratio), math.Expm1(ratio - margin), high}
	}
	return nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// A Verdict says in words how a network does.
type Verdict struct {
	Good bool   `json:"good"`
	Text string `json:"text"`
}
