package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// BenchmarkSearchWithNetworks searches with (768→256)×2→1 and with 768-256-32-1.
// The networks are the checkpoints that CHESSMILL_PERSPECTIVE and CHESSMILL_NETWORK
// name, or else are trained here on the same games.
func BenchmarkSearchWithNetworks(b *testing.B) {
	current, dir := currentProgram(b), b.TempDir()
	network := func(variable, shape string) string {
		if path := os.Getenv(variable); path != "" {
			return path
		}
		runIn(b, dir, current, "build-dataset", "--flip", "--layout", "packed", "--skip-checks", "--skip-captures",
			"--out", variable+".data", testenv.Shared(b, "data", "games", "lichess-eval.pgn.zst"))
		flags := strings.Fields(shape + " --eval-weight 0.9 --epochs 4 --lr 0.003 --out " + variable)
		runIn(b, dir, append([]string{current, "train", variable + ".data"}, flags...)...)
		return filepath.Join(dir, variable, "best.safetensors")
	}
	perspective := network("CHESSMILL_PERSPECTIVE", "--arch perspective --layers 256")
	mlp := network("CHESSMILL_NETWORK", "--layers 256,32")
	for b.Loop() {
		rates := bestRates(
			func() float64 { return searchRate(b, current, perspective) },
			func() float64 { return searchRate(b, current, mlp) })
		b.ReportMetric(rates[0], "nodes/s")
		b.ReportMetric(rates[1], "mlp-nodes/s")
	}
}

var lastNodes = regexp.MustCompile(` nodes (\d+) .*\nbestmove`)

// searchRate returns the nodes in a second of CPU time, the program's start included.
func searchRate(b *testing.B, program, network string) float64 {
	var commands bytes.Buffer
	for _, c := range searchPositions {
		fmt.Fprintf(&commands, "position fen %s\ngo nodes 400000\n", c.fen)
	}
	cmd := exec.CommandContext(b.Context(), program, "uci", "--model", network)
	cmd.Stdin = &commands
	out, err := cmd.Output()
	fixture.Check(b, err)
	searches, total := lastNodes.FindAllSubmatch(out, -1), 0
	if len(searches) != len(searchPositions) {
		b.Fatalf("%d searches ended: %s", len(searches), out)
	}
	for _, search := range searches {
		nodes, err := strconv.Atoi(string(search[1]))
		fixture.Check(b, err)
		total += nodes
	}
	return float64(total) / cpuSeconds(cmd.ProcessState)
}
