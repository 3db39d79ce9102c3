// Package baseline fits what a network has to beat: a constant, and a logistic
// function of the material, and of the ratings if the network is told those.
package baseline

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// Rows is how many training rows the baselines are fitted on: plenty for seven numbers.
const Rows = 250_000

// A Balance is how many more pawns, knights, bishops, rooks and queens the mover has,
// and last the mover's lead in rating, in steps of ratingStep.
type Balance [6]int8

const ratingStep = 20

// With returns the balance with the lead that a pair of ratings gives, if both are known.
func (b Balance) With(r encode.Ratings) Balance {
	if r[0] > 0 && r[1] > 0 {
		b[5] = int8(min(max(math.Round((float64(r[0])-float64(r[1]))/ratingStep), -100), 100))
	}
	return b
}

// BalanceOf counts the pieces of a board in the mover's view.
func BalanceOf(planes *encode.Planes) Balance {
	var b Balance
	for role := range 5 {
		b[role] = int8(bits.OnesCount64(planes[role]) - bits.OnesCount64(planes[6+role]))
	}
	return b
}

// Pawns returns the balance in pawns, by the pieces' textbook values.
func (b Balance) Pawns() int {
	return int(b[0]) + 3*int(b[1]) + 3*int(b[2]) + 5*int(b[3]) + 9*int(b[4])
}

// A Fit holds both baselines.
type Fit struct {
	Constant float64    // the mean target
	weights  [7]float64 // of the balance, then the bias
}

func (b Balance) terms() [7]float64 {
	return [7]float64{float64(b[0]), float64(b[1]), float64(b[2]), float64(b[3]), float64(b[4]), float64(b[5]) / 10, 1}
}

// Material returns the expected score for a balance.
func (f *Fit) Material(b Balance) float64 {
	sum := 0.0
	for i, term := range b.terms() {
		sum += f.weights[i] * term
	}
	return sigmoid(sum)
}

// Sums adds up the targets by balance, of which real games have a few thousand.
type Sums struct {
	index  map[Balance]int
	groups []materialGroup // in order of appearance, so that sums repeat exactly
}

type materialGroup struct {
	balance   Balance
	rows, sum float64
}

// Add adds a row.
func (t *Sums) Add(b Balance, target float64) {
	i, ok := t.index[b]
	if !ok {
		if t.index == nil {
			t.index = map[Balance]int{}
		}
		i, t.index[b] = len(t.groups), len(t.groups)
		t.groups = append(t.groups, materialGroup{balance: b})
	}
	t.groups[i].rows++
	t.groups[i].sum += target
}

// Fit returns the baselines with the least loss, by Gauss-Newton steps.
func (t *Sums) Fit(loss backend.Loss) *Fit {
	f := &Fit{Constant: 0.5}
	var rows, sum float64
	for _, g := range t.groups {
		rows, sum = rows+g.rows, sum+g.sum
	}
	if rows > 0 {
		f.Constant = sum / rows
	}
	for range 100 {
		step := t.newtonStep(f, loss)
		for i := range f.weights {
			f.weights[i] -= step[i]
		}
		if max(slices.Max(step), -slices.Min(step)) < 1e-9 {
			break
		}
	}
	return f
}

func (t *Sums) newtonStep(f *Fit, loss backend.Loss) []float64 {
	// A weak pull towards 0 keeps the weights finite on a handful of games.
	const ridge = 0.01
	n := len(f.weights)
	gradient, curvature := mat.NewVecDense(n, nil), mat.NewSymDense(n, nil)
	for i, weight := range f.weights {
		gradient.SetVec(i, ridge*weight)
		curvature.SetSym(i, i, ridge)
	}
	for _, g := range t.groups {
		score, terms := f.Material(g.balance), g.balance.terms()
		slope, factor := score*(1-score), 1.0
		if loss == backend.MSE {
			factor = slope
		}
		x := mat.NewVecDense(n, terms[:])
		gradient.AddScaledVec(gradient, factor*(g.rows*score-g.sum), x)
		curvature.SymRankOne(curvature, factor*slope*g.rows, x)
	}
	step := make([]float64, n)
	if mat.NewVecDense(n, step).SolveVec(curvature, gradient) != nil {
		clear(step)
	}
	// Far from the optimum a whole step can overshoot.
	if longest := max(slices.Max(step), -slices.Min(step)); longest > 1 {
		for i := range step {
			step[i] /= longest
		}
	}
	return step
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
