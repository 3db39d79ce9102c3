package train

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// baselineRows is how many training rows the baselines are fitted on: plenty for six numbers.
const baselineRows = 250_000

// A balance is how many more pawns, knights, bishops, rooks and queens the view's side has.
type balance [5]int8

func balanceOf(planes *encode.Planes) balance {
	var b balance
	for role := range b {
		b[role] = int8(bits.OnesCount64(planes[role]) - bits.OnesCount64(planes[6+role]))
	}
	return b
}

// baselines are what a network has to beat: the mean target, and a logistic
// function of the balance.
type baselines struct {
	constant float64
	weights  [6]float64 // of the five roles, then the bias
}

func (b balance) terms() [6]float64 {
	return [6]float64{float64(b[0]), float64(b[1]), float64(b[2]), float64(b[3]), float64(b[4]), 1}
}

func (f *baselines) material(b balance) float64 {
	sum := 0.0
	for i, term := range b.terms() {
		sum += f.weights[i] * term
	}
	return sigmoid(sum)
}

// A materialSums sums the targets by balance, of which real games have a few thousand.
type materialSums struct {
	index  map[balance]int
	groups []materialGroup // in order of appearance, so that sums repeat exactly
}

type materialGroup struct {
	balance   balance
	rows, sum float64
}

func (t *materialSums) add(b balance, target float64) {
	i, ok := t.index[b]
	if !ok {
		if t.index == nil {
			t.index = map[balance]int{}
		}
		i, t.index[b] = len(t.groups), len(t.groups)
		t.groups = append(t.groups, materialGroup{balance: b})
	}
	t.groups[i].rows++
	t.groups[i].sum += target
}

// fit returns the baselines with the least loss, by Gauss-Newton steps.
func (t *materialSums) fit(loss backend.Loss) *baselines {
	f := &baselines{constant: 0.5}
	var rows, sum float64
	for _, g := range t.groups {
		rows, sum = rows+g.rows, sum+g.sum
	}
	if rows > 0 {
		f.constant = sum / rows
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

func (t *materialSums) newtonStep(f *baselines, loss backend.Loss) []float64 {
	// A weak pull towards 0 keeps the weights finite on a handful of games.
	const ridge = 0.01
	n := len(f.weights)
	gradient, curvature := mat.NewVecDense(n, nil), mat.NewSymDense(n, nil)
	for i, weight := range f.weights {
		gradient.SetVec(i, ridge*weight)
		curvature.SetSym(i, i, ridge)
	}
	for _, g := range t.groups {
		score, terms := f.material(g.balance), g.balance.terms()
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

func lossOf(loss backend.Loss, score, target float64) float64 {
	if loss == backend.BCE {
		// A float32 score rounds to 1 from here on, which must not cost infinity.
		const edge = 6e-8
		score = min(max(score, edge), 1-edge)
		return -target*math.Log(score) - (1-target)*math.Log(1-score)
	}
	return (score - target) * (score - target)
}
