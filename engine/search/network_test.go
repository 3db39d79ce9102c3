package search

import (
	"math"
	"reflect"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/quantised"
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

func TestPerspectiveSearchIsThatOfThePlainInference(t *testing.T) {
	network, err := model.NewPerspective(encode.Encoding{}, model.Perspective{Hidden: 24, KingBuckets: "10", OutputBuckets: 8}, 1)
	fixture.Check(t, err)
	network.EvalScale = 1e-4
	for i := range network.Layers[0].Weight {
		network.Layers[0].Weight[i] *= 10
	}
	evaluation, err := Network(network)
	fixture.Check(t, err)
	net, err := quantised.From(network)
	fixture.Check(t, err)
	fast := New(Options{HashMB: 1, Evaluation: evaluation})
	plain := New(Options{HashMB: 1, Evaluation: func() Evaluator { return net }})
	scores := map[board.Score]bool{}
	for _, p := range randomPositions(t, 30) {
		request := Request{Start: p, Nodes: 3000}
		got, want := fast.Search(t.Context(), request), plain.Search(t.Context(), request)
		got.Time = want.Time
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: %+v, want %+v", p.FEN(), got, want)
		}
		scores[got.Lines[0].Score] = true
	}
	if len(scores) < 15 {
		t.Errorf("only %d different scores were compared", len(scores))
	}
}
