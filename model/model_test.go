package model_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
)

var storedPath = testenv.Root("testdata", "checkpoints", "format1.safetensors")

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newNetwork has larger weights than an untrained one, so that its scores differ.
func newNetwork(t testing.TB, input encode.Input, activation model.Activation, hidden ...int) *model.Network {
	net, err := model.New(input, hidden, activation, 1)
	check(t, err)
	for _, l := range net.Layers {
		for i := range l.Weight {
			l.Weight[i] *= 5
		}
	}
	return net
}

func stored(t testing.TB) []byte {
	data, err := os.ReadFile(storedPath)
	check(t, err)
	return data
}

// The stored network counts material, at 1, 3, 3, 5 and 9 pawns. Its two hidden
// units hold the mover's lead and its negation, and its logit is 0.25 + 0.5 × 1.01 × lead.
func TestStoredCheckpointOfFormat1(t *testing.T) {
	net, err := model.Load(storedPath)
	check(t, err)
	if net.String() != "384-2-1" || net.Input.Encoding != (encode.Encoding{Spec: encode.Spec6x8x8, Flip: true}) {
		t.Errorf("got %v with input %+v", net, net.Input)
	}
	for fen, logit := range map[string]float64{
		board.StartFEN:                    0.25,
		"4k3/8/8/8/8/8/8/R3K3 w - - 0 1":  0.25 + 0.505*5,
		"4k3/7p/8/8/8/8/8/R3K3 b - - 0 1": -(0.25 - 0.505*4),
	} {
		p, err := board.ParseFEN(fen)
		check(t, err)
		if got, want := net.Predict(p), 1/(1+math.Exp(-logit)); math.Abs(got-want) > 1e-12 {
			t.Errorf("%s: got %v, want %v", fen, got, want)
		}
	}
	checked, err := model.Load(strings.Replace(storedPath, "format1", "format1-checksum", 1))
	check(t, err)
	if !reflect.DeepEqual(checked, net) {
		t.Error("its copy with a checksum is another network")
	}
	checkRoundTrip(t, net)
}

// The stored network has no hidden layer. Its value's logit is a quarter of the mover's
// lead in pawns, and its sums for a win, a draw and a loss are that lead, 1 and 0.
func TestStoredCheckpointOfFormat3(t *testing.T) {
	net, err := model.Load(strings.Replace(storedPath, "format1", "format3", 1))
	check(t, err)
	p, err := board.ParseFEN("4k3/6pp/8/8/8/8/8/4K3 b - - 0 1")
	check(t, err)
	total := math.Exp(2) + math.E + 1
	for i, want := range []float64{1 / (1 + math.Exp(0.5)), 1 / total, math.E / total, math.Exp(2) / total} {
		if got := net.Outputs(p)[i]; math.Abs(got-want) > 1e-12 {
			t.Errorf("White's output %d is %v, want %v", i, got, want)
		}
	}
	if net.Heads.String() != "value,wdl" || !slices.Equal(net.Positions, []int64{3, 5}) {
		t.Errorf("got the heads %v and the positions %v", net.Heads, net.Positions)
	}
	checkRoundTrip(t, net)
}

// The sums pin every input of the feature set and of the moves, on which stored checkpoints depend.
func TestStoredCheckpointWithAMoveHead(t *testing.T) {
	net, err := model.Load(strings.Replace(storedPath, "format1", "format3-moves", 1))
	check(t, err)
	var surprise, score float64
	for n, game := range fixture.Games(t, 0, 20) {
		var positions []board.Position
		for ply, p := range game.Positions() {
			positions = append(positions, *p)
			ratings := encode.Ratings{int16(100 * n), int16(900 + 9*ply)}
			score += net.RatedOutputs(ratings, positions...)[0]
			for _, c := range net.Moves(ratings, positions...) {
				surprise -= math.Log(c.P)
			}
		}
	}
	if math.Abs(surprise-290984.5611) > 1e-3 || math.Abs(score-802.44715) > 1e-4 {
		t.Errorf("the sums are %.4f and %.5f", surprise, score)
	}
	checkRoundTrip(t, net)
}

func checkRoundTrip(t *testing.T, net *model.Network) {
	t.Helper()
	var file bytes.Buffer
	check(t, net.Write(&file))
	again, err := model.Read(&file)
	check(t, err)
	if !reflect.DeepEqual(again, net) {
		t.Error("writing and reading gives another network")
	}
}

func TestStartingWeightsFollowTheSeed(t *testing.T) {
	weights := func(seed uint64) []float32 {
		net, err := model.New(encode.Input{}, []int{64}, model.ReLU, seed)
		check(t, err)
		return net.Layers[0].Weight
	}
	w, bound := weights(1), float32(1/math.Sqrt(768))
	if !slices.Equal(w, weights(1)) || slices.Equal(w, weights(2)) {
		t.Error("the weights do not follow the seed")
	}
	if low, high := slices.Min(w)/bound, slices.Max(w)/bound; low < -1 || low > -0.99 || high < 0.99 || high > 1 {
		t.Errorf("the weights span %v to %v of their bound", low, high)
	}
}

func TestNewRefusesWhatCannotBeBuilt(t *testing.T) {
	for _, c := range []struct {
		hidden     []int
		activation model.Activation
		want       string
	}{
		{[]int{8, 0}, model.ReLU, "at least one unit"},
		{[]int{-1}, model.ReLU, "at least one unit"},
		{[]int{100000, 100000}, model.ReLU, "choose smaller"},
		{[]int{math.MaxInt}, model.ReLU, "choose smaller"},
		{[]int{8}, model.Sigmoid, "use leaky_relu"},
	} {
		if _, err := model.New(encode.Input{}, c.hidden, c.activation, 1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestABrokenNetworkDoesNotReplaceACheckpoint(t *testing.T) {
	path, net := filepath.Join(t.TempDir(), "net.safetensors"), newNetwork(t, encode.Input{}, model.Tanh, 3)
	check(t, net.Save(path))
	net.Layers[1].Bias[0] = float32(math.NaN())
	if err := net.Save(path); err == nil || !strings.Contains(err.Error(), "layer 1: a weight is NaN") {
		t.Errorf("got %v", err)
	}
	loaded, err := model.Load(path)
	check(t, err)
	if !reflect.DeepEqual(loaded, newNetwork(t, encode.Input{}, model.Tanh, 3)) {
		t.Error("the checkpoint is not what was saved first")
	}
}

// edited returns the stored checkpoint with replacements made in its header.
func edited(t testing.TB, pairs ...string) []byte {
	data := stored(t)
	end := 8 + binary.LittleEndian.Uint64(data)
	header := strings.NewReplacer(pairs...).Replace(string(data[8:end]))
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), data[end:])
}

// faults returns bad checkpoints under a part of the error that each must get.
func faults(t testing.TB) map[string][]byte {
	good := stored(t)
	return map[string][]byte{
		"it is empty":                         nil,
		"not a safetensors file":              []byte(`[Event "Casual game"]`),
		"such as torch.save writes":           []byte("PK\x03\x04\x00\x00\x08\x08\x00\x00"),
		"git lfs pull":                        []byte("version https://example.org/spec/v1\n"),
		"cut off in the header":               good[:100],
		`cut off in tensor "layers.1.weight"`: good[:len(good)-1],
		"bytes after the last tensor":         append(slices.Clone(good), 0),
		"NaN or infinite":                     append(slices.Clone(good[:len(good)-4]), 0, 0, 0x80, 0x7f),
		"the header is not JSON":              edited(t, `"dtype":`, `"dtype"`),
		"save it as float32":                  edited(t, "F32", "BF16"),
		"cannot lie at bytes":                 edited(t, "[2,384]", "[4611686018427387906,384]"),
		"not a chessmill checkpoint":          edited(t, `"chessmill"`, `"other"`),
		"format 4 is newer":                   edited(t, `format\":1`, `format\":4`, `6x8x8`, `halfkp`),
		"names no format":                     edited(t, `format\":1`, `format\":0`),
		`lacks "flip"`:                        edited(t, `flip`, `flap`),
		"halfkp":                              edited(t, `6x8x8`, `halfkp`),
		"takes 384 inputs but is given 768":   edited(t, `6x8x8`, `768`),
		`"gelu" is no activation`:             edited(t, "leaky_relu", "gelu"),
		`unknown feature set "halfkp"`:        edited(t, `\"flip\"`, `\"feature_set\":\"halfkp\",\"flip\"`),
		"last activation must be sigmoid":     edited(t, "sigmoid", "tanh"),
		"belongs to none of the 1 layers":     edited(t, `\"leaky_relu\",`, ""),
		"needs a matrix layers.1.weight":      edited(t, "layers.1.weight", "fc2.weight"),
		"eval_scale is -":                     edited(t, `scale\":`, `scale\":-`),
	}
}

func TestBadCheckpointsAreRefusedWithTheirCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bad.safetensors")
	for want, data := range faults(t) {
		check(t, os.WriteFile(path, data, 0o600))
		net, err := model.Load(path)
		if net != nil || err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := model.Load(path + "x"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
	good := stored(t)
	for size := range good {
		if _, err := model.Read(bytes.NewReader(good[:size])); err == nil {
			t.Fatalf("its first %d bytes pass for a checkpoint", size)
		}
	}
}

// FuzzRead checks that whatever is accepted can be used and written again.
func FuzzRead(f *testing.F) {
	f.Add(stored(f))
	for _, data := range faults(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		net, err := model.Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		if score := net.Predict(board.Start()); !(score >= 0 && score <= 1) {
			t.Errorf("score %v", score)
		}
		var written bytes.Buffer
		check(t, net.Write(&written))
		again, err := model.Read(&written)
		check(t, err)
		if !reflect.DeepEqual(again, net) {
			t.Error("the network changed")
		}
	})
}

func TestPredictWithoutAPosition(t *testing.T) {
	input := encode.Input{Encoding: encode.Encoding{History: 2}, Features: encode.Features{History: true}}
	net, err := model.New(input, []int{4}, model.ReLU, 1)
	if err != nil {
		t.Fatal(err)
	}
	if score := net.Predict(); !math.IsNaN(score) {
		t.Errorf("got %v, want NaN", score)
	}
	if empty := input.Sample(); len(input.AppendActive(nil, &empty)) > 0 || len(empty.History) != 2 {
		t.Errorf("the sample of no position is %v", empty)
	}
}
