package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
)

// BenchmarkDisagreement is an experiment, not a timing. A network learns from
// the results of 5,000 games. Stockfish then gets the same processor time to
// add rows in each of three ways, and the network trains on with each, and
// with none, under several seeds. Other games, with Lichess's evals, judge it.
func BenchmarkDisagreement(b *testing.B) {
	const games, perGame, nodes, threshold = 5000, 2, 3000, 0.2
	dir := b.TempDir()
	base, judge := filepath.Join(dir, "none"), filepath.Join(dir, "judge")
	buildFrom(b, fixture.Lichess(b), base, func(o *build.Options) { o.Filters.MaxGames = games })
	buildFrom(b, testenv.Shared(b, "data", "games", "lichess-eval.pgn.zst"), judge, func(o *build.Options) { o.Filters.HasEval, o.Test = true, 0.8 })
	first := trainOn(b, base, func(*train.Config) {})

	// job mines into a copy of the dataset. No score reaches its tiers.
	job := func(name string) mine.Options {
		o := mineJob(b, games, nodes)
		o.Dataset, o.Filters.PerGame, o.Engines.Workers = filepath.Join(dir, name), perGame, 1
		o.Rules.StartMove, o.Rules.Tiers = 5, [3]mine.Tier{{MinBest: 32001}, {MinBest: 32001}, {MinBest: 32001}}
		o.Model, o.Disagree = first.BestPath(), threshold
		if err := os.CopyFS(o.Dataset, os.DirFS(base)); err != nil {
			b.Fatal(err)
		}
		return o
	}
	random, screened := job("random"), job("screened")
	random.KeepAll, screened.Screen.Nodes = true, nodes/30
	arms := map[string]mine.Summary{"random": mineAll(b, random), "disagreement": mineAll(b, job("disagreement"))}
	screened.Filters.PerGame *= 4
	arms["screened"] = mineFor(b, screened, arms["random"].Engine.CPUSeconds)

	var table strings.Builder
	for _, name := range []string{"none", "random", "disagreement", "screened"} {
		for _, weight := range []float64{1, 8} {
			if name == "none" && weight > 1 {
				continue
			}
			fmt.Fprintf(&table, "%-12s %5.1f s %6d rows, weight %g: %s\n", name, arms[name].Engine.CPUSeconds, arms[name].Rows,
				weight, trainFurther(b, filepath.Join(dir, name), judge, first.BestPath(), weight))
		}
	}
	fmt.Print(table.String())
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

// trainFurther returns the errors of the last checkpoints, as mean and standard deviation over the seeds.
func trainFurther(b *testing.B, data, judge, checkpoint string, minedWeight float64) string {
	const seeds, epochs = 5, 2
	var evals, results []float64
	for seed := range uint64(seeds) {
		status := trainOn(b, data, func(c *train.Config) {
			c.Init, c.Epochs, c.MinedWeight, c.Seed = checkpoint, epochs, minedWeight, 2+seed
			c.LearningRate *= 0.3
		})
		network, err := model.Load(filepath.Join(status.Dir, fmt.Sprintf("epoch_%d.safetensors", epochs-1)))
		if err != nil {
			b.Fatal(err)
		}
		e, err := train.Evaluate(b.Context(), network, judge, train.EvaluateOptions{Split: dataset.Test, Threads: 1})
		if err != nil {
			b.Fatal(err)
		}
		evals, results = append(evals, e.Evals.Network), append(results, e.Results.Network)
	}
	spread := func(errors []float64) string {
		mean, deviation := stat.MeanStdDev(errors, nil)
		return fmt.Sprintf("%.5f ± %.5f", mean, deviation)
	}
	return "error on evals " + spread(evals) + ", on results " + spread(results)
}
