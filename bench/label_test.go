package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// BenchmarkLabel labels with the built-in engine, at depth 1 and statically, by CPU time.
func BenchmarkLabel(b *testing.B) {
	b.Setenv("GOMAXPROCS", "1")
	program := currentProgram(b)
	data, rows := unlabelled(b, 3000)
	rate := func(flags ...string) func() float64 {
		command := append([]string{program, "label", data, "--out", b.TempDir(), "--force", "--workers", "1"}, flags...)
		return func() float64 { return rows / cpuSeconds(runIn(b, b.TempDir(), command...)) }
	}
	for b.Loop() {
		rates := bestRates(rate("--depth", "1", "--keep-hash"), rate("--static"))
		b.ReportMetric(rates[0], "depth-1-rows/s")
		b.ReportMetric(rates[1], "static-rows/s")
	}
}

// BenchmarkLabelWithStockfish compares the CPU time of label and its Stockfish
// with that of Stockfish alone, which reads the same commands from a file.
func BenchmarkLabelWithStockfish(b *testing.B) {
	current, stockfish := currentProgram(b), testenv.Program(b, "stockfish")
	data, rows := unlabelled(b, 1000)
	opened := fixture.Open(b, data)
	commands, n := bytes.NewBufferString("setoption name Hash value 1\nsetoption name UCI_AnalyseMode value true\n"), 0
	fixture.Rows(b, data, func(batch *dataset.Batch, i int) {
		if n%64 == 0 {
			commands.WriteString("ucinewgame\n")
		}
		p, err := opened.Position(batch, i)
		fixture.Check(b, err)
		fmt.Fprintf(commands, "position fen %s\ngo depth 1\n", p.FEN())
		n++
	}, dataset.Train)
	script := filepath.Join(b.TempDir(), "commands")
	fixture.Check(b, os.WriteFile(script, commands.Bytes(), 0o666))
	alone := func() float64 {
		file, err := os.Open(script)
		fixture.Check(b, err)
		defer file.Close()
		cmd := exec.CommandContext(b.Context(), stockfish)
		cmd.Stdin = file
		fixture.Check(b, cmd.Run())
		return rows / cpuSeconds(cmd.ProcessState)
	}
	driven := func() float64 {
		flags := strings.Fields("--out labelled --depth 1 --keep-hash --workers 1")
		return rows / cpuSeconds(runIn(b, b.TempDir(), append([]string{current, "label", data, "--engine", stockfish}, flags...)...))
	}
	for b.Loop() {
		rates := bestRates(alone, driven)
		b.ReportMetric(rates[1], "rows/s")
		b.ReportMetric(rates[0]/rates[1], "x-cpu-of-stockfish")
	}
}

func unlabelled(b *testing.B, games int) (dir string, rows float64) {
	dir = b.TempDir()
	buildFrom(b, fixture.Lichess(b), dir, func(o *build.Options) { o.Filters.MaxGames, o.Val, o.Test = games, 0, 0 })
	return dir, float64(fixture.Open(b, dir).Rows[dataset.Train])
}
