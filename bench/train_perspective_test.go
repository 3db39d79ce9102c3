package bench

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/train"
)

const (
	perspectiveSamples = 1_500_000
	// The batch that train chooses for ten epochs of such data, and bullet's.
	perspectiveFlags = "--arch perspective --layers 256 --batch-size 16384"
	bucketFlags      = perspectiveFlags + " --king-buckets 10 --output-buckets 8"
)

// BenchmarkTrainPerspective trains (768 -> 256)x2 -> 1 from packed shards, with
// buckets and without. Rates are of the whole program, in CPU time on one thread.
func BenchmarkTrainPerspective(b *testing.B) {
	program, shards := currentProgram(b), packedShards(b)
	b.Setenv("GOMAXPROCS", "1")
	rate := func(flags string) func() float64 {
		return func() float64 {
			state := runIn(b, b.TempDir(), append([]string{program, "train", shards, "--epochs", "1", "--val-rows", "1000",
				"--epoch-size", strconv.Itoa(perspectiveSamples)}, strings.Fields(flags)...)...)
			return perspectiveSamples / cpuSeconds(state)
		}
	}
	for b.Loop() {
		rates := bestRates(rate(perspectiveFlags), rate(bucketFlags))
		b.ReportMetric(rates[0], "samples/s")
		b.ReportMetric(rates[1]/rates[0], "buckets-x-plain")
	}
}

// BenchmarkTrainPerspectiveBesidePyTorch is by the clock, as it also gives the gain from a second core.
func BenchmarkTrainPerspectiveBesidePyTorch(b *testing.B) {
	config := train.DefaultConfig()
	config.Datasets, config.Arch, config.BatchSize = []string{packedShards(b)}, train.Perspective, 16384
	config.Epochs, config.EpochSize, config.ValRows = 2, 1_280_000, 1000
	for b.Loop() {
		rates := bestRates(
			func() float64 { return trainRate(b, config, "fp32", 1) },
			func() float64 { return trainRate(b, config, "fp32", 2) },
			func() float64 {
				return trainWithPyTorch(b, "--perspective --layers 768,256 --batch-size 2048 --seconds 2")
			})
		b.ReportMetric(rates[0], "samples/s")
		b.ReportMetric(rates[1]/rates[0], "x-on-two-cores")
		b.ReportMetric(rates[2], "sparse-torch-samples/s")
		b.ReportMetric(rates[0]/rates[2], "x-sparse-torch")
	}
}

// packedShards builds about a million rows: few enough that checking them is a small part of a run.
func packedShards(b *testing.B) string {
	options, dir := build.Defaults(), filepath.Join(b.TempDir(), "shards")
	options.Layout, options.Flip = dataset.Packed, true
	_, err := build.Run(b.Context(), dir, []string{fixture.FirstGames(b, fixture.Lichess(b), 13<<20)}, options)
	fixture.Check(b, err)
	return dir
}
