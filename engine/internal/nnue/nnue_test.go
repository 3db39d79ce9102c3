package nnue

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
)

// searchOrder returns positions as a search meets them: the successors of each
// position of random games.
func searchOrder(count int) []board.Position {
	random := rand.New(rand.NewPCG(1, 2))
	var positions []board.Position
	for p := board.Start(); len(positions) < count; {
		moves := p.LegalMoves(nil)
		if len(moves) == 0 || p.Ply() > 120 {
			p = board.Start()
			continue
		}
		for range 4 {
			next := p
			next.Play(moves[random.IntN(len(moves))])
			positions = append(positions, next)
		}
		p = positions[len(positions)-1]
	}
	return positions
}

func prepare(t testing.TB, encoding encode.Encoding, hidden []int, activation model.Activation, heads ...model.Head) (*model.Network, *Net) {
	network, err := model.New(encode.Input{Encoding: encoding}, hidden, activation, 1, heads...)
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range network.Layers { // so that the position matters more than the biases
		for i := range l.Weight {
			l.Weight[i] *= 4
		}
	}
	net, err := New(network)
	if err != nil {
		t.Fatal(err)
	}
	return network, net
}

func TestUpdatesMatchAFreshEvaluation(t *testing.T) {
	positions := searchOrder(1500)
	for _, c := range []struct {
		spec       encode.Spec
		flip       bool
		hidden     []int
		activation model.Activation
		heads      model.Heads
	}{
		{encode.Spec12x8x8, true, []int{256, 32}, model.LeakyReLU, nil},
		{encode.Spec768, false, []int{33}, model.ClippedReLU, nil},
		{encode.Spec6x8x8, true, []int{7, 45, 3}, model.Tanh, nil},
		{encode.Spec384, false, []int{40, 9}, model.ReLU, nil},
		{encode.Spec768, true, nil, model.ReLU, nil},
		{encode.Spec768, false, []int{20}, model.ReLU, model.Heads{model.WDL}},
		{encode.Spec768, true, []int{20}, model.ReLU, model.Heads{model.Value, model.WDL}},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			network, net := prepare(t, encode.Encoding{Spec: c.spec, Flip: c.flip}, c.hidden, c.activation, c.heads...)
			running := net.NewEvaluator()
			for _, p := range positions {
				logit := running.Evaluate(&p)
				if fresh := net.NewEvaluator().Evaluate(&p); logit != fresh {
					t.Fatalf("%s: %v after updates, %v afresh", p.FEN(), logit, fresh)
				}
				want := network.Predict(p)
				if p.Turn() == board.Black {
					want = 1 - want
				}
				if got := 1 / (1 + math.Exp(-float64(logit))); math.Abs(got-want) > 2e-5 {
					t.Fatalf("%s: score %v, want %v", p.FEN(), got, want)
				}
			}
		})
	}
}

func TestOtherFeaturesAreRefused(t *testing.T) {
	network, err := model.New(encode.Input{Features: encode.Features{State: true}}, nil, model.ReLU, 1)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := New(network); err == nil || !strings.Contains(err.Error(), "--features board") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkEvaluate(b *testing.B) {
	_, net := prepare(b, encode.Encoding{Flip: true}, []int{256, 32}, model.LeakyReLU)
	e, positions := net.NewEvaluator(), searchOrder(4096)
	for i := 0; b.Loop(); i++ {
		e.Evaluate(&positions[i%4096])
	}
}
