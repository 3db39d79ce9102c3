package model_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/model"
)

// randomGames returns every beginning of some games, and the same as lines of moves.
func randomGames(t *testing.T) (games [][]board.Position, text string) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, opening := range []string{"e2e4 a7a6 e4e5 d7d5", "g1f3 b7b5 h1g1 b5b4 c2c4"} { // both end with an en passant chance
		p, moves := board.Start(), strings.Fields(opening)
		game := []board.Position{p}
		for ply := 0; ply < 80 && p.HasLegalMove(); ply++ {
			games, text = append(games, slices.Clone(game)), text+strings.Join(moves[:ply], " ")+"\n"
			if ply == len(moves) {
				legal := p.LegalMoves(nil)
				moves = append(moves, legal[random.IntN(len(legal))].UCI(false))
			}
			move, err := p.ParseUCI(moves[ply])
			check(t, err)
			p.Play(move)
			game = append(game, p)
		}
	}
	return games, text
}

func withHeads(t *testing.T, encoding encode.Encoding, shape *model.Perspective, heads ...model.Head) *model.Network {
	net, err := model.New(encode.Input{Encoding: encoding}, []int{12}, model.Tanh, 1, heads...)
	if shape != nil {
		net, err = model.NewPerspective(encoding, *shape, 1, heads...)
	}
	check(t, err)
	for _, l := range net.Layers {
		for i := range l.Weight {
			l.Weight[i] *= 5
		}
	}
	return net
}

func TestPyTorchAndONNXRuntimeAgreeWithPredict(t *testing.T) {
	python := testenv.Python(t, "chess", "numpy", "onnxruntime", "safetensors", "torch")
	all := encode.Features{History: true, State: true}
	nets := []*model.Network{
		newNetwork(t, encode.Input{Encoding: encode.Encoding{Flip: true}}, model.LeakyReLU, 256, 32),
		newNetwork(t, encode.Input{Encoding: encode.Encoding{Spec: encode.Spec384, History: 5}}, model.ReLU, 33, 9, 5),
		newNetwork(t, encode.Input{Encoding: encode.Encoding{Spec: encode.Spec6x8x8, Flip: true, History: 2}, Features: all}, model.ClippedReLU, 40, 7),
		newNetwork(t, encode.Input{Encoding: encode.Encoding{Spec: encode.Spec768, History: 1}, Features: all}, model.Tanh, 11),
		newNetwork(t, encode.Input{Features: encode.Features{State: true}}, model.ReLU),
		newNetwork(t, encode.Input{}, model.SCReLU, 20, 6),
		newPerspective(t, encode.Encoding{Flip: true}, model.Perspective{Hidden: 16}),
		newPerspective(t, encode.Encoding{Spec: encode.Spec384}, model.Perspective{Hidden: 9, KingBuckets: "mirror", OutputBuckets: 3}),
		newPerspective(t, encode.Encoding{History: 2}, model.Perspective{Hidden: 16, KingBuckets: "4", OutputBuckets: 8, Factoriser: true}),
		newPerspective(t, encode.Encoding{Flip: true}, model.Perspective{Hidden: 8, Activation: model.ClippedReLU, KingBuckets: strings.Repeat("0,1,2,", 21) + "1"}),
		withHeads(t, encode.Encoding{Flip: true}, nil, model.WDL),
		withHeads(t, encode.Encoding{}, nil, model.Value, model.WDL),
		withHeads(t, encode.Encoding{}, &model.Perspective{Hidden: 8, OutputBuckets: 3}, model.Value, model.WDL),
	}
	games, text := randomGames(t)
	cmd := exec.CommandContext(t.Context(), python, "testdata/judge.py")
	for i, net := range nets {
		stem := filepath.Join(t.TempDir(), fmt.Sprint(i))
		check(t, net.Save(stem+".safetensors"))
		check(t, atomicfile.Write(stem+".onnx", net.WriteONNX))
		cmd.Args = append(cmd.Args, stem)
	}
	cmd.Stdin, cmd.Stderr = strings.NewReader(text), os.Stderr
	out, err := cmd.Output()
	check(t, err)

	answers := json.NewDecoder(bytes.NewReader(out))
	for _, net := range nets {
		var outputs map[string][][]float64 // for each game: the score, and the heads' outputs
		check(t, answers.Decode(&outputs))
		for _, judge := range []string{"PyTorch", "ONNX Runtime"} {
			worst, scores := 0.0, []float64(nil)
			for i, game := range games {
				want := append([]float64{net.Predict(game...)}, net.Outputs(game...)...)
				for k := range want {
					worst = max(worst, math.Abs(want[k]-outputs[judge][i][k]))
				}
				scores = append(scores, want[0])
			}
			t.Logf("%v: %s differs by at most %.1e", net, judge, worst)
			if spread := slices.Max(scores) - slices.Min(scores); !(worst < 1e-5) || spread < 0.05 {
				t.Errorf("%v: %s differs by %g, on scores that spread over %g", net, judge, worst, spread)
			}
		}
	}
}
