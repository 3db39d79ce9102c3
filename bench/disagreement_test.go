package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
)

// A way chooses the positions that Stockfish searches.
type way struct {
	name string
	// share is of the engine's time for random positions, which is that for two from each game.
	share float64
	aim   func(*mine.Options)
}

func screenedBy(builtIn bool, disagree float64, perGame int) func(*mine.Options) {
	return func(o *mine.Options) {
		o.Screen, o.Disagree, o.Filters.PerGame = mine.Screen{Nodes: 100, BuiltIn: builtIn}, disagree, perGame
	}
}

var ways = []way{
	{"random", 1, func(*mine.Options) {}},
	{"random", 0.5, func(o *mine.Options) { o.Filters.PerGame = 1 }},
	{"one good move, by builtin", 0.5, func(o *mine.Options) {
		screenedBy(true, 1, 20)(o)
		o.Rules.Tiers = [3]mine.Tier{{MinBest: 200, MaxSecond: 50}, {MinBest: 200, MaxSecond: 50}, {MinBest: 200, MaxSecond: 50}}
	}},
	{"off by 0.15, by Stockfish", 0.5, screenedBy(false, 0.2, 8)},
	{"off by 0.15, by builtin", 0.5, screenedBy(true, 0.2, 8)},
	{"off by 0.3, by builtin", 0.5, screenedBy(true, 0.4, 20)},
}

// BenchmarkDisagreement is an experiment, not a timing. A network learns from the
// results of 5,000 games. Stockfish adds rows in each way, and the network trains
// on with them. Other games, with Lichess's evals, judge it. Each seed has its own
// first network and its own rows.
func BenchmarkDisagreement(b *testing.B) {
	const games, nodes, seeds = 5000, 2000, 3
	dir := b.TempDir()
	base, judge := filepath.Join(dir, "base"), filepath.Join(dir, "judge")
	buildFrom(b, fixture.Lichess(b), base, func(o *build.Options) { o.Filters.MaxGames = games })
	buildFrom(b, testenv.Shared(b, "data", "games", "lichess-eval.pgn.zst"), judge, func(o *build.Options) { o.Filters.HasEval, o.Test = true, 0.8 })

	gains, seconds, rows := make([][]float64, len(ways)), make([]float64, len(ways)), make([]int64, len(ways))
	for seed := uint64(1); seed <= seeds; seed++ {
		first := trainOn(b, base, func(c *train.Config) { c.Seed = seed }).BestPath()
		unmined, budget := trainFurther(b, base, judge, first, seed), 0.0
		for i, w := range ways {
			o := mineJob(b, games, nodes)
			o.Dataset, o.KeepAll, o.Seed, o.Filters.PerGame = b.TempDir(), true, seed, 2
			o.Rules.StartMove, o.Rules.Tiers = 5, [3]mine.Tier{{MinBest: 32001}, {MinBest: 32001}, {MinBest: 32001}} // out of reach
			o.Model, o.Disagree = first, 1
			fixture.Check(b, os.CopyFS(o.Dataset, os.DirFS(base)))
			w.aim(&o)
			var mined mine.Summary
			if o.Screen.Nodes > 0 {
				mined = mineFor(b, o, w.share*budget)
			} else {
				mined = mineAll(b, o)
				budget = max(budget, mined.Engine.CPUSeconds)
			}
			gains[i] = append(gains[i], 100*(trainFurther(b, o.Dataset, judge, first, seed)/unmined-1))
			seconds[i], rows[i] = seconds[i]+mined.Engine.CPUSeconds, rows[i]+mined.Rows
		}
	}
	for i, w := range ways {
		mean, deviation := stat.MeanStdDev(gains[i], nil)
		fmt.Printf("%-26s %5.1f s %6d rows: error %+.1f%% ± %.1f %.1f\n", w.name, seconds[i]/seeds, rows[i]/seeds, mean, deviation, gains[i])
	}
}

func buildFrom(b *testing.B, games, dir string, change func(*build.Options)) {
	o := build.Defaults()
	o.Flip, o.Layout = true, dataset.Packed
	change(&o)
	if _, err := build.Run(b.Context(), dir, []string{games}, o); err != nil {
		b.Fatal(err)
	}
}

func trainOn(b *testing.B, data string, change func(*train.Config)) *train.Status {
	config := train.DefaultConfig()
	config.Datasets, config.WeightDecay, config.Threads = []string{data}, 1.2, 1
	change(&config)
	status, err := train.Run(b.Context(), b.TempDir(), config)
	if err != nil {
		b.Fatal(err)
	}
	return status
}

// mineFor mines a tenth of the games, and then as many more as fill the engine's time.
func mineFor(b *testing.B, o mine.Options, seconds float64) mine.Summary {
	all := o.Filters.MaxGames
	o.Filters.MaxGames = all / 10
	sum := mineAll(b, o)
	o.SkipGames, o.Filters.MaxGames = int64(all/10), min(all, int(float64(all/10)*seconds/sum.Engine.CPUSeconds))
	rest := mineAll(b, o)
	sum.Rows += rest.Rows
	sum.Engine.CPUSeconds += rest.Engine.CPUSeconds
	return sum
}

// trainFurther returns the error on the judge's evals after two more epochs.
func trainFurther(b *testing.B, data, judge, checkpoint string, seed uint64) float64 {
	const epochs = 2
	status := trainOn(b, data, func(c *train.Config) {
		c.Init, c.Epochs, c.MinedWeight, c.Seed = checkpoint, epochs, 8, 100+seed
		c.LearningRate *= 0.3
	})
	network, err := model.Load(filepath.Join(status.Dir, fmt.Sprintf("epoch_%d.safetensors", epochs-1)))
	fixture.Check(b, err)
	e, err := evaluate.Network(b.Context(), network, judge, evaluate.Options{Split: dataset.Test, Threads: 1})
	fixture.Check(b, err)
	return e.Evals.Network
}
