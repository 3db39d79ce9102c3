package baseline

import (
	"math"
	"testing"

	"github.com/chessmill/chessmill/train/internal/backend"
)

func TestTheMaterialFitFindsKnownWeights(t *testing.T) {
	truth := Fit{weights: [7]float64{0.3, 0.8, 0.9, 1.4, 2.6, 0.9, 0.1}}
	var tally Sums
	var sum float64
	const rows = 729 * 170
	for i := range rows {
		var b Balance
		for role, digits := 0, i; role < len(b); role, digits = role+1, digits/3 {
			b[role] = int8(digits%3 - 1)
		}
		b[5] *= 10
		tally.Add(b, truth.Material(b))
		sum += truth.Material(b)
	}
	for _, loss := range []backend.Loss{backend.MSE, backend.BCE} {
		got := tally.Fit(loss)
		for i, want := range truth.weights {
			if math.Abs(got.weights[i]-want) > 1e-3 || math.Abs(got.Constant-sum/rows) > 1e-9 {
				t.Fatalf("%s: got %+v", loss, got)
			}
		}
	}
}

func TestTheMaterialFitSurvivesAlmostNoData(t *testing.T) {
	var tally Sums
	if got := tally.Fit(backend.MSE); got.Material(Balance{1}) != 0.5 || got.Constant != 0.5 {
		t.Errorf("without rows: got %+v", got)
	}
	for range 1000 {
		tally.Add(Balance{0, 0, 0, 0, 1}, 1)
	}
	for _, loss := range []backend.Loss{backend.MSE, backend.BCE} {
		if score := tally.Fit(loss).Material(Balance{0, 0, 0, 0, 1}); !(score > 0.99 && score < 1) {
			t.Errorf("%s: a queen that always wins scores %g", loss, score)
		}
	}
}
