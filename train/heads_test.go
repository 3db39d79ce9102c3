package train_test

import (
	"math"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/quantised"
	"github.com/chessmill/chessmill/train"
)

// With a rate of almost 0 the network stands still, so its loss can be worked out row by row.
func TestTheWDLHeadLearnsResultsAndAnEnginesChances(t *testing.T) {
	for _, flip := range []bool{false, true} {
		dir := fixture.Dataset(t, fixture.Games(t, 0, 20), func(o *build.Options) { o.Flip, o.WDL = flip, true })
		dir = withGaps(t, fixture.Rewrite(t, dir, func(_ dataset.Shard, _ int, rows *dataset.Batch) {
			for i := 1; i < rows.Len; i += 2 {
				rows.WDL[i] = [3]int16{700, 200, 100}
			}
		}))
		for _, view := range []string{train.MoverView, train.WhiteView} {
			config := small(dir)
			config.Heads, config.View, config.Epochs, config.LearningRate = []string{"wdl"}, view, 1, 0.01
			config.Init = run(t, config).BestPath()
			config.LearningRate = 1e-30
			got, net, data := run(t, config).Epochs[0], must(model.Load(config.Init)), fixture.Open(t, dir)

			var sum, samples float64
			fixture.Rows(t, dir, func(rows *dataset.Batch, i int) {
				chances, wdl := net.Outputs(must(data.Position(rows, i))), rows.WDL[i]
				if flip && rows.BlackToMove[i] {
					wdl[0], wdl[2] = wdl[2], wdl[0]
				}
				var loss, weight float64
				if rows.Result[i] != dataset.NoResult {
					loss, weight = -0.25*math.Log(chances[1-rows.Result[i]]), 0.25
				}
				for k, thousandths := range wdl {
					share := 0.75 * float64(thousandths) / 1000
					loss, weight = loss-share*math.Log(chances[k]), weight+share
				}
				if weight > 0 {
					sum, samples = sum+loss/weight, samples+1
				}
			}, dataset.Train)
			if !near(got.TrainLoss, sum/samples) || got.Samples != int64(samples) {
				t.Errorf("flip %t, view %s: a loss of %g over %d samples, want %g over %g", flip, view, got.TrainLoss, got.Samples, sum/samples, samples)
			}
		}
	}
}

func TestTwoHeadsResumeAndLeaveEnginesTheValue(t *testing.T) {
	config := smallPerspective(awkward(t).Datasets...)
	config.Heads, config.KingBuckets, config.EpochSize, config.EvalWeightEnd = []string{"wdl", "value"}, "", 500, new(0.1)
	whole, dir := run(t, config), interrupted(t, config, 1)
	must(train.Resume(t.Context(), dir, config))
	sameRun(t, dir, whole.Dir)

	net, start := must(model.Load(whole.BestPath())), board.Start()
	if got, want := must(quantised.From(net)).Network().Predict(start), net.Predict(start); math.Abs(got-want) > 0.01 || net.WithFirstHead().Predict(start) != want {
		t.Errorf("the quantised network gives %g, want %g", got, want)
	}
}
