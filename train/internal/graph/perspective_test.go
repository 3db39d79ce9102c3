package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/graph"
	"github.com/chessmill/chessmill/train/internal/native"
)

var shapes = []model.Perspective{
	{Hidden: 64},
	{Hidden: 37, Activation: model.ClippedReLU, KingBuckets: "mirror", OutputBuckets: 3},
	{Hidden: 33, KingBuckets: "4", OutputBuckets: 8, Factoriser: true},
	{Hidden: 8, KingBuckets: "10", OutputBuckets: 32},
}

// spreadPerspective returns a network whose accumulators reach both flat ends.
func spreadPerspective(shape model.Perspective) *model.Network {
	net, random := must(model.NewPerspective(encode.Encoding{}, shape, 7)), rand.New(rand.NewPCG(1, 0))
	for _, p := range net.Parameters() {
		for i := range p.Values {
			p.Values[i] = 0.5 * (random.Float32() - 0.5)
		}
	}
	return net
}

// perspectiveBatch returns the positions of random games, and the scores that net gives their movers.
func perspectiveBatch(net *model.Network, size int, seed uint64) (batch *backend.Batch, scores []float32) {
	random, position, set := rand.New(rand.NewPCG(seed, 0)), board.Start(), must(features.New(net.FeatureSet, net.Input))
	batch = new(backend.Batch)
	for i := range size {
		if moves := position.LegalMoves(nil); len(moves) > 0 && i%300 > 0 {
			position.Play(moves[random.IntN(len(moves))])
		} else {
			position = board.Start()
		}
		sample := net.Input.Sample(position)
		batch.Add(set, &sample, random.Float32())
		score := float32(net.Score(&sample))
		if set.Opposed(&sample) {
			score = 1 - score
		}
		scores = append(scores, score)
	}
	return batch, scores
}

func TestPerspectiveGradientsAgree(t *testing.T) {
	for i, shape := range shapes {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			net, config := spreadPerspective(shape), backend.Config{Loss: []backend.Loss{backend.MSE, backend.BCE}[i%2]}
			tuned, judge := must(native.New(net, config)), must(graph.New(net, config))
			defer tuned.Close()
			defer judge.Close()
			for _, size := range []int{1, 700, 33} {
				batch, wantScores := perspectiveBatch(net, size, 1)
				got, want := must(tuned.Gradients(batch)), must(judge.Gradients(batch))
				for _, p := range net.Parameters() {
					if d := distance(got[p.Name], want[p.Name]); !(d < 1e-4) {
						t.Errorf("%d samples: %s is off by %g", size, p.Name, d)
					}
				}
				scores := make([]float32, size)
				if err := tuned.Predict(batch, scores); err != nil || !(distance(scores, wantScores) < 1e-5) {
					t.Errorf("%d samples: the scores are off by %g: %v", size, distance(scores, wantScores), err)
				}
			}
		})
	}
}

func TestPerspectiveTrainingAgrees(t *testing.T) {
	const clip = 0.2
	net, config := spreadPerspective(shapes[2]), backend.Config{Loss: backend.MSE, WeightDecay: 1, Decoupled: true, Clip: clip}
	tuned, judge := must(native.New(net, config)), must(graph.New(net, config))
	defer tuned.Close()
	defer judge.Close()
	for step := range 10 {
		batch, _ := perspectiveBatch(net, 100+step%3, uint64(step))
		if got, want := must(tuned.Step(batch, 0.003)), must(judge.Step(batch, 0.003)); math.Abs(got-want) > 1e-4*want {
			t.Fatalf("the losses of step %d are %g and %g", step, got, want)
		}
	}
	got := backend.Weights(tuned.Network())
	for name, want := range backend.Weights(judge.Network()) {
		if d := distance(got[name], want); !(d < 1e-3) {
			t.Errorf("%s is off by %g", name, d)
		}
	}
	if largest := slices.Max(tuned.Network().Folded().Layers[0].Weight); largest != clip {
		t.Errorf("the largest weight, with the factoriser's, is %g", largest)
	}
}
