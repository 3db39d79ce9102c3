package train

import (
	"math"
	"testing"

	"github.com/chessmill/chessmill/train/internal/backend"
)

func TestTheMaterialFitFindsKnownWeights(t *testing.T) {
	truth := baselines{weights: [6]float64{0.3, 0.8, 0.9, 1.4, 2.6, 0.1}}
	var tally materialSums
	var sum float64
	const rows = 243 * 500
	for i := range rows {
		var b balance
		for role, digits := 0, i; role < len(b); role, digits = role+1, digits/3 {
			b[role] = int8(digits%3 - 1)
		}
		tally.add(b, truth.material(b))
		sum += truth.material(b)
	}
	for _, loss := range []backend.Loss{backend.MSE, backend.BCE} {
		got := tally.fit(loss)
		for i, want := range truth.weights {
			if math.Abs(got.weights[i]-want) > 1e-3 || math.Abs(got.constant-sum/rows) > 1e-9 {
				t.Fatalf("%s: got %+v", loss, got)
			}
		}
	}
}

func TestTheMaterialFitSurvivesAlmostNoData(t *testing.T) {
	var tally materialSums
	if got := tally.fit(backend.MSE); got.material(balance{1}) != 0.5 || got.constant != 0.5 {
		t.Errorf("without rows: got %+v", got)
	}
	for range 1000 {
		tally.add(balance{0, 0, 0, 0, 1}, 1)
	}
	for _, loss := range []backend.Loss{backend.MSE, backend.BCE} {
		if score := tally.fit(loss).material(balance{0, 0, 0, 0, 1}); !(score > 0.99 && score < 1) {
			t.Errorf("%s: a queen that always wins scores %g", loss, score)
		}
	}
}
