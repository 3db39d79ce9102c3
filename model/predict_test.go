package model

import (
	"math"
	"testing"

	"github.com/chessmill/chessmill/encode"
)

// twoViews sets input 0 in the first view and input 1 in the second, and has a
// bucket for each side to move.
type twoViews struct{}

func (twoViews) Opposed(*encode.Sample) bool { return false }
func (twoViews) Size() int                   { return 2 }
func (twoViews) Views() int                  { return 2 }
func (twoViews) Buckets() int                { return 2 }
func (twoViews) Bucket(s *encode.Sample) int { return int(s.Turn()) }

func (twoViews) AppendActive(active []uint16, _ *encode.Sample, view int) []uint16 {
	return append(active, uint16(view))
}

func TestViewsAndBucketsDecideTheScore(t *testing.T) {
	net := &Network{EvalScale: 1, Layers: []Layer{
		{In: 2, Out: 1, Weight: []float32{1, 2}, Bias: []float32{1}, Activation: ReLU},
		{In: 2, Out: 2, Weight: []float32{1, -1, -1, 2}, Bias: []float32{0, 0.5}, Activation: Sigmoid},
	}}
	if err := net.validate(twoViews{}); err != nil {
		t.Fatal(err)
	}
	for black, logit := range map[bool]float64{false: 2 - 3, true: -2 + 2*3 + 0.5} {
		got := net.score(twoViews{}, &encode.Sample{State: encode.State{BlackToMove: black}})
		if want := 1 / (1 + math.Exp(-logit)); math.Abs(got-want) > 1e-12 {
			t.Errorf("Black to move %v: got %v, want %v", black, got, want)
		}
	}
}

func TestUnknownNamesGiveNoScore(t *testing.T) {
	for name, spoil := range map[string]func(*Network){
		"feature set": func(n *Network) { n.FeatureSet = "halfkp" },
		"activation":  func(n *Network) { n.Layers[0].Activation = "gelu" },
	} {
		net, err := New(encode.Input{}, []int{2}, ReLU, 1)
		if err != nil {
			t.Fatal(err)
		}
		spoil(net)
		if score := net.Score(&encode.Sample{}); !math.IsNaN(score) || net.Validate() == nil {
			t.Errorf("an unknown %s gives the score %v and the error %v", name, score, net.Validate())
		}
	}
}
