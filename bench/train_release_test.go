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
// release, in CPU time on one thread. Figures named avx2 hide AVX-512 from both sides.
// The targets are 1.3 for the small network, 1 for the large one, and 1.7 for
// x-on-two-cores, which is by the clock.
func BenchmarkTrainBesideRelease(b *testing.B) {
	programs := [2]string{releasedProgram(b), currentProgram(b)}
	// Two windows of the default size, so that shuffling misses the cache as it does at any scale.
	dense, packed := trainShards(b, dataset.Dense, encode.Spec12x8x8, 7<<20), trainShards(b, dataset.Packed, encode.Spec12x8x8, 7<<20)
	signed := trainShards(b, dataset.Dense, encode.Spec6x8x8, 1<<18)
	pass := fixture.Open(b, dense).Rows[dataset.Train]

	config := train.DefaultConfig()
	config.Datasets, config.Epochs, config.ValRows = []string{dense}, 2, 100
	b.Setenv("GOMAXPROCS", "1")
	for b.Loop() {
		compareTraining(b, "dense", programs, dense, "256,32", pass)
		compareTraining(b, "packed", programs, packed, "256,32", pass)
		compareTraining(b, "large", programs, signed, "5000,500,50", 5000)
		rates := bestRates(
			func() float64 { return trainRate(b, config, "fp32", 1) },
			func() float64 { return trainRate(b, config, "fp32", 2) })
		b.ReportMetric(rates[1]/rates[0], "x-on-two-cores")
	}
}

// compareTraining reports the second program's rate beside the first's. It takes off
// the time of a run of one step, which checks the shards and saves a checkpoint too.
// System time is left out: it goes on fresh pages, and varies by more than the sides differ.
func compareTraining(b *testing.B, name string, programs [2]string, shards, layers string, samples int64) {
	const step = 8 // so short that its own time does not count
	runsASecond := func(program, debug string, samples int64) func() float64 {
		return func() float64 {
			b.Setenv("GODEBUG", debug)
			return 1 / runIn(b, b.TempDir(), program, "train", shards, "--layers", layers,
				"--epochs", "1", "--epoch-size", strconv.FormatInt(samples, 10), "--val-rows", "100").UserTime().Seconds()
		}
	}
	var runs []func() float64
	for _, program := range programs {
		runs = append(runs, runsASecond(program, "", step), runsASecond(program, "", step+samples), runsASecond(program, "cpu.avx512f=off", step+samples))
	}
	best := bestRates(runs...)
	for i, name := range []string{name, "avx2-" + name} {
		before, now := 1/best[1+i]-1/best[0], 1/best[4+i]-1/best[3]
		b.ReportMetric(float64(samples)/now, name+"-samples/s")
		b.ReportMetric(before/now, name+"-x-release")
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
