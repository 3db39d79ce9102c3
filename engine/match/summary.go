package match

import (
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/ending"
)

// A Summary counts games, from the first player's point of view.
type Summary struct {
	Players [2]string `json:"players"`
	Games   int       `json:"games"`
	Plies   int       `json:"plies"`
	// Positions counts the half-moves that the engines chose.
	Positions int `json:"positions"`
	Wins      int `json:"wins"`
	Draws     int `json:"draws"`
	Losses    int `json:"losses"`
	// Pairs counts the pairs of games in which the first player made 0, ½, 1, 1½ and 2 points.
	Pairs   [5]int                `json:"pairs"`
	Endings map[ending.Reason]int `json:"endings"`
	// The games that each player ended by a fault, and by running out of time.
	Faults       [2]int `json:"faults"`
	TimeForfeits [2]int `json:"time_forfeits"`

	// Openings counts the different positions from which the engines began.
	Openings int `json:"openings"`

	// Repeats counts the games that are left out of all these figures and of the
	// outputs, since they or the other game of their pair came before.
	Repeats int `json:"repeats"`
	// OutOfOpenings says that the event ended early, as only repeats were left.
	OutOfOpenings bool `json:"out_of_openings"`

	// The outputs, and the rows that they got if they hold rows.
	Out       string   `json:"out"`
	Dataset   string   `json:"dataset,omitempty"`
	InFile    *Written `json:"in_file,omitempty"`
	InDataset *Written `json:"in_dataset,omitempty"`

	lastHalfPoints int
	seen           map[uint64]bool
}

func newSummary(first, second string) Summary {
	return Summary{Players: [2]string{first, second}, Endings: map[ending.Reason]int{}, seen: map[uint64]bool{}}
}

// An outcome is what a summary needs of a game.
type outcome struct {
	HalfPoints       int // of the first player, or -1 without a result
	Plies, Positions int
	Ending           ending.Reason
	Opening          uint64 // the hash of the position that the engines took over
	ToMove           int    // the player whose turn it was at the end
}

// outcome takes the side that the first player had.
func (g *game) outcome(first board.Color) outcome {
	o := outcome{
		Plies: len(g.moves), Positions: len(g.moves) - g.openingPlies, Ending: g.ending, Opening: g.openingHash(),
		ToMove: int(g.start.Turn()^first) ^ len(g.moves)%2,
	}
	switch g.result {
	case board.WinFor(first):
		o.HalfPoints = 2
	case board.Draw:
		o.HalfPoints = 1
	case board.NoResult:
		o.HalfPoints = -1
	}
	return o
}

func (s *Summary) add(o outcome) {
	switch o.HalfPoints {
	case 2:
		s.Wins++
	case 1:
		s.Draws++
	case 0:
		s.Losses++
	}
	s.Games++
	if s.Games%2 == 0 && min(s.lastHalfPoints, o.HalfPoints) >= 0 {
		s.Pairs[s.lastHalfPoints+o.HalfPoints]++
	}
	s.lastHalfPoints = o.HalfPoints
	s.Plies += o.Plies
	s.Positions += o.Positions
	s.Endings[o.Ending]++
	s.seen[o.Opening] = true
	s.Openings = len(s.seen)
	switch o.Ending {
	case Fault:
		s.Faults[o.ToMove]++
	case TimeForfeit:
		s.TimeForfeits[o.ToMove]++
	}
}

// Score returns the first player's share of the points.
func (s *Summary) Score() float64 {
	return (float64(s.Wins) + float64(s.Draws)/2) / float64(s.Games)
}

// Elo returns how much stronger the first player is, with a 95% interval. Where
// the games set no bound, as when one player wins them all, a figure is infinite.
//
// The two games of an opening are not independent, so the interval comes from
// the spread of the pairs. It is Wilson's, which also holds near 0% and 100%.
func (s *Summary) Elo() (elo, lowest, highest float64) {
	// A prior of one pair, half won and half lost, keeps the variance above 0
	// when all pairs end alike.
	score, pairs := s.Score(), 0.0
	squares := (score*score + (1-score)*(1-score)) / 2
	for halfPoints, n := range s.Pairs {
		deviation := float64(halfPoints)/4 - score
		pairs, squares = pairs+float64(n), squares+float64(n)*deviation*deviation
	}
	if pairs == 0 {
		return eloOf(score), math.Inf(-1), math.Inf(1)
	}
	// The effective sample size: how many win-or-loss games would have this variance, but at least the pairs.
	trials := max(score*(1-score)*pairs*(pairs+1)/squares, pairs)

	const z = 1.959964
	pull := z * z / trials
	centre := (score + pull/2) / (1 + pull)
	margin := math.Sqrt(pull*score*(1-score)+pull*pull/4) / (1 + pull)
	return eloOf(score), eloOf(centre - margin), eloOf(centre + margin)
}

func eloOf(score float64) float64 {
	const rounding = 1e-12
	switch {
	case score < rounding:
		return math.Inf(-1)
	case score > 1-rounding:
		return math.Inf(1)
	}
	return 400 * math.Log10(score/(1-score))
}
