package model

import (
	"math"
	"testing"

	"github.com/chessmill/chessmill/encode"
)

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
