package bench

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/fixture"
)

// BenchmarkConvert converts Lichess games from binpack to bulletformat on one core,
// beside "games" on their PGN, by CPU time. It then gives
// the cost of ten times the input, over that of the input itself.
func BenchmarkConvert(b *testing.B) {
	chessmill, games, dir := currentProgram(b), fixture.FirstGames(b, fixture.Lichess(b), 40<<20), b.TempDir()
	plain, _ := readWhole(b, games)
	plies, _ := readAndPlay(b, plain, 1)
	runIn(b, dir, chessmill, "convert", plain.Path, "--to", "binpack", "--fill-eval", "15", "--fill-result", "draw", "--out", "small")
	small, err := os.ReadFile(filepath.Join(dir, "small"))
	fixture.Check(b, err)
	fixture.Check(b, os.WriteFile(filepath.Join(dir, "large"), bytes.Repeat(small, 10), 0o666))
	b.Setenv("GOMAXPROCS", "1")

	run := func(args ...string) (seconds, peak float64) {
		cmd := exec.Command(chessmill, args...)
		cmd.Dir = dir
		peak, err := peakMemory(cmd)
		fixture.Check(b, err)
		return cpuSeconds(cmd.ProcessState), peak
	}
	peaks := map[string]float64{}
	convert := func(name string, copies float64) func() float64 {
		return func() float64 {
			seconds, peak := run("convert", name, "--to", "bullet", "--out", "-")
			peaks[name] = max(peaks[name], peak)
			return copies * plies / seconds
		}
	}
	for b.Loop() {
		rates := bestRates(convert("small", 1), convert("large", 10), func() float64 {
			seconds, _ := run("games", plain.Path)
			return plies / seconds
		})
		b.ReportMetric(rates[0], "half-moves/s")
		b.ReportMetric(rates[0]/rates[2], "x-games")
		b.ReportMetric(rates[0]/rates[1], "x-time-a-row-at-10x")
		b.ReportMetric(peaks["large"]/peaks["small"], "x-memory-at-10x")
		b.ReportMetric(peaks["large"]/1e6, "peak-MB")
	}
}
