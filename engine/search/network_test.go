package search

import (
	"math"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
)

// audited passes on an evaluator's scores, after checking them against the plain network.
type audited struct {
	t       *testing.T
	network *model.Network
	Evaluator
	widest *int
}

func (a audited) Evaluate(p *board.Position) int {
	got, white := a.Evaluator.Evaluate(p), a.network.Predict(*p)
	want := math.Log(white/(1-white)) / a.network.EvalScale
	if p.Turn() == board.Black {
		want = -want
	}
	if math.Abs(float64(got)-want) > 3 {
		a.t.Fatalf("%s: %d move by move, %.1f afresh", p.FEN(), got, want)
	}
	*a.widest = max(*a.widest, abs(got))
	return got
}

func TestNetworkInASearchMatchesAFreshEvaluation(t *testing.T) {
	for _, name := range []string{"12x8x8", "6x8x8", "768", "384"} {
		for _, flip := range []bool{false, true} {
			spec, _ := encode.ParseSpec(name)
			network, err := model.New(encode.Input{Encoding: encode.Encoding{Spec: spec, Flip: flip}}, []int{24, 8}, model.LeakyReLU, 1)
			if err != nil {
				t.Fatal(err)
			}
			network.EvalScale = 1e-4 // an untrained network's logits are small
			evaluation, err := Network(network)
			if err != nil {
				t.Fatal(err)
			}
			widest := 0
			engine := New(Options{HashMB: 1, Evaluation: func() Evaluator { return audited{t, network, evaluation(), &widest} }})
			for _, p := range randomPositions(t, 12) {
				engine.Search(t.Context(), Request{Start: p, Nodes: 1500})
			}
			if widest < 100 {
				t.Errorf("%s: no score beyond %d was compared", name, widest)
			}
		}
	}
}
