package bench

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
)

// From the opening to the ending, each with a depth of a few hundred million leaves at most.
var searchPositions = []struct {
	fen        string
	perftDepth int
}{
	{board.StartFEN, 6},
	{"r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1", 5},
	{"rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 5},
	{"r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10", 5},
	{"8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 7},
}

func searchPosition(b *testing.B, fen string) board.Position {
	p, err := board.ParseFEN(fen)
	if err != nil {
		b.Fatal(err)
	}
	return p
}

// BenchmarkPerft counts the same trees as Stockfish, on one core. Neither uses
// a hash table, and both count the last moves without playing them.
func BenchmarkPerft(b *testing.B) {
	ask := startStockfish(b)
	ask("isready", "readyok")
	var nodes uint64
	var ours, theirs time.Duration
	for b.Loop() {
		for _, c := range searchPositions {
			p, began := searchPosition(b, c.fen), time.Now()
			count := p.Perft(c.perftDepth)
			ours, began = ours+time.Since(began), time.Now()
			answer := ask(fmt.Sprintf("position fen %s\ngo perft %d", c.fen, c.perftDepth), "Nodes searched: ")
			theirs, nodes = theirs+time.Since(began), nodes+count
			if answer != strconv.FormatUint(count, 10) {
				b.Fatalf("%s: %d nodes, but Stockfish has %s", c.fen, count, answer)
			}
		}
	}
	b.ReportMetric(float64(nodes)/ours.Seconds(), "nodes/s")
	b.ReportMetric(float64(nodes)/theirs.Seconds(), "stockfish-nodes/s")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "x-stockfish")
}

// startStockfish returns a function that sends commands, and returns the rest of
// the first line that starts with prefix.
func startStockfish(b *testing.B) func(commands, prefix string) string {
	cmd := exec.Command(testenv.Program(b, "stockfish"))
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { in.Close(); _ = cmd.Wait() })
	lines := bufio.NewScanner(out)
	return func(commands, prefix string) string {
		_, err := io.WriteString(in, commands+"\n")
		for err == nil && lines.Scan() {
			if rest, ok := strings.CutPrefix(lines.Text(), prefix); ok {
				return rest
			}
		}
		b.Fatalf("Stockfish did not answer %q: %v", commands, err)
		return ""
	}
}

// BenchmarkSearch searches a million nodes of each position on one core. The
// network is the checkpoint that CHESSMILL_NETWORK names, or else a stand-in.
func BenchmarkSearch(b *testing.B) {
	b.Run("network", func(b *testing.B) { timeSearch(b, searchNetwork(b)) })
	b.Run("piece-square", func(b *testing.B) { timeSearch(b, search.PieceSquare) })
}

func timeSearch(b *testing.B, evaluation search.Evaluation) {
	engine, nodes := search.New(search.Options{Evaluation: evaluation}), uint64(0)
	for b.Loop() {
		for _, c := range searchPositions {
			engine.Clear()
			nodes += engine.Search(b.Context(), search.Request{Start: searchPosition(b, c.fen), Nodes: 1e6}).Nodes
		}
	}
	b.ReportMetric(float64(nodes)/b.Elapsed().Seconds(), "nodes/s")
}

func searchNetwork(b *testing.B) search.Evaluation {
	if path := os.Getenv("CHESSMILL_NETWORK"); path != "" {
		evaluation, err := search.LoadNetwork(path)
		if err != nil {
			b.Fatal(err)
		}
		return evaluation
	}
	network, err := model.New(encode.Input{Encoding: encode.Encoding{Flip: true}}, []int{256, 32}, model.LeakyReLU, 1)
	if err != nil {
		b.Fatal(err)
	}
	untrained, err := search.Network(network)
	if err != nil {
		b.Fatal(err)
	}
	return func() search.Evaluator { return standIn{untrained(), search.PieceSquare()} }
}

// A standIn does the work of an untrained network of the default shape, and adds
// the piece-square score so that the tree is that of a sound evaluation.
type standIn [2]search.Evaluator

func (s standIn) Evaluate(p *board.Position) int { return s[0].Evaluate(p) + s[1].Evaluate(p) }
