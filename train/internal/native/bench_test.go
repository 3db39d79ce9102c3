package native

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// playedBatch has a position from each of many random games. Their pieces are
// more, and more scattered, than in real games, so they take a little longer.
func playedBatch(input encode.Input, samples int) *backend.Batch {
	random, b := rand.New(rand.NewPCG(1, 0)), new(backend.Batch)
	var moves []board.Move
	for range samples {
		p := board.Start()
		for range random.IntN(100) {
			moves = p.LegalMoves(moves[:0])
			if len(moves) > 0 {
				p.Play(moves[random.IntN(len(moves))])
			}
		}
		sample := input.Sample(p)
		b.Inputs = input.AppendActive(b.Inputs, &sample)
		b.EndSample(random.Float32())
	}
	return b
}

// BenchmarkStep times steps alone; package bench times them with the loader.
func BenchmarkStep(b *testing.B) {
	const batchSize, batches = 1000, 8
	for _, shape := range []struct {
		spec   encode.Spec
		hidden []int
	}{{encode.Spec768, []int{256, 32}}, {encode.Spec384, []int{5000, 500, 50}}} {
		input := encode.Input{Encoding: encode.Encoding{Spec: shape.spec, Flip: true}}
		net, samples := must(model.New(input, shape.hidden, model.LeakyReLU, 1)), playedBatch(input, batches*batchSize)
		run := func(name string, kernels *kernel.Set, bf16 bool) {
			b.Run(fmt.Sprintf("%v/%s", net, name), func(b *testing.B) {
				native := start(b, net, backend.Config{Loss: backend.MSE, BF16: bf16}, kernels)
				must(native.Step(samples.Slice(0, batchSize), 0.001))
				for i := 0; b.Loop(); i = (i + 1) % batches {
					must(native.Step(samples.Slice(i*batchSize, (i+1)*batchSize), 0.001))
				}
				b.ReportMetric(float64(b.N)*batchSize/b.Elapsed().Seconds(), "samples/s")
			})
		}
		for _, kernels := range kernel.All() {
			run(kernels.Name, kernels, false)
			if kernels.BF16 != nil {
				run("bf16", kernels, true)
			}
		}
	}
}
