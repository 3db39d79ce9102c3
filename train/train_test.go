package train_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
)

func small(datasets ...string) train.Config {
	config := train.DefaultConfig()
	config.Datasets, config.Layers, config.Epochs, config.BatchSize, config.ChunksInMemory = datasets, []int{16, 4}, 2, 200, 4
	config.EvalScale, config.EvalWeight, config.LearningRate = model.DefaultEvalScale, 0.75, 0.001
	return config
}

func run(t *testing.T, config train.Config) *train.Status {
	t.Helper()
	status, err := train.Run(t.Context(), t.TempDir(), config)
	fixture.Check(t, err)
	return status
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-5*math.Abs(b) }

// plainTarget is the target as the manual gives it.
func plainTarget(rows *dataset.Batch, i int, evalWeight float64) float64 {
	value, eval := float64(rows.Value[i]), 1/(1+math.Exp(-float64(rows.Eval[i])*model.DefaultEvalScale))
	switch {
	case rows.Eval[i] == board.NoScore:
		return value
	case math.IsNaN(value):
		return eval
	}
	return evalWeight*eval + (1-evalWeight)*value
}

func plainSample(rows *dataset.Batch, i int) *encode.Sample {
	boards := len(rows.History) / rows.Len
	return &encode.Sample{Board: rows.Board[i], State: rows.State(i), History: slices.Clone(rows.History[i*boards : (i+1)*boards])}
}

// withGaps takes the value, the eval or both from some rows.
func withGaps(t *testing.T, dir string) string {
	return fixture.Rewrite(t, dir, func(_ dataset.Shard, _ int, rows *dataset.Batch) {
		for i := range rows.Len {
			if i%3 == 0 {
				rows.Value[i], rows.Result[i] = float32(math.NaN()), dataset.NoResult
			}
			if i%4 == 0 {
				rows.Eval[i], rows.EvalSource[i] = board.NoScore, -1
			}
		}
	})
}

func TestItLearnsChess(t *testing.T) {
	config := train.DefaultConfig()
	config.Datasets, config.Layers, config.Epochs = []string{fixture.Dataset(t, fixture.Games(t, 0, 600))}, []int{32, 8}, 6
	status := run(t, config)
	if best := status.Best().ValLoss; best > 0.75*status.ConstantLoss || status.MaterialLoss > 0.75*status.ConstantLoss {
		t.Errorf("network %g, material %g, constant %g", best, status.MaterialLoss, status.ConstantLoss)
	}
	best, epoch := must(os.ReadFile(status.BestPath())), must(os.ReadFile(checkpoint(status.Dir, status.Best().Epoch)))
	if !slices.Equal(best, epoch) {
		t.Error("best.safetensors is not the best epoch's checkpoint")
	}
}

// With a rate of almost 0 the network stands still, so both losses can be worked out row by row.
func TestLossesAreThoseOfThePlainDefinitions(t *testing.T) {
	dir := withGaps(t, fixture.Dataset(t, fixture.Games(t, 0, 30), func(o *build.Options) { o.History, o.Spec = 2, encode.Spec384 }))
	config := small(dir)
	config.Features = []string{"state", "board", "history"}
	config.Init = run(t, config).BestPath()
	config.Epochs, config.LearningRate, config.EvalWeight, config.Mirror, config.ValRows = 1, 1e-30, 0.4, true, 321

	for loss, of := range map[string]func(score, target float64) float64{
		"mse": func(s, t float64) float64 { return (s - t) * (s - t) },
		"bce": func(s, t float64) float64 { return -t*math.Log(s) - (1-t)*math.Log(1-s) },
	} {
		config.Loss = loss
		got, net := run(t, config).Epochs[0], must(model.Load(config.Init))
		mean := func(split dataset.Split, limit float64, mirror bool) (mean float64, samples int64) {
			var sum, n float64
			fixture.Rows(t, dir, func(rows *dataset.Batch, i int) {
				if target, sample := plainTarget(rows, i, 0.4), plainSample(rows, i); !math.IsNaN(target) && n < limit {
					sum, n = sum+of(net.Score(sample), target), n+1
					if mirror && sample.Castling == 0 {
						sample.Mirror()
						sum, n = sum+of(net.Score(sample), target), n+1
					}
				}
			}, split)
			return sum / n, int64(n)
		}
		if want, samples := mean(dataset.Train, math.Inf(1), true); !near(got.TrainLoss, want) || got.Samples != samples {
			t.Errorf("%s: training loss %g over %d samples, want %g over %d", loss, got.TrainLoss, got.Samples, want, samples)
		}
		if want, _ := mean(dataset.Val, 321, false); !near(got.ValLoss, want) {
			t.Errorf("%s: validation loss %g, want %g", loss, got.ValLoss, want)
		}
	}
}

func TestWeightsDependOnNeitherThreadsNorStorage(t *testing.T) {
	games := fixture.Games(t, 0, 30)
	weights := func(threads int, seed uint64, edit func(*build.Options)) []byte {
		config := small(fixture.Dataset(t, games, edit))
		config.Threads, config.Seed = threads, seed
		return must(os.ReadFile(checkpoint(run(t, config).Dir, 1)))
	}
	want := weights(1, 1, func(*build.Options) {})
	if !slices.Equal(want, weights(3, 1, func(o *build.Options) { o.Layout, o.FileFormat, o.Compression = dataset.Dense, "parquet", "zstd" })) {
		t.Error("dense Parquet on three threads gives other weights")
	}
	if slices.Equal(want, weights(1, 2, func(*build.Options) {})) {
		t.Error("another seed gives the same weights")
	}
}

func TestGorgoniaTrainsTheSameNetwork(t *testing.T) {
	config := small(fixture.Dataset(t, fixture.Games(t, 0, 20)))
	want := run(t, config).Epochs[1]
	config.Backend = "gorgonia"
	if got := run(t, config).Epochs[1]; math.Abs(got.ValLoss/want.ValLoss-1) > 1e-3 || math.Abs(got.TrainLoss/want.TrainLoss-1) > 1e-3 {
		t.Errorf("gorgonia ends at %+v, native at %+v", got, want)
	}
}

func TestMinedRowsAreWeightedAndNeverValidated(t *testing.T) {
	games := fixture.Games(t, 0, 40)
	dir := fixture.Dataset(t, games)
	before := run(t, small(dir))

	opts := fixture.Options()
	opts.Append, opts.Labeller = true, &dataset.Labeller{Engine: "Engine A"}
	fixture.Write(t, dir, opts, func(w *build.Writer) error {
		for _, game := range games {
			fixture.Check(t, w.AddMined("games.pgn", game, []build.Label{{Index: 3, Eval: 900}, {Index: 4, Eval: -900}}))
		}
		return nil
	})
	mined := fixture.Open(t, dir).Generations[1].Rows[dataset.Train]
	for _, weight := range []float64{0, 0.5, 1, 7} {
		config := small(dir)
		config.MinedWeight = weight
		after := run(t, config)
		if want := before.Samples + int64(weight*float64(mined)); mined == 0 || after.Epochs[1].Samples != want {
			t.Errorf("weight %v: %d samples, want %d", weight, after.Epochs[1].Samples, want)
		}
		if after.ValRows != before.ValRows || after.MaterialLoss != before.MaterialLoss {
			t.Errorf("weight %v: mining changed the validation", weight)
		}
	}
}

func TestSeveralDatasets(t *testing.T) {
	games := fixture.Games(t, 0, 60)
	a, b := fixture.Dataset(t, games[:30]), fixture.Dataset(t, games[30:], func(o *build.Options) { o.Spec, o.Layout = encode.Spec768, dataset.Sparse })
	config := small(a, b)
	config.ValRows = 100
	status := run(t, config)
	if want := fixture.Open(t, a).Rows[dataset.Train] + fixture.Open(t, b).Rows[dataset.Train]; status.Epochs[0].Samples != want || status.ValRows != 100 {
		t.Errorf("%d samples and %d validation rows, want %d and 100", status.Epochs[0].Samples, status.ValRows, want)
	}
	for _, edit := range []func(*build.Options){
		func(o *build.Options) { o.History = 1 },
		func(o *build.Options) { o.Spec = encode.Spec6x8x8 },
	} {
		other := fixture.Dataset(t, games[:5], edit)
		_, err := train.Run(t.Context(), t.TempDir(), small(a, other))
		wantError(t, err, "encodings differ", a, other)
	}
}

func TestInit(t *testing.T) {
	games := fixture.Games(t, 0, 30)
	config := small(fixture.Dataset(t, games))
	config.Activation, config.Features, config.LearningRate = model.Tanh, []string{"board", "state"}, 0.01
	first := run(t, config)

	config = small(config.Datasets...)
	config.Init, config.Layers, config.LearningRate = first.BestPath(), nil, 1e-30
	if second := run(t, config); second.Epochs[0].ValLoss != first.Best().ValLoss || second.Network != "781-16-4-1" {
		t.Errorf("%s starts at %g, not at %g", second.Network, second.Epochs[0].ValLoss, first.Best().ValLoss)
	}
	config.Layers = []int{8}
	_, err := train.Run(t.Context(), t.TempDir(), config)
	wantError(t, err, config.Init, "[16 4], not [8]")

	config.Layers, config.View = nil, train.WhiteView
	_, err = train.Run(t.Context(), t.TempDir(), config)
	wantError(t, err, config.Init, "its view is mover")
}

func TestTheViewIsTheSameWhateverTheFlip(t *testing.T) {
	games := fixture.Games(t, 0, 30)
	for _, view := range []string{"", train.WhiteView} {
		var checkpoints [][]byte
		for _, flip := range []bool{false, true} {
			config := small(withGaps(t, fixture.Dataset(t, games, func(o *build.Options) { o.Flip, o.History = flip, 1 })))
			config.View, config.Features, config.Mirror = view, []string{"board", "history", "state"}, true
			status := run(t, config)
			net := must(model.Load(status.BestPath()))
			e := must(evaluate.Network(t.Context(), net, config.Datasets[0], evaluate.Options{Split: dataset.Val, EvalWeight: 0.75}))
			if net.Input.Flip != (view == "") || !near(e.Target.Network, status.Best().ValLoss) {
				t.Errorf("view %q, flip %t: the network's flip is %t, and its error %g, not %g", view, flip, net.Input.Flip, e.Target.Network, status.Best().ValLoss)
			}
			checkpoints = append(checkpoints, must(os.ReadFile(status.BestPath())))
		}
		if !slices.Equal(checkpoints[0], checkpoints[1]) {
			t.Errorf("view %q: the dataset's flip changes the network", view)
		}
	}
}

func TestPatienceEndsARunThatOverfits(t *testing.T) {
	config := small(fixture.Dataset(t, fixture.Games(t, 0, 200), func(o *build.Options) { o.Val = 0.7 }))
	config.Epochs, config.Patience, config.EvalWeight, config.WeightDecay, config.LearningRate = 100, 3, 0, 0, 0.003
	status := run(t, config)
	if !status.StoppedEarly() || len(status.Epochs) != status.Best().Epoch+4 {
		t.Errorf("%d epochs, of which %d is the best", len(status.Epochs), status.Best().Epoch)
	}
	if verdicts := status.Verdicts(); len(verdicts) != 2 || !strings.Contains(verdicts[1].Text, "overfits") {
		t.Errorf("got %v", verdicts)
	}
}

func TestAutoWeightDecayFollowsTheLabelsAndTheGames(t *testing.T) {
	dir := fixture.Rewrite(t, fixture.Dataset(t, fixture.Games(t, 0, 100)), func(_ dataset.Shard, _ int, rows *dataset.Batch) {
		clear(rows.Eval) // so that no row lacks one
	})
	for _, c := range []struct {
		optimizer        string
		datasets         int
		evalWeight, want float64
	}{{"adamw", 1, 1, 3.7}, {"adamw", 4, 1, 1.85}, {"adamw", 4, 0.9, 2.62}, {"adamw", 1, 0, 5}, {"adam", 1, 1, 0}} {
		config := small(slices.Repeat([]string{dir}, c.datasets)...)
		config.Optimizer, config.EvalWeight, config.Epochs, config.EpochSize = c.optimizer, c.evalWeight, 1, 1
		if got := must(train.ReadConfig(run(t, config).Dir)).WeightDecay; got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestSchedules(t *testing.T) {
	config := small(fixture.Dataset(t, fixture.Games(t, 0, 10)))
	config.LearningRate, config.EpochSize = 0.01, 350 // so the last steps are at 1/4 and 3/4 of the run
	for schedule, want := range map[string][2]float64{
		"cosine": {0.0085355339, 0.0014644661}, "linear": {0.0075, 0.0025}, "constant": {0.01, 0.01},
	} {
		config.Schedule = schedule
		for i, epoch := range run(t, config).Epochs {
			if !near(epoch.LearningRate, want[i]) || epoch.Samples != 350 {
				t.Errorf("%s: got %+v, want the rate %g", schedule, epoch, want[i])
			}
		}
	}
}

func TestDivergenceKeepsTheLastGoodCheckpoint(t *testing.T) {
	// This decay doubles the weights at each step, until they overflow.
	config := small(fixture.Dataset(t, fixture.Games(t, 0, 10)))
	config.Epochs, config.EpochSize, config.Schedule, config.WeightDecay = 100, 2000, "constant", 3/config.LearningRate
	status, err := train.Run(t.Context(), t.TempDir(), config)
	if !errors.Is(err, train.ErrDiverged) || len(status.Epochs) == 0 {
		t.Fatalf("got %v after %d epochs", err, len(status.Epochs))
	}
	last := checkpoint(status.Dir, len(status.Epochs)-1)
	wantError(t, err, "--lr", last)
	must(model.Load(last))
	must(model.Load(status.BestPath()))
	if _, err := os.Stat(checkpoint(status.Dir, len(status.Epochs))); err == nil {
		t.Error("the epoch that diverged has a checkpoint")
	}
}

func TestDamageStopsTraining(t *testing.T) {
	games := fixture.Games(t, 0, 30)
	for name, damage := range map[string]func(shard string){
		"first byte":  func(shard string) { fixture.FlipBit(t, shard, 0) },
		"middle byte": func(shard string) { fixture.FlipBit(t, shard, 0.5) },
		"cut":         func(shard string) { fixture.Check(t, os.Truncate(shard, 1000)) },
		"missing":     func(shard string) { fixture.Check(t, os.Remove(shard)) },
	} {
		for _, shard := range []string{"train/0000-00001.arrow", "val/0000-00000.arrow"} {
			dir, out := fixture.Dataset(t, games), filepath.Join(t.TempDir(), "run")
			damage(filepath.Join(dir, shard))
			_, err := train.Run(t.Context(), out, small(dir))
			if _, left := os.Stat(out); !errors.Is(err, dataset.ErrDamaged) || !strings.Contains(err.Error(), filepath.FromSlash(shard)) || left == nil {
				t.Errorf("%s of %s: got %v, or the run's folder stayed", name, shard, err)
			}
		}
	}

	t.Run("during the run", func(t *testing.T) {
		config := small(fixture.Dataset(t, games))
		config.OnStatus = func(s *train.Status) error {
			if len(s.Epochs) == 1 {
				fixture.FlipBit(t, filepath.Join(config.Datasets[0], "train", "0000-00001.arrow"), 0.2)
			}
			return nil
		}
		if status, err := train.Run(t.Context(), t.TempDir(), config); !errors.Is(err, dataset.ErrDamaged) || len(status.Epochs) != 1 {
			t.Errorf("got %v", err)
		}
	})
}

func TestDataThatFallsShort(t *testing.T) {
	games := fixture.Games(t, 0, 5)
	config := small(fixture.Dataset(t, games))
	config.Features = []string{"board", "history"}
	_, err := train.Run(t.Context(), t.TempDir(), config)
	wantError(t, err, "--history")

	_, err = train.Run(t.Context(), t.TempDir(), small(fixture.Dataset(t, games, func(o *build.Options) { o.Val, o.Test = 0, 1 })))
	wantError(t, err, "training split is empty")

	unlabelled := fixture.Rewrite(t, config.Datasets[0], func(_ dataset.Shard, _ int, rows *dataset.Batch) {
		for i := range rows.Len {
			rows.Value[i], rows.Eval[i] = float32(math.NaN()), board.NoScore
		}
	})
	_, err = train.Run(t.Context(), t.TempDir(), small(unlabelled))
	wantError(t, err, "chessmill label")
}
