package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/match"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/train"
)

// A workshop runs the program in a folder. What it has made there is made once.
type workshop struct {
	*testing.B
	program, dir string
}

const quietRows = " --layout packed --skip-checks --skip-captures"

// make runs a command that writes out, and returns that path.
func (w workshop) make(out, command string) string {
	path := filepath.Join(w.dir, out)
	if _, err := os.Stat(path); err != nil {
		runIn(w.B, w.dir, append(append([]string{w.program}, strings.Fields(command)...), "--out", out)...)
	}
	return path
}

func (w workshop) depth2() string {
	return w.make("depth2", "build-dataset "+w.make("depth2.binpack", "selfplay --games 5000 --depth 2 --opening-margin 300 --seed 1")+quietRows)
}

func (w workshop) shared(name, path, flags string) string {
	return w.make(name, "build-dataset "+testenv.Shared(w, "data", filepath.FromSlash(path))+quietRows+flags)
}

// kindsOfData are datasets as people have them.
var kindsOfData = []struct {
	name  string
	archs []string
	make  func(workshop) string
}{
	{"depth-2", []string{"perspective", "mlp"}, workshop.depth2},
	{"a-third", []string{"perspective"}, func(w workshop) string {
		return fixture.Rewrite(w, w.depth2(), func(_ dataset.Shard, _ int, rows *dataset.Batch) {
			for i, eval := range rows.Eval {
				if _, mate := eval.MateMoves(); !mate && eval != board.NoScore {
					rows.Eval[i] /= 3
				}
			}
		})
	}},
	{"shuffled", []string{"perspective"}, func(w workshop) string {
		const recordSize = 32
		content, err := os.ReadFile(w.make("depth2.bf", "convert --to bullet "+w.depth2()))
		fixture.Check(w, err)
		records := slices.Collect(slices.Chunk(content, recordSize))
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		fixture.Check(w, os.WriteFile(filepath.Join(w.dir, "shuffled.bf"), bytes.Join(records, nil), 0o666))
		return filepath.Join(w.dir, "shuffled.bf")
	}},
	{"stockfish", []string{"perspective"}, func(w workshop) string {
		return w.shared("stockfish", "trainers/stockfish.binpack", " --score-unit 208")
	}},
	{"lichess", []string{"perspective"}, func(w workshop) string { return w.shared("lichess", "games/lichess.pgn.zst", "") }},
	{"analysed", []string{"perspective", "mlp"}, func(w workshop) string { return w.shared("analysed", "games/lichess-eval.pgn.zst", "") }},
	{"5000-nodes", []string{"perspective"}, func(w workshop) string {
		return w.make("nodes", "build-dataset "+w.make("nodes.binpack", "selfplay --games 700 --soft-nodes 5000 --adjudicate --seed 2")+quietRows)
	}},
	{"labelled", []string{"perspective"}, func(w workshop) string {
		return w.make("labelled", "label --depth 1 --all "+w.shared("some", "games/lichess.pgn.zst", " --max-games 40000"))
	}},
}

// grid returns the rivals of a run's settings: each changes one of them.
func grid(c train.Config, hasEvals bool) []string {
	rivals := []string{
		fmt.Sprintf("--lr %.2g", c.LearningRate*3), fmt.Sprintf("--lr %.2g", c.LearningRate/3),
		fmt.Sprintf("--weight-decay %.2g", c.WeightDecay*3), fmt.Sprintf("--weight-decay %.2g", c.WeightDecay/3),
	}
	if !hasEvals {
		return append(rivals, "--clock-results")
	}
	scale := func(factor float64) string {
		return fmt.Sprintf("--eval-scale %.3g --output-scale %g", c.EvalScale*factor, c.OutputScale)
	}
	return append(rivals, fmt.Sprintf("--eval-weight %.2g", c.EvalWeight-0.2), scale(1.5), scale(1/1.5))
}

// BenchmarkDefaults plays the network of train's defaults against its rivals in a grid. A short
// match with each finds the best rival, and a longer one from other openings measures that.
// CHESSMILL_WORK names a folder in which the data and the networks are kept.
func BenchmarkDefaults(b *testing.B) {
	program, dir := currentProgram(b), os.Getenv("CHESSMILL_WORK")
	if dir == "" {
		dir = b.TempDir()
	}
	for _, kind := range kindsOfData {
		for _, arch := range kind.archs {
			b.Run(kind.name+"/"+arch, func(b *testing.B) {
				w := workshop{b, program, dir}
				data := kind.make(w)
				trained := func(flags string) string {
					name := kind.name + "-" + arch + strings.ReplaceAll(flags, " ", "")
					return filepath.Join(w.make(name, fmt.Sprintf("train %s --arch %s %s", data, arch, flags)), "best.safetensors")
				}
				defaults := trained("")
				var best string
				bestScore := -1.0
				for _, flags := range grid(*train.ConfigOf(defaults), kind.name != "lichess") {
					summary := playNetworks(b, trained(flags), defaults, 200, 1)
					if b.Logf("%s: %.0f%%", flags, 100*summary.Score()); summary.Score() > bestScore {
						best, bestScore = flags, summary.Score()
					}
				}
				for b.Loop() {
					summary := playNetworks(b, defaults, trained(best), 600, 2)
					elo, low, high := summary.Elo()
					b.Logf("the best rival has %s", best)
					b.ReportMetric(elo, "Elo")
					b.ReportMetric((high-low)/2, "±")
				}
			})
		}
	}
}

// playNetworks plays at CHESSMILL_NODES, or else 300 nodes a move.
func playNetworks(b *testing.B, first, second string, games int, seed uint64) match.Summary {
	o := match.Options{Games: games, Workers: 2, Openings: match.Variety{RandomPlies: []int{8}, Margin: 100, Seed: seed}}
	o.Out.Path, o.Out.Format, o.Limits.Nodes = filepath.Join(b.TempDir(), "match.pgn"), ".pgn", 300
	if nodes, err := strconv.ParseInt(os.Getenv("CHESSMILL_NODES"), 10, 64); err == nil {
		o.Limits.Nodes = nodes
	}
	players := []match.Player{{Network: first}, {Network: second}}
	for i := range players {
		players[i].Engine.Options = []uci.Option{{Name: "Hash", Value: "1"}}
	}
	summary, err := match.Run(b.Context(), players[0], players[1], o)
	fixture.Check(b, err)
	return summary
}
