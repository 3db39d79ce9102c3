package policy

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chessmill/chessmill/model"
)

func TestMovesAreDrawnByTheirChancesAtATemperature(t *testing.T) {
	const draws = 20000
	chances, random := []model.Chance{{P: 0.6}, {P: 0.3}, {P: 0.1}}, rand.New(rand.NewPCG(1, 1))
	for temperature, want := range map[float64][3]float64{0: {1, 0, 0}, 1e-9: {1, 0, 0}, 0.5: {36.0 / 46, 9.0 / 46, 1.0 / 46}, Auto: {36.0 / 46, 9.0 / 46, 1.0 / 46}, 1: {0.6, 0.3, 0.1}} {
		var got [3]float64
		for range draws {
			got[Player{Temperature: temperature}.draw(chances, random)] += 1.0 / draws
		}
		for i := range got {
			if math.Abs(got[i]-want[i]) > 0.02 {
				t.Errorf("at %g the shares are %v, want %v", temperature, got, want)
			}
		}
	}
}
