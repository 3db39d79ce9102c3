package quantised_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/quantised"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func file(n *quantised.Net) []byte {
	var data bytes.Buffer
	must(0, n.Write(&data))
	return data.Bytes()
}

// reloaded returns n after a trip through a checkpoint.
func reloaded(n *quantised.Net) *quantised.Net {
	var checkpoint bytes.Buffer
	must(0, n.Network().Write(&checkpoint))
	return must(quantised.From(must(model.Read(&checkpoint))))
}

func untrained(shape model.Perspective) *model.Network {
	return must(model.NewPerspective(encode.Encoding{}, shape, 1))
}

func TestOtherTrainersNetworksGiveTheirAnswers(t *testing.T) {
	dir := testenv.Shared(t, "data", "trainers", "nets")
	for _, name := range []string{"starter-64.quantised.bin", "buckets-32.quantised.bin", "hriscu-128.bin", "leorik-640.bin"} {
		stem, _, _ := strings.Cut(name, ".")
		read := func(name string) []byte { return must(os.ReadFile(filepath.Join(dir, name))) }
		shape := must(quantised.ParseShape(read(stem + ".json")))
		n := reloaded(must(quantised.Read(bytes.NewReader(read(name)), shape)))
		if !bytes.Equal(file(n), read(name)) || !reflect.DeepEqual(n.Shape(), shape) {
			t.Errorf("%s is written differently, with the shape %+v", name, n.Shape())
		}
		for line := range bytes.Lines(read(stem + ".jsonl")) {
			var want struct {
				FEN   string
				Eval  int
				Mover []uint16 `json:"mover_inputs"`
				Other []uint16 `json:"other_inputs"`
			}
			must(0, json.Unmarshal(line, &want))
			p := must(board.ParseFEN(want.FEN))
			if got := n.Evaluate(&p); got != want.Eval {
				t.Errorf("%s, %s: got %d, want %d", name, want.FEN, got, want.Eval)
			}
			sample := encode.Encoding{Flip: true}.Sample(p)
			for view, inputs := range [][]uint16{want.Mover, want.Other} {
				got := slices.Sorted(slices.Values(n.Features.AppendActive(nil, &sample, view)))
				if inputs != nil && !slices.Equal(got, inputs) {
					t.Errorf("%s, %s: view %d has the inputs %v, want %v", name, want.FEN, view, got, inputs)
				}
			}
		}
	}
}

func TestRoundsHalvesAwayFromZero(t *testing.T) {
	net := untrained(model.Perspective{Hidden: 2})
	net.Layers[1].Weight = []float32{2.5 / 64, -2.5 / 64, 1.4 / 64, -32768.0 / 64}
	if got := must(quantised.From(net)).OutputWeights; !slices.Equal(got, []int16{3, -3, 1, math.MinInt16}) {
		t.Errorf("got %v", got)
	}
}

func TestOverflowsAreFound(t *testing.T) {
	fill := func(values []float32, value float32) { copy(values, slices.Repeat([]float32{value}, len(values))) }
	for want, spoil := range map[string]func(*model.Network){
		"a weight of the first layer": func(n *model.Network) { n.Layers[0].Weight[5], n.Factoriser[5] = 65, 65 },
		"a bias of the first layer":   func(n *model.Network) { n.Layers[0].Bias[1] = -129 },
		"an output weight overflows":  func(n *model.Network) { n.Layers[1].Weight[0] = 512 },
		"an output bias":              func(n *model.Network) { n.Layers[1].Bias[0] = 2.01 },
		"SCALE 0":                     func(n *model.Network) { n.EvalScale = 3 },
		"multiply-add":                func(n *model.Network) { n.Layers[1].Weight[0] = -129.0 / 64 },
		"int16 accumulator":           func(n *model.Network) { fill(n.Factoriser[768:], -4.1) },
	} {
		net := untrained(model.Perspective{Hidden: 2, Factoriser: true})
		spoil(net)
		n, err := quantised.From(net)
		if err == nil {
			err = n.CheckHeadroom()
		}
		wantError(t, err, want)
	}

	// Clipping leaves headroom, though a wide network can still overflow the int32 sum.
	net := untrained(model.Perspective{Hidden: 256})
	for _, p := range net.Parameters() {
		fill(p.Values, 1.98)
	}
	n := must(quantised.From(net))
	must(0, n.CheckHeadroom())
	_, err := n.Deviation(net, []board.Position{board.Start()})
	wantError(t, err, "overflows on rnbqkbnr")
}

func TestDeviation(t *testing.T) {
	net := untrained(model.Perspective{Hidden: 1, Activation: model.ClippedReLU})
	clear(net.Layers[0].Weight)
	net.Layers[0].Bias[0], net.Layers[1].Bias[0], net.Layers[1].Weight = 1, 0, []float32{0.3, 0}
	black := must(board.ParseFEN("4k3/8/8/8/8/8/8/4K3 b - - 0 1"))
	// 0.3 is 120 centipawns, and 19/64 is 118.
	got := must(must(quantised.From(net)).Deviation(net, []board.Position{board.Start(), black}))
	if math.Abs(got.Mean-2) > 1e-3 || math.Abs(got.Max-2) > 1e-3 {
		t.Errorf("got %+v, want errors of 2", got)
	}
}

func TestWholeNumbersMayHaveAPoint(t *testing.T) {
	if s := must(quantised.ParseShape([]byte(`{"hidden": 32.0, "activation": "crelu", "scale": 410.00}`))); s.Hidden != 32 || s.Scale != 410 {
		t.Errorf("got %+v", s)
	}
	if s, err := quantised.ParseShape([]byte(`{"hidden": 32, "activation": "crelu", "scale": 410.05}`)); err == nil {
		t.Errorf("got %+v", s)
	}
}

func TestWrongShapesAreExplained(t *testing.T) {
	data := file(must(quantised.From(untrained(model.Perspective{Hidden: 32, KingBuckets: "4", OutputBuckets: 8}))))
	table := func(numbers string, times int) string {
		return `, "king_buckets": [` + strings.Repeat(numbers+",", times-1) + numbers + "]"
	}
	kings := table("0,1,2,3", 8) + `, "mirrored": true`
	read := func(data []byte, keys string) error {
		shape, err := quantised.ParseShape(fmt.Appendf(nil, `{"hidden": 32, "activation": "SCReLU", "output_buckets": 8 %s}`, keys))
		if err == nil {
			_, err = quantised.Read(bytes.NewReader(data), shape)
		}
		return err
	}
	must(0, read(data[:197712], kings))
	must(0, read(data, table("0,1,2,3,3,2,1,0", 8)+`, "mirrored": true`))
	for _, keys := range []string{"", kings + `, "hidden": 64`, kings + `, "output_buckets": 1`, `, "hidden": 256, "output_buckets": 1`} {
		wantError(t, read(data, keys), "hidden 32, king buckets 4, output buckets 8")
	}
	for keys, want := range map[string]string{
		`, "layers": 3`:                         `unknown field "layers"`,
		`, "activation": ""`:                    `"screlu" or "crelu"`,
		`, "hidden": 0`:                         `"hidden" is 0`,
		`, "qa": 0`:                             "QA is 0",
		`, "output_buckets":0`:                  "0 output buckets",
		`} {`:                                   "more after",
		table("0", 32):                          `needs "mirrored"`,
		table("0,1", 32) + `, "mirrored": true`: "symmetric",
	} {
		wantError(t, read(data, keys), want)
	}
	wantError(t, read(data[:1001], kings), "cut off")
	wantError(t, read(make([]byte, 2*197712), kings), "raw.bin")
	wantError(t, read([]byte("\x20\x2f\xf3\x7a...."), kings), "Stockfish")
}

// FuzzImport demands that whatever is read can be evaluated, and survives a checkpoint.
func FuzzImport(f *testing.F) {
	f.Add(`{"hidden": 1, "activation": "crelu"}`, []byte{0, 0x80, 0xff, 0x7f, 3}, uint16(1544))
	f.Add(`{"hidden": 2, "activation": "screlu", "qa": 32767, "qb": 32749, "scale": 7, "output_buckets": 3, "mirrored": true}`, []byte("chess"), uint16(3136))
	f.Fuzz(func(t *testing.T, text string, pattern []byte, size uint16) {
		shape, err := quantised.ParseShape([]byte(text))
		if err != nil || len(pattern) == 0 {
			return
		}
		data := bytes.Repeat(pattern, int(size)/len(pattern)+1)[:size]
		n, err := quantised.Read(bytes.NewReader(data), shape)
		if err != nil {
			return
		}
		again, start := reloaded(n), board.Start()
		if !reflect.DeepEqual(n.Shape(), again.Shape()) || !bytes.Equal(file(n), file(again)) || n.Evaluate(&start) != again.Evaluate(&start) {
			t.Error("a checkpoint does not keep the network")
		}
	})
}
