package board

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// Well-known positions, rich in castling, en passant, pins and promotions.
var perftCases = []struct {
	fen   string
	depth int
	nodes uint64
}{
	{StartFEN, 5, 4865609},
	{"r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1", 4, 4085603},
	{"8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 5, 674624},
	{"r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 4, 422333},
	{"rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 4, 2103487},
	{"bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf - 2 9", 4, 326672},
	{"2nnrbkr/p1qppppp/8/1ppb4/6PP/3PP3/PPP2P2/BQNNRBKR w HEhe - 1 9", 4, 667366},
}

func mustParse(t testing.TB, fen string) Position {
	t.Helper()
	p, err := ParseFEN(fen)
	if err != nil {
		t.Fatalf("%s: %v", fen, err)
	}
	return p
}

func checkPerft(t *testing.T, fen string, depth int, want uint64) {
	t.Helper()
	p := mustParse(t, fen)
	if got := p.Perft(depth); got != want {
		t.Errorf("%s: perft %d = %d, want %d", fen, depth, got, want)
	}
}

func TestPerft(t *testing.T) {
	for _, c := range perftCases {
		checkPerft(t, c.fen, c.depth, c.nodes)
	}
}

// The suites hold lines of the form "FEN ;D1 20 ;D2 400".
func TestPerftSuites(t *testing.T) {
	limits := map[string]uint64{"perft-standard.epd": 1e6, "perft-chess960.epd": 1e5, "perft-marcel.epd.zst": 2e4}
	for name, limit := range limits {
		t.Run(name, func(t *testing.T) {
			checked := 0
			for line := range strings.Lines(readSuite(t, name)) {
				fields := strings.Split(strings.Trim(line, "\x00\r\n "), ";")
				for _, field := range fields[1:] {
					depthText, nodesText, _ := strings.Cut(strings.Trim(field, "D "), " ")
					depth, _ := strconv.Atoi(depthText)
					if nodes, err := strconv.ParseUint(nodesText, 10, 64); err == nil && nodes <= limit {
						checkPerft(t, fields[0], depth, nodes)
						checked++
					}
				}
			}
			if checked < 100 {
				t.Errorf("checked only %d counts", checked)
			}
		})
	}
}

func readSuite(t *testing.T, name string) string {
	data, err := os.ReadFile(testenv.Shared(t, "data", "labels", name))
	if err == nil && strings.HasSuffix(name, ".zst") {
		data, err = zstd.DecodeTo(nil, data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func BenchmarkPerft(b *testing.B) {
	p, nodes := mustParse(b, perftCases[1].fen), uint64(0)
	for b.Loop() {
		nodes += p.Perft(4)
	}
	b.ReportMetric(float64(nodes)/b.Elapsed().Seconds(), "nodes/s")
}
