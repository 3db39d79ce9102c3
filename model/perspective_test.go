package model_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
)

// newPerspective has larger weights than an untrained one, in the factoriser too.
func newPerspective(t testing.TB, encoding encode.Encoding, shape model.Perspective) *model.Network {
	net, err := model.NewPerspective(encoding, shape, 1)
	check(t, err)
	random := rand.New(rand.NewPCG(2, 2))
	for _, p := range net.Parameters() {
		for i := range p.Values {
			p.Values[i] = 0.4 * (random.Float32() - 0.5)
		}
	}
	return net
}

// The stored network has two mirrored king buckets, the second for a king that has
// left its first rank. Its one hidden unit has 1/8 for each pawn of the viewer's from
// the factoriser, 1/4 for the king in the second bucket, and a bias of 1/4. The output
// is the mover's unit minus the other's, and with over 17 pieces twice that, plus 1/8.
func TestStoredCheckpointOfFormat2(t *testing.T) {
	path := testenv.Root("testdata", "checkpoints", "format2.safetensors")
	net, err := model.Load(path)
	check(t, err)
	if net.String() != "(768x2 mirrored -> 1)x2 -> 1x2" || net.QA != 128 || net.QB != 32 {
		t.Errorf("got %v with QA %d and QB %d", net, net.QA, net.QB)
	}
	for fen, logit := range map[string]float64{
		board.StartFEN:                    0.125,
		"4k3/8/8/8/8/8/PP6/4K3 w - - 0 1": 0.5*0.5 - 0.25*0.25,
		"8/p5k1/8/8/8/8/8/4K3 b - - 0 1":  -(0.625*0.625 - 0.25*0.25),
	} {
		p, err := board.ParseFEN(fen)
		check(t, err)
		if got, want := net.Predict(p), 1/(1+math.Exp(-logit)); math.Abs(got-want) > 1e-12 {
			t.Errorf("%s: got %v, want %v", fen, got, want)
		}
	}
	checkRoundTrip(t, net)
}

func TestPerspectiveScoresAlikeInEveryEncodingAndFolded(t *testing.T) {
	shape := model.Perspective{Hidden: 8, Activation: model.SCReLU, KingBuckets: "10", OutputBuckets: 8, Factoriser: true}
	net := newPerspective(t, encode.Encoding{Flip: true}, shape)
	if got, _ := net.Perspective(); !reflect.DeepEqual(got, shape) {
		t.Errorf("its shape is %+v", got)
	}
	other := net.Folded()
	other.Input.Encoding = encode.Encoding{Spec: encode.Spec384, History: 1}
	games, _ := randomGames(t)
	for _, game := range games {
		if a, b := net.Predict(game...), other.Predict(game...); !(math.Abs(a-b) < 1e-6) {
			t.Fatalf("after %d plies: %v, and %v unflipped and folded", len(game)-1, a, b)
		}
	}
}

func TestImpossiblePerspectivesAreRefused(t *testing.T) {
	for want, shape := range map[string]model.Perspective{
		"size 0":            {},
		"size 1073741824":   {Hidden: 1 << 30},
		"use screlu":        {Hidden: 1, Activation: model.Tanh},
		"33 output buckets": {Hidden: 1, OutputBuckets: 33},
		"choose none":       {Hidden: 1, KingBuckets: "many"},
		"or 64, not 3":      {Hidden: 1, KingBuckets: "0,1,2"},
		"from 0 to 41":      {Hidden: 1, KingBuckets: strings.Repeat("42,", 32)},
	} {
		if _, err := model.NewPerspective(encode.Encoding{}, shape, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
