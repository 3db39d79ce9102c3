package bench

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/train"
)

// BenchmarkTrainSmall trains 768-256-32-1 from shards of Lichess games, beside
// PyTorch with its data in memory, and with a dense or a sparse first layer.
func BenchmarkTrainSmall(b *testing.B) {
	config := trainConfig(b, encode.Spec12x8x8)
	config.Epochs, config.EpochSize, config.ValRows = 2, 1_280_000, 1000 // four windows an epoch
	trainBesidePyTorch(b, config, "768,256,32", 2)
}

// BenchmarkTrainLarge does the same for 384-5000-500-50-1.
func BenchmarkTrainLarge(b *testing.B) {
	config := trainConfig(b, encode.Spec6x8x8)
	config.Layers, config.ChunksInMemory = []int{5000, 500, 50}, 2 // so that every epoch reads its own rows
	config.Epochs, config.EpochSize, config.ValRows = 2, 10_000, 1000
	trainBesidePyTorch(b, config, "384,5000,500,50", 3)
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
	if _, err := build.Run(b.Context(), dir, []string{fixture.Lichess(b)}, options); err != nil {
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

// trainBesidePyTorch measures both sides in each precision that the CPU has.
func trainBesidePyTorch(b *testing.B, config train.Config, layers string, seconds int) {
	var measures []func() float64
	for _, precision := range trainPrecisions() {
		flags := fmt.Sprintf("--layers %s --seconds %d --precision %s", layers, seconds, precision)
		measures = append(measures,
			func() float64 { return trainRate(b, config, precision, 1) },
			func() float64 { return trainRate(b, config, precision, 2) },
			func() float64 { return trainWithPyTorch(b, flags) },
			func() float64 { return trainWithPyTorch(b, flags+" --sparse") })
	}
	for b.Loop() {
		rates := bestRates(measures...)
		for i, precision := range trainPrecisions() {
			one, two, dense, sparse := rates[4*i], rates[4*i+1], rates[4*i+2], rates[4*i+3]
			b.ReportMetric(one, precision+"-samples/s")
			b.ReportMetric(two/one, precision+"-x-on-two-cores")
			b.ReportMetric(dense, precision+"-torch-samples/s")
			b.ReportMetric(one/dense, precision+"-x-torch")
			b.ReportMetric(sparse, precision+"-sparse-torch-samples/s")
			b.ReportMetric(one/sparse, precision+"-x-sparse-torch")
		}
	}
}

// trainRate returns the samples a second, reading of shards included. Like the
// peer's first steps, the first epoch is a warm-up.
func trainRate(b *testing.B, config train.Config, precision string, cores int) float64 {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	config.Precision, config.Threads = precision, cores
	var samples, seconds float64
	for _, epoch := range trainEpochs(b, config)[1:] {
		samples, seconds = samples+float64(epoch.Samples), seconds+epoch.TrainSeconds
	}
	return samples / seconds
}

func trainWithPyTorch(b *testing.B, flags string) float64 {
	return peerRate(b, testenv.Python(b, "torch"), strings.Fields("peers/train_torch.py --threads 1 "+flags)...)
}
