package graph_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/graph"
	"github.com/chessmill/chessmill/train/internal/native"
)

// The signed spec with state has inputs of both signs, and an odd number of them.
var input = encode.Input{Encoding: encode.Encoding{Spec: encode.Spec384, Flip: true}, Features: encode.Features{State: true}}

// randomBatch returns the positions of a random game, with random targets.
func randomBatch(size int, seed uint64) *backend.Batch {
	random, position, batch := rand.New(rand.NewPCG(seed, 0)), board.Start(), new(backend.Batch)
	for range size {
		if moves := position.LegalMoves(nil); len(moves) > 0 {
			position.Play(moves[random.IntN(len(moves))])
		}
		sample := input.Sample(position)
		batch.Inputs = input.AppendActive(batch.Inputs, &sample)
		batch.EndSample(random.Float32())
	}
	return batch
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bothBackends(t *testing.T, hidden []int, activation model.Activation, config backend.Config) (tuned, judge backend.Backend) {
	net := must(model.New(input, hidden, activation, 7))
	// Larger weights reach the flat ends of clipped_relu and tanh.
	for i := range net.Layers[0].Weight {
		net.Layers[0].Weight[i] *= 6
	}
	tuned, judge = must(native.New(net, config)), must(graph.New(net, config))
	t.Cleanup(tuned.Close)
	t.Cleanup(judge.Close)
	return tuned, judge
}

// distance returns |a − b| / |b|.
func distance(a, b []float32) float64 {
	var difference, size float64
	for i := range b {
		difference, size = math.Hypot(difference, float64(a[i]-b[i])), math.Hypot(size, float64(b[i]))
	}
	return difference / size
}

func TestGradientsAgree(t *testing.T) {
	for _, activation := range []model.Activation{model.LeakyReLU, model.ReLU, model.ClippedReLU, model.SCReLU, model.Tanh} {
		for _, loss := range []backend.Loss{backend.MSE, backend.BCE} {
			for _, hidden := range [][]int{{256, 32}, {37, 19, 5}, {9, 1, 4}, {1}, {}} {
				if activation != model.LeakyReLU && activation != model.Tanh && len(hidden) > 0 && hidden[0] < 10 {
					continue // one unit that is never active leaves no gradient to compare
				}
				t.Run(fmt.Sprint(activation, " ", loss, hidden), func(t *testing.T) {
					tuned, judge := bothBackends(t, hidden, activation, backend.Config{Loss: loss})
					for _, size := range []int{1, 101, 33} {
						batch := randomBatch(size, 1)
						got, want := must(tuned.Gradients(batch)), must(judge.Gradients(batch))
						for name := range want {
							if d := distance(got[name], want[name]); !(d < 1e-4) {
								t.Errorf("%d samples: %s is off by %g", size, name, d)
							}
						}
					}
				})
			}
		}
	}
}

// randomOutcomes gives a batch new targets for the heads. Some softmaxes have none.
func randomOutcomes(b *backend.Batch, heads model.Heads) *backend.Batch {
	random := rand.New(rand.NewPCG(1, 1))
	b.Targets = nil
	for i := range b.Len() {
		for _, h := range heads {
			x, y := random.Float32(), random.Float32()
			targets := []float32{x, (1 - x) * y, (1 - x) * (1 - y)}[:h.Size()]
			if i%5 == 4 {
				clear(targets)
			}
			b.Targets = append(b.Targets, targets...)
		}
	}
	return b
}

func TestHeadsAgree(t *testing.T) {
	for _, heads := range []model.Heads{{model.WDL}, {model.Value, model.WDL}} {
		for _, hidden := range [][]int{{70, 40}, {9}, {}} {
			net, config := must(model.New(input, hidden, model.Tanh, 7, heads...)), backend.Config{Loss: backend.MSE}
			tuned, judge := must(native.New(net, config)), must(graph.New(net, config))
			for _, size := range []int{1, 301} {
				batch := randomOutcomes(randomBatch(size, 1), heads)
				got, want := must(tuned.Gradients(batch)), must(judge.Gradients(batch))
				got["loss"], want["loss"] = []float32{float32(must(tuned.Step(batch, 0.01)))}, []float32{float32(must(judge.Step(batch, 0.01)))}
				got["outputs"], want["outputs"] = make([]float32, size*heads.Size()), make([]float32, size*heads.Size())
				err := errors.Join(tuned.Predict(batch, got["outputs"]), judge.Predict(batch, want["outputs"]))
				for name := range want {
					if d := distance(got[name], want[name]); !(d < 1e-3) || err != nil {
						t.Errorf("%v with %v, %d samples: %s is off by %g (%v)", net, heads, size, name, d, err)
					}
				}
			}
			tuned.Close()
			judge.Close()
		}
	}
}

func TestTrainingAgrees(t *testing.T) {
	for _, config := range []backend.Config{
		{Loss: backend.MSE, WeightDecay: 1, Decoupled: true},
		{Loss: backend.BCE, WeightDecay: 0.01},
	} {
		tuned, judge := bothBackends(t, []int{48, 8}, model.LeakyReLU, config)
		for step := range 20 {
			batch := randomBatch(40+step%3, uint64(step))
			if got, want := must(tuned.Step(batch, 0.003)), must(judge.Step(batch, 0.003)); math.Abs(got-want) > 1e-4*want {
				t.Fatalf("%+v: the losses of step %d are %g and %g", config, step, got, want)
			}
		}
		for k, want := range judge.Network().Layers {
			if d := distance(tuned.Network().Layers[k].Weight, want.Weight); !(d < 1e-3) {
				t.Errorf("%+v: layer %d is off by %g", config, k, d)
			}
		}
		batch, got, want := randomBatch(70, 99), make([]float32, 70), make([]float32, 70)
		if tuned.Predict(batch, got) != nil || judge.Predict(batch, want) != nil || !(distance(got, want) < 1e-4) {
			t.Errorf("%+v: the scores are %v and %v", config, got, want)
		}
	}
}

func TestStateCarriesOver(t *testing.T) {
	config := backend.Config{Loss: backend.MSE}
	_, first := bothBackends(t, []int{8}, model.Tanh, config)
	must(first.Step(randomBatch(20, 1), 0.01))
	config.State = first.State()
	second := must(graph.New(first.Network(), config))
	defer second.Close()
	for _, b := range []backend.Backend{first, second} {
		must(b.Step(randomBatch(20, 2), 0.01))
	}
	if !reflect.DeepEqual(first.Network(), second.Network()) {
		t.Error("the back end that took over has other weights")
	}
}
