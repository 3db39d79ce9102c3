package pytorch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/native"
)

// The signed spec with state has inputs of both signs.
var signed = encode.Input{Encoding: encode.Encoding{Spec: encode.Spec384, Flip: true}, Features: encode.Features{State: true}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func usePython(t *testing.T) {
	t.Setenv("CHESSMILL_PYTHON", testenv.Python(t, "torch", "pyarrow", "safetensors"))
	t.Setenv("PYTHONPATH", testenv.Root("python", "src"))
}

func start(ctx context.Context, t *testing.T, net *model.Network, config backend.Config, device string) *Trainer {
	config.Threads = 1
	trainer := must(Start(ctx, net, config, device))
	t.Cleanup(trainer.Close)
	return trainer
}

func smallNetwork() *model.Network { return must(model.New(signed, []int{8}, model.Tanh, 7)) }

// randomBatch returns positions of a random game with random targets, as a slice of a larger batch.
func randomBatch(net *model.Network, size int, seed uint64) *backend.Batch {
	random, position, batch := rand.New(rand.NewPCG(seed, 0)), board.Start(), new(backend.Batch)
	set := must(features.New(net.FeatureSet, net.Input))
	for range 3 + size {
		if moves := position.LegalMoves(nil); len(moves) > 0 {
			position.Play(moves[random.IntN(len(moves))])
		}
		sample := net.Input.Sample(position)
		batch.Add(set, &sample)
		for _, h := range net.Heads {
			x := random.Float32()
			batch.Targets = append(batch.Targets, []float32{x, (1 - x) / 4, 3 * (1 - x) / 4}[:h.Size()]...)
		}
	}
	return batch.Slice(2, 2+size)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// checkClose compares on average, since Adam magnifies the rounding of a gradient that is almost zero.
func checkClose(t *testing.T, what string, got, want []float32) {
	t.Helper()
	var difference, size float64
	for i := range want {
		difference, size = difference+math.Abs(float64(got[i]-want[i])), size+math.Abs(float64(want[i]))
	}
	if !(difference < 1e-3*size) {
		t.Errorf("%s: off by %g", what, difference/size)
	}
}

func TestTheNativeBackEndAgreesStepForStep(t *testing.T) {
	usePython(t)
	perspective := func(shape model.Perspective) *model.Network {
		return must(model.NewPerspective(encode.Encoding{}, shape, 7))
	}
	for _, c := range []struct {
		net    *model.Network
		config backend.Config
	}{
		{must(model.New(signed, []int{48, 8}, model.LeakyReLU, 7)), backend.Config{Loss: backend.MSE, WeightDecay: 1, Decoupled: true}},
		{must(model.New(signed, nil, model.ReLU, 7)), backend.Config{Loss: backend.BCE, WeightDecay: 0.01}},
		{perspective(model.Perspective{Hidden: 33, KingBuckets: "4", OutputBuckets: 8, Factoriser: true}), backend.Config{Loss: backend.MSE, Clip: 0.03}},
		{must(model.New(signed, []int{40}, model.ReLU, 7, model.WDL)), backend.Config{Loss: backend.MSE}},
		{must(model.NewPerspective(encode.Encoding{}, model.Perspective{Hidden: 8, OutputBuckets: 3}, 7, model.Value, model.WDL)), backend.Config{Loss: backend.BCE}},
	} {
		t.Run(fmt.Sprint(c.net), func(t *testing.T) {
			judge, tuned := start(t.Context(), t, c.net, c.config, "auto"), backend.InProcess(must(native.New(c.net, c.config)))
			defer tuned.Close()
			for step := range 20 {
				batch, rate := randomBatch(c.net, 1+step*7%150, uint64(step)), 0.003/float64(1+step)
				check(t, errors.Join(judge.Step(batch, rate), tuned.Step(batch, rate)))
				if step%3 == 1 {
					if got, want := must(tuned.Loss()), must(judge.Loss()); !(math.Abs(got-want) < 1e-4*want) {
						t.Fatalf("the losses at step %d are %g and %g", step, got, want)
					}
				}
			}
			batch, got, want := randomBatch(c.net, 170, 99), make([]float32, 170*c.net.Heads.Size()), make([]float32, 170*c.net.Heads.Size())
			check(t, errors.Join(tuned.Predict(batch, got), judge.Predict(batch, want)))
			checkClose(t, "scores", got, want)

			net, state, _ := tuned.Snapshot()
			wantNet, wantState, err := judge.Snapshot()
			check(t, err)
			for name, weights := range backend.Weights(wantNet) {
				checkClose(t, name, backend.Weights(net)[name], weights)
				checkClose(t, name+" mean", state.Mean[name], wantState.Mean[name])
				checkClose(t, name+" mean square", state.MeanSquare[name], wantState.MeanSquare[name])
			}
			if state.Steps != wantState.Steps {
				t.Errorf("%d and %d steps", state.Steps, wantState.Steps)
			}
		})
	}
}

func TestASecondWorkerContinuesBitForBit(t *testing.T) {
	usePython(t)
	net, config := smallNetwork(), backend.Config{Loss: backend.MSE, BF16: true}
	first := start(t.Context(), t, net, config, "auto")
	check(t, first.Step(randomBatch(net, 20, 1), 0.01))
	net, state, err := first.Snapshot()
	check(t, err)
	config.State = state
	var nets []*model.Network
	for _, trainer := range []*Trainer{first, start(t.Context(), t, net, config, "auto")} {
		check(t, trainer.Step(randomBatch(net, 20, 2), 0.01))
		after, _, err := trainer.Snapshot()
		check(t, err)
		nets = append(nets, after)
		if trainer.Close(); !trainer.worker.cmd.ProcessState.Success() {
			t.Errorf("the worker ended with %v", trainer.worker.cmd.ProcessState)
		}
	}
	if !reflect.DeepEqual(nets[0], nets[1]) || reflect.DeepEqual(nets[0], net) {
		t.Error("the second worker took another step than the first")
	}
}

func TestStepsStopAfterAFault(t *testing.T) {
	usePython(t)
	net := smallNetwork()
	for want, spoil := range map[string]func(*Trainer, *backend.Batch, context.CancelFunc){
		backend.ErrNotFinite.Error(): func(_ *Trainer, b *backend.Batch, _ context.CancelFunc) { b.Targets[0] = float32(math.NaN()) },
		"it gave no reason":          func(t *Trainer, _ *backend.Batch, _ context.CancelFunc) { _ = t.worker.cmd.Process.Kill() },
		"out of bounds":              func(_ *Trainer, b *backend.Batch, _ context.CancelFunc) { b.Sample(0)[0] = 9999 },
		context.Canceled.Error():     func(_ *Trainer, _ *backend.Batch, cancel context.CancelFunc) { cancel() },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		trainer, batch := start(ctx, t, net, backend.Config{Loss: backend.MSE}, "cpu"), randomBatch(net, 4, 1)
		spoil(trainer, batch, cancel)
		var err error
		for step := 0; step < stepsPerCheck && err == nil; step++ {
			err = trainer.Step(batch, 0.01)
		}
		if cancel(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFailedStartNamesItsCause(t *testing.T) {
	refused := func(device, want string) {
		t.Helper()
		if _, err := Start(t.Context(), smallNetwork(), backend.Config{Loss: backend.MSE}, device); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	t.Setenv("CHESSMILL_PYTHON", filepath.Join(t.TempDir(), "python"))
	refused("cpu", "name its interpreter in CHESSMILL_PYTHON")

	usePython(t)
	refused("cuda:999", "no GPU for --device cuda:999")

	withoutTorch := t.TempDir()
	check(t, os.WriteFile(filepath.Join(withoutTorch, "sitecustomize.py"), []byte("import sys; sys.modules['torch'] = None"), 0o666))
	t.Setenv("PYTHONPATH", withoutTorch+string(os.PathListSeparator)+os.Getenv("PYTHONPATH"))
	refused("cpu", "install chessmill[torch] for ")
}
