package quantised

import (
	"fmt"
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/model"
)

// maxLogit is about where a float64 score can no longer be told from 1.
const maxLogit = 30

// FloatCentipawns returns the mover's evaluation by any network, unquantised.
func FloatCentipawns(net *model.Network, game ...board.Position) float64 {
	score := net.Predict(game...)
	logit := min(max(math.Log(score/(1-score)), -maxLogit), maxLogit)
	if game[len(game)-1].Turn() == board.Black {
		logit = -logit
	}
	return logit / net.EvalScale
}

// Centipawns returns a function that gives the mover's whole centipawns after a game
// so far. For a perspective network they are what an engine computes from its file.
func Centipawns(net *model.Network) (func(game ...board.Position) float64, error) {
	if _, ok := net.Perspective(); !ok {
		return func(game ...board.Position) float64 {
			return float64(int64(math.Round(FloatCentipawns(net, game...)))) // never −0
		}, nil
	}
	q, err := From(net)
	return func(game ...board.Position) float64 { return float64(q.Evaluate(&game[len(game)-1])) }, err
}

// A Deviation is the error that quantising adds, in centipawns.
type Deviation struct {
	Positions int     `json:"positions"`
	Mean      float64 `json:"mean"`
	Max       float64 `json:"max"`
	// Share is Mean over the evaluations' mean size. It is Harmless up to a twentieth, which is
	// a fraction of what any network of this kind misses its labels by.
	Share    float64 `json:"share"`
	Harmless bool    `json:"harmless"`
}

// Deviation compares n with the network that it was made from. It fails on a
// position for which n overflows.
func (n *Net) Deviation(from *model.Network, positions []board.Position) (Deviation, error) {
	d := Deviation{Positions: len(positions)}
	from = from.Folded() // halves the work
	limit, size := maxLogit/from.EvalScale, 0.0
	for _, p := range positions {
		centipawns, wrapped := n.evaluate(&p)
		if wrapped {
			return d, fmt.Errorf("an int16 accumulator or the output's int32 sum overflows on %s", p.FEN())
		}
		exact := FloatCentipawns(from, p)
		gap := math.Abs(min(max(float64(centipawns), -limit), limit) - exact)
		size += math.Abs(exact) / float64(len(positions))
		d.Mean, d.Max = d.Mean+gap/float64(len(positions)), max(d.Max, gap)
	}
	d.Share = d.Mean / max(size, 20) // a network that says little has little to lose
	d.Harmless = d.Share <= 0.05
	return d, nil
}
