package native

import (
	"math/rand/v2"
	"testing"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// randomViews has samples of 0 to 40 pieces, whose views lie in any of four king buckets.
func randomViews(samples int) *backend.Batch {
	random, b := rand.New(rand.NewPCG(1, 0)), new(backend.Batch)
	for range samples {
		pieces := random.IntN(41)
		for range 2 {
			first := features.PieceSquares * max(random.IntN(8)-4, 0)
			for _, input := range random.Perm(features.PieceSquares)[:pieces] {
				b.Inputs = append(b.Inputs, uint16(first+input))
			}
		}
		b.EndSample(random.Float32())
	}
	return b
}

// Package graph holds the best set to gorgonia, and this holds all to the portable one.
func TestClippingKernelsAgree(t *testing.T) {
	sets := kernel.All()
	nets := []*model.Network{must(model.New(encode.Input{}, []int{40}, model.SCReLU, 1))}
	for _, activation := range []model.Activation{model.SCReLU, model.ClippedReLU} {
		shape := model.Perspective{Hidden: 40, Activation: activation, KingBuckets: "4", OutputBuckets: 8, Factoriser: true}
		nets = append(nets, must(model.NewPerspective(encode.Encoding{}, shape, 1)))
	}
	for _, net := range nets {
		batch := randomViews(600)
		if _, ok := net.Perspective(); !ok {
			batch = randomBatch(1, 600, false)
		}
		for i := range net.Layers[0].Weight {
			net.Layers[0].Weight[i] *= 20 // reaches the activation's limit, and the clip
		}
		train := func(kernels *kernel.Set) (gradients, weights backend.Tensors) {
			native := start(t, net, backend.Config{Loss: backend.MSE, Clip: 0.6}, kernels)
			must(native.Step(batch.Slice(7, 300), 0.001))
			return must(native.Gradients(batch)), backend.Weights(native.Network())
		}
		wantGradients, wantWeights := train(sets[len(sets)-1])
		for _, kernels := range sets[:len(sets)-1] {
			gradients, weights := train(kernels)
			checkClose(t, kernels.Name+" gradients", gradients, wantGradients, 1e-4)
			checkClose(t, kernels.Name+" weights", weights, wantWeights, 1e-4)
		}
	}
}
