package server

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/search"
)

// BenchDepth is the depth of "bench" unless it is given another.
const BenchDepth = 12

// benchFENs are from the built-in sample, from the opening to the ending.
var benchFENs = []string{
	"rnb1k1nr/ppppqppp/8/4p2Q/2B1P3/8/PbP2PPP/1N2K1NR w Kkq - 0 8",
	"1rb1k2r/pppp1ppp/2n3qn/4P1N1/1bB5/1QN5/PP3PPP/R1B2RK1 b k - 0 10",
	"r1b2br1/ppNp1kq1/3Bpnpp/2p1n3/2P5/6P1/PP2PP1P/R2QKB1R w KQ - 0 13",
	"r2qk2r/1bpn1pp1/p2Ppn2/5N2/P1BP4/1p3N1p/1P2QPPP/R1B2RK1 b kq - 0 15",
	"r2r4/1p4pp/2k1bn2/PNb1p3/R3pp2/BPN5/2P1KPPP/3R4 w - - 4 18",
	"1rN3k1/p2b1pbp/6p1/4n3/2pR4/1N6/PP3PPP/2KR4 b - - 0 20",
	"r3kb2/pbp2pr1/1p2p3/4n1BP/8/P4PR1/1P1RPP2/4KB2 w q - 1 23",
	"r4b1r/1pk1n3/p1n1bp2/3p2Pp/3B4/2N5/2PQ2BP/5RK1 w - - 0 24",
	"4r1k1/4rppp/p3b3/1p6/5P2/2NB3P/PPP3P1/2KRR3 w - - 0 20",
	"r1b3k1/ppNp3p/2n1pppB/2P5/2B1n3/4Q3/P1P2PPP/R3K2R b KQ - 4 16",
	"1r4k1/2qn1pp1/4p2p/p1P1P3/2R5/PP2p1P1/1B2QP1P/R5K1 w - - 2 29",
	"r3k2r/1p1nb1pp/2b1B3/4pp2/8/pP2BP2/P1PR2PP/1KNR4 b kq - 1 19",
	"3rk1r1/p4p2/1q2p3/1pp1P1b1/2pPb3/2NR4/PP2BPPP/4K2R w K - 0 20",
	"8/5k2/3R2p1/1r1p4/7P/6P1/5PK1/8 b - - 6 40",
	"2r1r1k1/pp4bp/6p1/q2p4/8/P1N2P2/1PP1Q1PP/R4K1R w - - 2 22",
	"1r6/8/3kb2p/1P1p1p2/pN4P1/2b5/2P1B3/1K1R4 w - - 0 36",
	"1r6/4k3/3R2Rp/2P5/p6P/P1K5/8/3r4 w - - 3 48",
	"5b2/3k2p1/1R5p/4p3/p6P/6P1/4PpK1/3R4 b - - 3 41",
	"1k5r/pppb4/7p/3p1p2/1P2pQ1R/P3P1P1/1q2BPP1/2NK4 w - - 3 25",
	"3r1k2/4qpp1/2p1p2p/p2r4/3PB1RP/2P2P2/P2Q1PK1/8 b - - 6 31",
	"1k6/7p/P1pp4/7B/5p2/5K2/P1r5/8 b - - 3 38",
	"8/k7/P1Bn4/K7/5p2/8/8/8 b - - 9 60",
	"5nk1/5pp1/2qP3p/8/1p5P/3Q1NP1/2p2P2/1rR3K1 w - - 4 35",
	"N1b4r/p2k1pbp/p1pp4/q7/4P3/2P2QB1/PP3PP1/R3K2R b KQ - 0 15",
}

// Bench searches fixed positions on one thread. The number of nodes is the
// signature of a search and its network, the same on every machine.
func (e *Engine) Bench(ctx context.Context, depth int) (BenchResult, error) {
	return bench(ctx, e.searchOptions.Evaluation, depth)
}

// A BenchResult is the work of a bench.
type BenchResult struct {
	Nodes uint64 `json:"nodes"`
	NPS   uint64 `json:"nps"`
}

// String is the line that OpenBench looks for.
func (r BenchResult) String() string { return fmt.Sprintf("%d nodes %d nps", r.Nodes, r.NPS) }

func bench(ctx context.Context, evaluation search.Evaluation, depth int) (r BenchResult, err error) {
	engine, began := search.New(search.Options{Evaluation: evaluation}), time.Now()
	for _, fen := range benchFENs {
		position, err := board.ParseFEN(fen)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return r, err
		}
		engine.Clear()
		r.Nodes += engine.Search(ctx, search.Request{Start: position, Depth: depth}).Nodes
	}
	r.NPS = uint64(float64(r.Nodes) / max(time.Since(began), time.Microsecond).Seconds())
	return r, ctx.Err()
}

// startBench acts on "bench [DEPTH]".
func (s *server) startBench(arguments string) error {
	depth, err := strconv.Atoi(cmp.Or(arguments, strconv.Itoa(BenchDepth)))
	if err != nil || depth < 1 {
		return fmt.Errorf("%.20q is not a depth", arguments)
	}
	evaluation := s.searchOptions.Evaluation
	s.jobs.addUninterruptible(func(ctx context.Context) {
		if result, err := bench(ctx, evaluation, depth); err == nil {
			s.out.send(result.String() + "\n")
		}
	})
	return nil
}
