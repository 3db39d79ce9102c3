package evaluate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/chessmill/chessmill/train/internal/backend"
)

// MoveFigures say how well the moves that were played are foreseen. An engine has only Top1.
type MoveFigures struct {
	Rows int64 `json:"rows"`
	// Top1 and Top3 are the shares of them that were the likeliest move, and among the likeliest three.
	Top1    float64  `json:"top1"`
	Top3    *float64 `json:"top3"`
	LogLoss *float64 `json:"log_loss"`
	// Random is the Top1 of a legal move that is drawn at random.
	Random float64 `json:"random"`

	top3, logLoss float64
}

// Add takes in a guess. Its LogLoss is NaN if that is unknown, and then so is any Rank but 1.
func (f *MoveFigures) Add(g backend.Guess) {
	f.Rows, f.logLoss, f.Random = f.Rows+1, f.logLoss+g.LogLoss, f.Random+1/float64(g.Moves)
	if g.Rank == 1 {
		f.Top1++
	}
	if g.Rank <= 3 {
		f.top3++
	}
}

// Finish turns the sums into means.
func (f *MoveFigures) Finish() {
	n := float64(max(f.Rows, 1))
	if f.Top1, f.Random = f.Top1/n, f.Random/n; !math.IsNaN(f.logLoss) {
		f.Top3, f.LogLoss = new(f.top3/n), new(f.logLoss/n)
	}
}

// Verdict says how the subject, such as "the network", does on some rows.
func (f *MoveFigures) Verdict(subject, rows string) Verdict {
	return Verdict{f.Rows >= 100 && f.Top1 > 1.5*f.Random, fmt.Sprintf(
		"In %s, %s foresees %.1f%% of the moves that were played; a random legal move would be right in %.1f%%.", rows, subject, 100*f.Top1, 100*f.Random)}
}

// Moves has the figures of all rows with a move, and of groups of them.
type Moves struct {
	MoveFigures
	ByRating []MoveBand  `json:"by_rating"`
	ByPhase  []MovePhase `json:"by_phase"`
	// LossByGame is for further comparisons on the same rows, and nil if those cannot be trusted.
	LossByGame GameSums `json:"-"`
}

// A MoveBand is the moves of players rated From to To. Both are 0 for those without a rating.
type MoveBand struct {
	From int `json:"from"`
	To   int `json:"to"`
	MoveFigures
}

// A MovePhase is the moves of the opening, the middlegame or the endgame.
type MovePhase struct {
	Name string `json:"name"`
	MoveFigures
}

const moveBandWidth = 200

func (m *Moves) add(g backend.Guess, rating int16, phase int) {
	var band MoveBand
	if rating > 0 {
		band.From = int(rating) / moveBandWidth * moveBandWidth
		band.To = band.From + moveBandWidth - 1
	}
	place, found := slices.BinarySearchFunc(m.ByRating, band, func(a, b MoveBand) int { return cmp.Compare(a.To, b.To) })
	if !found {
		m.ByRating = slices.Insert(m.ByRating, place, band)
	}
	for _, name := range phaseNames[len(m.ByPhase):] {
		m.ByPhase = append(m.ByPhase, MovePhase{Name: name})
	}
	m.Add(g)
	m.ByRating[place].Add(g)
	m.ByPhase[phase].Add(g)
}

func (m *Moves) finish() {
	m.Finish()
	for i := range m.ByRating {
		m.ByRating[i].Finish()
	}
	for i := range m.ByPhase {
		m.ByPhase[i].Finish()
	}
}

// Outcomes measures the chances of a win, a draw and a loss against the results.
type Outcomes struct {
	Rows    int64   `json:"rows"`
	LogLoss float64 `json:"log_loss"`
	// Calibration has the bins of the mover's wins, of draws and of the mover's losses.
	Calibration [3][]Bin `json:"calibration"`

	bins [3]Calibration
}

// add takes a result of 1, 0 or −1.
func (o *Outcomes) add(chances [3]float64, result int8) {
	o.Rows, o.LogLoss = o.Rows+1, o.LogLoss-math.Log(max(chances[1-result], 1e-9))
	var happened [3]float64
	happened[1-result] = 1
	for k, chance := range chances {
		o.bins[k].Add(chance, happened[k])
	}
}

func (o *Outcomes) finish() {
	o.LogLoss /= float64(o.Rows)
	for k := range o.bins {
		o.Calibration[k] = o.bins[k].Bins()
	}
}
