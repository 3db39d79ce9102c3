package bench

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/internal/testenv"
	"github.com/chessmill/chessmill/train"
)

// BenchmarkTrainSmall trains 768-256-32-1 from shards of Lichess games, beside
// PyTorch with its data in memory. PyTorch's best is the fastest of its dense
// and sparse first layers, in either precision.
func BenchmarkTrainSmall(b *testing.B) {
	config := trainConfig(b, encode.Spec12x8x8)
	config.Epochs, config.EpochSize, config.ValRows = 3, 1_000_000, 1000
	trainBesidePyTorch(b, config, "768,256,32", 2, "fp32", "bf16", "fp32 --sparse", "bf16 --sparse")
}

// BenchmarkTrainLarge does the same for 384-5000-500-50-1.
func BenchmarkTrainLarge(b *testing.B) {
	config := trainConfig(b, encode.Spec6x8x8)
	config.Layers, config.ChunksInMemory = []int{5000, 500, 50}, 2 // so that every epoch reads its own rows
	config.Epochs, config.EpochSize, config.ValRows = 3, 10_000, 1000
	trainBesidePyTorch(b, config, "384,5000,500,50", 3, "fp32", "bf16", "fp32 --sparse", "bf16 --sparse")
}

// BenchmarkTrainTenEpochs compares the precisions' validation losses, and the
// last epoch's speed with the first's, on every core.
func BenchmarkTrainTenEpochs(b *testing.B) {
	config, losses := trainConfig(b, encode.Spec12x8x8), map[string]float64{}
	config.EpochSize = 3_000_000
	for b.Loop() {
		for _, config.Precision = range trainPrecisions() {
			epochs := trainEpochs(b, config)
			first, last := epochs[0], epochs[len(epochs)-1]
			losses[config.Precision] = last.ValLoss
			b.ReportMetric(last.ValLoss, config.Precision+"-val-loss")
			b.ReportMetric(first.TrainSeconds/last.TrainSeconds, config.Precision+"-x-first-epoch")
		}
	}
	if loss, ok := losses["bf16"]; ok {
		b.ReportMetric(100*(loss/losses["fp32"]-1), "bf16-%-more-loss")
	}
}

// trainConfig returns the defaults, for dense Arrow shards that it builds.
func trainConfig(b *testing.B, spec encode.Spec) train.Config {
	options, dir := build.Defaults(), filepath.Join(b.TempDir(), "shards")
	options.Spec, options.Flip = spec, true
	if _, err := build.Run(b.Context(), dir, []string{testenv.Shared(b, "data", "games", "lichess.pgn.zst")}, options); err != nil {
		b.Fatal(err)
	}
	config := train.DefaultConfig()
	config.Datasets = []string{dir}
	return config
}

func trainPrecisions() []string {
	if kernel.Best().BF16 == nil {
		return []string{"fp32"}
	}
	return []string{"fp32", "bf16"}
}

func trainEpochs(b *testing.B, config train.Config) []train.Epoch {
	status, err := train.Run(b.Context(), filepath.Join(b.TempDir(), "run"), config)
	if err != nil {
		b.Fatal(err)
	}
	return status.Epochs
}

// trainBesidePyTorch gives a line for each precision. A peer is the precision
// and further flags of train_torch.py.
func trainBesidePyTorch(b *testing.B, config train.Config, layers string, seconds int, peers ...string) {
	rates, best := map[string]float64{}, 0.0
	for _, peer := range peers {
		rates[peer] = trainWithPyTorch(b, fmt.Sprintf("--layers %s --seconds %d --precision %s", layers, seconds, peer))
		best = max(best, rates[peer])
	}
	for _, config.Precision = range trainPrecisions() {
		b.Run(config.Precision, func(b *testing.B) {
			for b.Loop() {
				one, two := trainRate(b, config, 1), trainRate(b, config, 2)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(one, "samples/s")
				b.ReportMetric(two/one, "x-on-two-cores")
				b.ReportMetric(one/best, "x-torch-best")
				for peer, rate := range rates {
					name := "torch-" + strings.ReplaceAll(peer, " --", "-")
					b.ReportMetric(rate, name+"-samples/s")
					b.ReportMetric(one/rate, "x-"+name)
				}
			}
		})
	}
}

// trainRate returns the samples a second, reading of shards included. Like the
// peer's first steps, the first epoch is a warm-up.
func trainRate(b *testing.B, config train.Config, cores int) float64 {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	config.Threads = cores
	var samples, seconds float64
	for _, epoch := range trainEpochs(b, config)[1:] {
		samples, seconds = samples+float64(epoch.Samples), seconds+epoch.TrainSeconds
	}
	return samples / seconds
}

func trainWithPyTorch(b *testing.B, flags string) float64 {
	return peerRate(b, testenv.Python(b, "torch"), strings.Fields("peers/train_torch.py --threads 1 "+flags)...)
}
