package train_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
)

func smallPerspective(datasets ...string) train.Config {
	config := small(datasets...)
	config.Arch, config.Layers, config.KingBuckets, config.OutputBuckets = train.Perspective, []int{8}, "4", 8
	return config
}

func TestPerspectiveLearnsAlikeFromAnyEncoding(t *testing.T) {
	games := fixture.Games(t, 0, 40)
	flipped := fixture.Dataset(t, games, func(o *build.Options) { o.Flip = true })
	unflipped := fixture.Dataset(t, games, func(o *build.Options) { o.Flip, o.Spec = false, encode.Spec384 })
	var losses []float64
	for _, dir := range []string{flipped, unflipped} {
		config := smallPerspective(dir)
		config.Warn = func(text string) { t.Error(text) }
		best := run(t, config)
		losses = append(losses, best.Best().ValLoss)
		net := must(model.Load(best.BestPath()))
		for _, dir := range []string{flipped, unflipped} {
			e := must(evaluate.Network(t.Context(), net, dir, evaluate.Options{Split: dataset.Val, EvalWeight: net.Target.EvalWeight}))
			losses = append(losses, e.Target.Network)
		}
	}
	if slices.Max(losses)/slices.Min(losses) > 1.0001 {
		t.Errorf("the losses are %v", losses)
	}
}

func TestPerspectiveResumesBitForBit(t *testing.T) {
	config := smallPerspective(awkward(t).Datasets...)
	config.Layers, config.Epochs, config.EpochSize, config.BatchSize = []int{40}, 3, 2777, 700
	config.EvalWeightEnd, config.Clip, config.Threads = new(0.1), 0.02, 1
	whole := run(t, config).Dir
	config.Threads = 2
	dir := interrupted(t, config, 1)
	_, err := resume(t.Context(), dir, func(c *train.Config) { c.EvalWeightEnd = nil })
	wantError(t, err, "eval-weight-end 0.1, which cannot change to unset")
	must(train.Resume(t.Context(), dir, config))
	sameRun(t, dir, whole)
}

// With a rate of almost 0 the network stands still, so only the targets change the losses.
func TestEvalWeightMovesInTrainingAlone(t *testing.T) {
	dir := fixture.Dataset(t, fixture.Games(t, 0, 20), func(o *build.Options) { o.Flip = false })
	for _, config := range []train.Config{small(dir), smallPerspective(dir)} {
		config.LearningRate, config.BatchSize = 1e-30, 1<<14 // one step an epoch
		fixed := func(weight float64) train.Epoch {
			config.EvalWeight = weight
			return run(t, config).Epochs[0]
		}
		start, middle, end := fixed(1), fixed(0.6), fixed(0.2)
		config.EvalWeight, config.EvalWeightEnd = 1, new(0.2)
		got := run(t, config).Epochs
		if !near(got[0].TrainLoss, start.TrainLoss) || !near(got[1].TrainLoss, middle.TrainLoss) || near(start.TrainLoss, middle.TrainLoss) {
			t.Errorf("got %+v, want the training losses %g and %g", got, start.TrainLoss, middle.TrainLoss)
		}
		if !near(got[0].ValLoss, end.ValLoss) || !near(got[1].ValLoss, end.ValLoss) || got[0].MaterialLoss != end.MaterialLoss {
			t.Errorf("got %+v, want the validation of %+v", got, end)
		}
	}
}

func TestInitKeepsAnotherEnginesWeights(t *testing.T) {
	net := must(model.NewPerspective(encode.Encoding{}, model.Perspective{Hidden: 4, KingBuckets: "4"}, 1))
	net.Layers[1].Weight[0], net.QA = -3.5, 181
	config := small(fixture.Dataset(t, fixture.Games(t, 0, 10)))
	config.Layers, config.LearningRate, config.Init = nil, 1e-30, filepath.Join(t.TempDir(), "net.safetensors")
	fixture.Check(t, net.Save(config.Init))
	status := run(t, config)
	if got := must(model.Load(status.BestPath())); status.Config.Clip != 3.5 || got.QA != 181 || got.Layers[1].Weight[0] != -3.5 {
		t.Errorf("the clip is %g, QA %d and the weight %g", status.Config.Clip, got.QA, got.Layers[1].Weight[0])
	}
}

// The stored run has a factoriser and a moving eval weight, and stopped after one of two epochs.
func TestStoredPerspectiveRunResumes(t *testing.T) {
	dir := t.TempDir()
	fixture.Check(t, os.CopyFS(dir, os.DirFS(testenv.Root("testdata", "runs", "format1", "perspective"))))
	status := must(resume(t.Context(), dir, func(c *train.Config) {
		c.Datasets = []string{testenv.Root("testdata", "runs", "format1", "shards")}
	}))
	// CPUs round differently.
	if got, want := status.Epochs[1].ValLoss, 0.05899007; math.Abs(got/want-1) > 1e-4 {
		t.Errorf("it ends at %.8f, want %.8f", got, want)
	}
}
