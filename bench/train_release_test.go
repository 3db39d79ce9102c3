package bench

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/train"
)

// BenchmarkTrainBesideRelease trains 768-256-32-1 and 384-5000-500-50-1 beside the
// release. Rates are of whole programs, in CPU time on one thread, and those named
// avx2 hide AVX-512 from both sides. The targets are 1.3 for the small network, 1 for
// the large one, and 1.7 for x-on-two-cores, which is by the clock.
func BenchmarkTrainBesideRelease(b *testing.B) {
	const samples, largeSamples = 1_200_000, 6000
	current, released := currentProgram(b), releasedProgram(b)
	// Two windows of the default size, so that shuffling misses the cache as it does at any scale.
	dense, packed := trainShards(b, dataset.Dense, encode.Spec12x8x8, 7<<20), trainShards(b, dataset.Packed, encode.Spec12x8x8, 7<<20)
	signed := trainShards(b, dataset.Dense, encode.Spec6x8x8, 1<<18)

	b.Setenv("GOMAXPROCS", "1")
	compare := func(name, shards, layers string, samples int) {
		rate := func(program string) func() float64 {
			return func() float64 {
				return float64(samples) / cpuSeconds(runIn(b, b.TempDir(), program, "train", shards, "--layers", layers,
					"--epochs", "1", "--epoch-size", strconv.Itoa(samples), "--val-rows", "100"))
			}
		}
		rates := bestRates(rate(released), rate(current))
		b.ReportMetric(rates[1], name+"-samples/s")
		b.ReportMetric(rates[1]/rates[0], name+"-x-release")
	}
	config := train.DefaultConfig()
	config.Datasets, config.Epochs, config.EpochSize, config.ValRows = []string{dense}, 2, samples/2, 100
	for b.Loop() {
		for _, path := range [][2]string{{"", ""}, {"avx2-", "cpu.avx512f=off"}} {
			b.Setenv("GODEBUG", path[1])
			compare(path[0]+"dense", dense, "256,32", samples)
			compare(path[0]+"packed", packed, "256,32", samples)
			compare(path[0]+"large", signed, "5000,500,50", largeSamples)
		}
		rates := bestRates(
			func() float64 { return trainRate(b, config, "fp32", 1) },
			func() float64 { return trainRate(b, config, "fp32", 2) })
		b.ReportMetric(rates[1]/rates[0], "x-on-two-cores")
	}
}

// trainShards builds a flipped dataset from so many bytes of Lichess games.
func trainShards(b *testing.B, layout dataset.Layout, spec encode.Spec, text int) string {
	options, dir := build.Defaults(), filepath.Join(b.TempDir(), "shards")
	options.Layout, options.Spec, options.Flip = layout, spec, true
	_, err := build.Run(b.Context(), dir, []string{fixture.FirstGames(b, fixture.Lichess(b), text)}, options)
	fixture.Check(b, err)
	return dir
}
