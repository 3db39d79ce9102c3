package loop

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
	"github.com/chessmill/chessmill/train/source"
)

func TestTheFirstLowestValidationLossIsBest(t *testing.T) {
	var r Result
	for i, step := range []struct {
		loss float64
		best int
	}{{0.3, 0}, {0.4, 0}, {0.2, 2}, {0.2, 2}, {0.25, 2}} {
		isBest := r.add(Round{ValError: step.loss})
		if r.Best != step.best || isBest != (step.best == i) {
			t.Errorf("after round %d the best is %d (%t), want %d", i, r.Best, isBest, step.best)
		}
	}
}

func TestEachRoundStartsFromTheBestSoFar(t *testing.T) {
	o := smallRun()
	o.Dir, o.Games, o.Labels, o.Train.Epochs = t.TempDir(), 10, LabelNever, 4
	start := ""
	o.OnRound = func(r *Result) error {
		if got := r.Rounds[len(r.Rounds)-1].Training.Config.Init; got != start {
			t.Errorf("round %d started from %q, want %q", len(r.Rounds)-1, got, start)
		}
		start = fmt.Sprintf("round-%d/best.safetensors", r.Best)
		return nil
	}
	r, err := Run(t.Context(), o)
	fixture.Check(t, err)

	if last := r.Rounds[2]; last.Mined.Rows == 0 || len(last.Training.Epochs) != laterEpochs || last.Training.Config.MinedWeight != o.MinedWeight {
		t.Errorf("round 2 mined %d rows, and trained with %+v", last.Mined.Rows, last.Training.Config)
	}
	if !bytes.Equal(weights(t, r.BestPath()), weights(t, r.bestCheckpoint())) {
		t.Errorf("%s is not the network of round %d", r.BestPath(), r.Best)
	}
}

// A label that the run adds must not flatter the network that learnt from it.
func TestRoundsAreJudgedByTheInputsLabels(t *testing.T) {
	o := smallRun()
	o.Dir, o.Rounds = t.TempDir(), 1
	o.OnRound = func(r *Result) error {
		data, err := dataset.Open(r.DatasetPath())
		fixture.Check(t, err)
		if labelled := len(data.Labellers) > 0; labelled != (len(r.Rounds) > 1) {
			t.Errorf("after %d rounds the labellers are %v", len(r.Rounds), data.Labellers)
		}
		return nil
	}
	r, err := Run(t.Context(), o)
	fixture.Check(t, err)
	if training := r.Data.Rows[dataset.Train]; r.Labelled.Labelled+r.Labelled.Settled < training {
		t.Errorf("%d of %d training rows were labelled: the rest kept the sample's scores", r.Labelled.Labelled, training)
	}
	before, after := r.Rounds[0].Test, r.Rounds[1].Test
	if before.Evals.Rows == 0 || before.Evals.Rows != after.Evals.Rows || before.Target.Material != after.Target.Material {
		t.Errorf("the judge changed:\n%+v\n%+v", before.Errors, after.Errors)
	}
	// Both copies of the best network get the report's figure from the evaluate command.
	for _, checkpoint := range []string{r.BestPath(), r.bestCheckpoint()} {
		network, err := model.Load(checkpoint)
		fixture.Check(t, err)
		trainedOn := train.DatasetsOf(checkpoint)
		e, err := evaluate.Network(t.Context(), network, source.ToJudgeOn(t.Context(), trainedOn, "shards"), evaluate.Options{EvalWeight: network.Target.EvalWeight, TrainedOn: trainedOn})
		fixture.Check(t, err)
		if want := r.Rounds[r.Best].Test; e.Target.Network != want.Target.Network || e.Target.Material != want.Target.Material {
			t.Errorf("%s has the error %v against %v; the report says %v against %v", checkpoint, e.Target.Network, e.Target.Material, want.Target.Network, want.Target.Material)
		}
	}
	data, err := dataset.Open(r.DatasetPath())
	fixture.Check(t, err)
	for _, shard := range r.Data.Shards {
		if kept := slices.ContainsFunc(data.Shards, func(s dataset.Shard) bool { return s.SHA256 == shard.SHA256 }); shard.Split == dataset.Test && !kept {
			t.Errorf("the test shard %+v was labelled", shard)
		}
	}
}

// weights returns a checkpoint without the optimiser's state.
func weights(t *testing.T, checkpoint string) []byte {
	network, err := model.Load(checkpoint)
	fixture.Check(t, err)
	path := t.TempDir() + "/net.safetensors"
	fixture.Check(t, network.Save(path))
	content, err := os.ReadFile(path)
	fixture.Check(t, err)
	return content
}
