package compare

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
)

func trainRun(t *testing.T, data string, edit func(*train.Config)) *train.Status {
	t.Helper()
	config := train.DefaultConfig()
	config.Datasets, config.Layers, config.Epochs, config.BatchSize = []string{data}, []int{8}, 1, 100
	edit(&config)
	status, err := train.Run(t.Context(), t.TempDir(), config)
	fixture.Check(t, err)
	return status
}

func quiet(string, int64, int64) {}

// plainErrors follows the manual, a position at a time.
func plainErrors(t *testing.T, checkpoint, dir string) map[Label]float64 {
	net, err := model.Load(checkpoint)
	fixture.Check(t, err)
	data, sums, counts := fixture.Open(t, dir), map[Label]float64{}, map[Label]float64{}
	scale := net.EvalScale
	if run := train.ConfigOf(checkpoint); run != nil { // a fitted scale, at which its labels were in the dataset's unit
		scale = run.EvalScale
	}
	expected := func(centipawns float64) float64 { return 1 / (1 + math.Exp(-0.00368208*centipawns)) }
	fixture.Rows(t, dir, func(rows *dataset.Batch, i int) {
		position, err := data.Position(rows, i)
		fixture.Check(t, err)
		score := net.Predict(position)
		if data.Flip && rows.BlackToMove[i] {
			score = 1 - score
		}
		sums[Results] += math.Pow(score-float64(rows.Value[i]), 2)
		counts[Results]++
		if rows.Eval[i] != board.NoScore {
			sums[Evals] += math.Pow(expected(math.Log(score/(1-score))/scale)-expected(float64(rows.Eval[i])), 2)
			counts[Evals]++
		}
	}, dataset.Train)
	return map[Label]float64{Results: sums[Results] / counts[Results], Evals: sums[Evals] / counts[Evals]}
}

func TestErrorsAreOnOneScale(t *testing.T) {
	games := fixture.Games(t, 0, 30)
	flipped := fixture.Dataset(t, games, func(o *build.Options) { o.Flip = true })
	plain := fixture.Dataset(t, games, func(o *build.Options) { o.Flip = false })
	perspective, err := model.NewPerspective(fixture.Open(t, plain).Encoding, model.Perspective{Hidden: 16, KingBuckets: "4", OutputBuckets: 2}, 1)
	fixture.Check(t, err)
	checkpoint := filepath.Join(t.TempDir(), "perspective.safetensors")
	fixture.Check(t, perspective.Save(checkpoint))
	runs := []string{
		checkpoint,
		trainRun(t, plain, func(c *train.Config) { c.EvalScale, c.EvalWeight, c.Loss = 0.001, 1, "bce" }).Dir,
		trainRun(t, flipped, func(c *train.Config) { c.EvalScale, c.EvalWeight = 0.02, 0 }).Dir,
		trainRun(t, flipped, func(*train.Config) {}).Dir,
	}
	for _, by := range []Label{Results, Evals} {
		c, err := Run(t.Context(), runs, Options{Dataset: flipped, Split: dataset.Train, By: by, Progress: quiet})
		fixture.Check(t, err)
		previous := 0.0
		for _, m := range c.Models {
			got, want := m.Errors[by].Network, plainErrors(t, m.Checkpoint, flipped)[by]
			if !(math.Abs(got-want) < 1e-6) || got < previous {
				t.Errorf("%s at scale %s: got %g after %g, want %g", by, m.settings["eval-scale"], got, previous, want)
			}
			previous = got
		}
	}
}

func TestACurveSpansItsRun(t *testing.T) {
	data := fixture.Dataset(t, fixture.Games(t, 0, 10))
	run := trainRun(t, data, func(c *train.Config) { c.Epochs, c.EpochSize = 20, 100 })
	fixture.Check(t, os.Remove(filepath.Join(run.Dir, "epoch_1.safetensors")))
	last := filepath.Join(run.Dir, "epoch_19.safetensors")
	c, err := Run(t.Context(), []string{run.Dir}, Options{Dataset: data, Split: dataset.Train, Curves: 1, Progress: quiet})
	fixture.Check(t, err)
	curve := c.Models[0].Curve
	end := curve[len(curve)-1]
	if len(curve) != curvePoints-1 || curve[0].Samples != 100 || end.Samples != 2000 ||
		!(math.Abs(end.Errors[Evals].Network-plainErrors(t, last, data)[Evals]) < 1e-6) {
		t.Errorf("got %+v", curve)
	}
}

func TestALeakIsFollowedThroughInit(t *testing.T) {
	seen, others := fixture.Dataset(t, fixture.Games(t, 0, 10)), fixture.Dataset(t, fixture.Games(t, 10, 20))
	first := trainRun(t, seen, func(*train.Config) {})
	tuned := trainRun(t, others, func(c *train.Config) { c.Init = first.BestPath() })
	clean := trainRun(t, others, func(*train.Config) {})
	mixed := fixture.Dataset(t, slices.Concat(fixture.Games(t, 0, 10), fixture.Games(t, 20, 50)), func(o *build.Options) { o.Val, o.Test = 0, 1 })
	c, err := Run(t.Context(), []string{tuned.Dir, clean.Dir}, Options{Dataset: mixed, Progress: quiet})
	fixture.Check(t, err)
	want := fixture.Open(t, mixed).Rows[dataset.Test] - fixture.Open(t, seen).Rows[dataset.Train]
	for _, m := range c.Models {
		if m.Errors[Results].Rows != want || !strings.Contains(c.Note, "among the training rows") {
			t.Errorf("%s is scored on %d rows, want %d; the note is %q", m.Name, m.Errors[Results].Rows, want, c.Note)
		}
	}
}
