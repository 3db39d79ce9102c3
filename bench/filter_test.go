package bench

import (
	"strconv"
	"testing"
	"time"

	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/pzstd"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// BenchmarkFilterMonth builds the few strong games of a compressed month, beside
// zstd's time to unpack it. Both are whole programs.
func BenchmarkFilterMonth(b *testing.B) {
	chessmill, zstd, month := currentProgram(b), testenv.Program(b, "zstd"), pzstd.File(b, fixture.Lichess(b))
	rate := func(cores int, command ...string) func() float64 {
		return func() float64 {
			b.Setenv("GOMAXPROCS", strconv.Itoa(cores))
			began := time.Now()
			runIn(b, b.TempDir(), command...)
			return 1 / time.Since(began).Seconds()
		}
	}
	filter := []string{chessmill, "build-dataset", month, "--min-elo", "2200", "--layout", "packed"}
	for b.Loop() {
		rates := bestRates(rate(1, zstd, "-qt", month), rate(1, filter...), rate(2, filter...))
		b.ReportMetric(rates[0]/rates[1], "x-zstd-time")
		b.ReportMetric(rates[2]/rates[1], "x-on-two-cores")
	}
}
