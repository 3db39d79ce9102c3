package model_test

import (
	"math"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
)

func TestAWidenedNetworkComputesTheSame(t *testing.T) {
	shape := model.Perspective{Hidden: 5, KingBuckets: "4", OutputBuckets: 3, Factoriser: true}
	narrow, err := model.NewPerspective(encode.Encoding{Spec: encode.Spec12x8x8, Flip: true}, shape, 1)
	if err != nil {
		t.Fatal(err)
	}
	narrow.Factoriser[4*768+8] = 0.3
	wide, err := narrow.Widen(12, 2)
	if err != nil || wide.Validate() != nil || wide.Layers[0].Out != 12 {
		t.Fatalf("got %v and %v", wide, err)
	}
	for _, fen := range []string{board.Start().FEN(), "4k3/8/8/8/8/8/P7/R3K3 b - - 0 1", "r3k2r/ppp2ppp/8/8/8/8/PP3PPP/2KR3R w - - 0 1"} {
		p, _ := board.ParseFEN(fen)
		if got, want := wide.Predict(p), narrow.Predict(p); math.Abs(got-want) > 1e-9 {
			t.Errorf("%s: got %g, want %g", fen, got, want)
		}
	}
}
