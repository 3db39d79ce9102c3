package train_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/pgn"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/compare"
	"github.com/chessmill/chessmill/train/evaluate"
	"github.com/chessmill/chessmill/train/internal/heldout"
	"github.com/chessmill/chessmill/train/source"
)

// listOf returns a dataset that is built from a list of the games' positions.
func listOf(t *testing.T, games []*pgn.Game, arrange func(lines []string)) string {
	var lines []string
	for _, g := range games {
		for _, r := range formats.RecordsOf(g, new(formats.Record)) {
			lines = append(lines, fmt.Sprintf("%s,%s\n", r.Position.FEN(), g.Result))
		}
	}
	arrange(lines)
	list, dir := filepath.Join(t.TempDir(), "list.csv"), filepath.Join(t.TempDir(), "list")
	fixture.Check(t, os.WriteFile(list, []byte("fen,result\n"+strings.Join(lines, "")), 0o666))
	must(build.Run(t.Context(), dir, []string{list}, fixture.Options()))
	return dir
}

func shuffle(lines []string) {
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
}

// byHeart lets a network learn its training games' results.
func byHeart(datasets ...string) train.Config {
	config := small(datasets...)
	config.Epochs, config.EvalWeight, config.WeightDecay, config.LearningRate = 6, 0, 0, 0.01
	return config
}

func TestAListOutOfOrderNeverJudges(t *testing.T) {
	games := fixture.Games(t, 0, 150)
	for name, arrange := range map[string]func([]string){"shuffled": shuffle, "sorted": slices.Sort[[]string]} {
		dir := listOf(t, games, arrange)
		status := run(t, byHeart(dir))
		if status.JudgedOn != train.OnSample || !status.Best().AgainstMaterial.Worse() || status.ValGames > 2900 {
			t.Errorf("%s: judged on %d %s games: %v", name, status.ValGames, status.JudgedOn, status.Verdicts())
		}
		net := must(model.Load(status.BestPath()))
		e := must(evaluate.Network(t.Context(), net, dir, evaluate.Options{}))
		if e.Target.Network > 0.9*e.Target.Material {
			t.Errorf("%s: the list does not flatter, so this tests nothing: %g against %g", name, e.Target.Network, e.Target.Material)
		}
		if e.AgainstMaterial != nil || !e.Sample.AgainstMaterial.Worse() {
			t.Errorf("%s: evaluate says %v", name, e.Verdicts("it"))
		}
		c := must(compare.Run(t.Context(), []string{status.Dir}, compare.Options{Dataset: dir, By: compare.Results, Progress: func(string, int64, int64) {}}))
		if !c.Models[0].Errors[compare.Results].AgainstMaterial.Worse() || !strings.Contains(c.Note, "built-in sample") {
			t.Errorf("%s: compare ranks by the list: %q", name, c.Note)
		}

		// The same games have other ids as games, but their positions give them away.
		_, err := evaluate.Network(t.Context(), net, fixture.Dataset(t, games), evaluate.Options{TrainedOn: []source.Input{{Path: dir}}})
		wantError(t, err, "among the training rows")
		_, err = evaluate.Network(t.Context(), net, fixture.Dataset(t, games), evaluate.Options{})
		wantError(t, err, "not at hand")
	}
}

func TestAPartlyShuffledListNeverJudges(t *testing.T) {
	status := run(t, small(listOf(t, fixture.Games(t, 0, 150), func(lines []string) { shuffle(lines[:len(lines)/5]) })))
	if status.JudgedOn != train.OnSample {
		t.Errorf("got %+v", status.Validation)
	}
}

func TestOneDatasetWithItsGamesInTwoFormsNeverJudges(t *testing.T) {
	games, dir := fixture.Games(t, 0, 100), t.TempDir()
	must(build.Run(t.Context(), dir, []string{fixture.Dataset(t, games), listOf(t, games, func([]string) {})}, fixture.Options()))
	if status := run(t, small(dir)); status.JudgedOn != train.OnSample {
		t.Errorf("got %+v", status.Validation)
	}
}

func TestAGameUnderOtherTagsCountsOnce(t *testing.T) {
	games, copies := fixture.Games(t, 0, 100), fixture.Games(t, 0, 100)
	for _, g := range copies {
		g.SetTag("White", "another spelling")
	}
	once, twice := run(t, small(fixture.Dataset(t, games))), run(t, small(fixture.Dataset(t, append(games, copies...))))
	if twice.ValRows != 2*once.ValRows || twice.ValGames != once.ValGames {
		t.Errorf("got %+v, and for one copy %+v", twice.Validation, once.Validation)
	}
}

func TestAListInGameOrderIsJudgedByItsGames(t *testing.T) {
	status := run(t, small(listOf(t, fixture.Games(t, 0, 200), func([]string) {})))
	if status.JudgedOn != train.OnVal || status.LeftOut != "" || status.ValGames < 15 || status.ValGames > 60 {
		t.Errorf("got %+v, want about 30 val games", status.Validation)
	}
}

func TestGamesThatWereTrainedOnNeverJudge(t *testing.T) {
	games := fixture.Games(t, 0, 800)
	byMoves := fixture.Dataset(t, games, func(o *build.Options) { o.Filters.PerGame = 10 })
	// This one's val split is the other's, and as much again of its train split.
	wider := fixture.Dataset(t, games, func(o *build.Options) { o.Filters.PerGame, o.Val = 10, 0.3 })
	alone, both := run(t, small(byMoves)), run(t, small(byMoves, wider))
	if both.JudgedOn != train.OnVal || both.ValGames != alone.ValGames || both.LeftOut == "" {
		t.Errorf("got %+v, want the games of %+v", both.Validation, alone.Validation)
	}

	tuned := small(wider)
	tuned.Init = alone.BestPath()
	if got := run(t, tuned); got.ValGames != alone.ValGames {
		t.Errorf("with --init: got %+v, want the games of %+v", got.Validation, alone.Validation)
	}

	net, options := must(model.Load(alone.BestPath())), evaluate.Options{Split: dataset.Val, EvalWeight: 0.75}
	if _, err := evaluate.Network(t.Context(), net, wider, options); !errors.Is(err, heldout.ErrUnknownGames) {
		t.Errorf("a checkpoint without its run: got %v", err)
	}
	options.TrainedOn = train.DatasetsOf(alone.BestPath())
	e := must(evaluate.Network(t.Context(), net, wider, options))
	if want := alone.Best().AgainstMaterial; e.Games != alone.ValGames || !near(e.Target.Network, alone.Best().ValLoss) || e.AgainstMaterial == nil || want == nil {
		t.Errorf("got %d games and %+v, want %d and %+v", e.Games, e.Target, alone.ValGames, alone.Best())
	}
	options.Split = dataset.Train
	if e := must(evaluate.Network(t.Context(), net, byMoves, options)); e.AgainstMaterial != nil || e.Target.Rows != alone.Samples {
		t.Errorf("on training rows: got %+v", e.Target)
	}
}

func TestWithoutAnyJudgeNothingIsClaimed(t *testing.T) {
	config := small(fixture.Dataset(t, fixture.Games(t, 0, 3000), func(o *build.Options) { o.Val, o.Test, o.Filters.PerGame = 0, 0, 2 }))
	config.LearningRate, config.Schedule = 1e-30, "constant" // so that the first epoch is as good as any
	status := run(t, config)
	if verdicts := status.Verdicts(); status.Best().Epoch != 1 || status.Best().AgainstMaterial != nil || len(verdicts) != 1 || verdicts[0].Good {
		t.Errorf("epoch %d is the best, and the verdicts are %v", status.Best().Epoch, verdicts)
	}
}

func TestVerdictsNeedTheirInterval(t *testing.T) {
	for want, change := range map[string]*evaluate.Change{
		"beats material: its error is 5.0% lower (95% interval 2.0% to 8.0%)":    {Change: -0.05, Low: -0.08, High: -0.02},
		"cannot be told from material: its error differs by -1.2% (95% interval": {Change: -0.012, Low: -0.031, High: 0.007},
		"cannot be told from material: its error differs by +1.2%":               {Change: 0.012, Low: -0.007, High: 0.031},
		"fails to beat material": {Change: 0.05, Low: 0.02, High: 0.08},
		"takes 10 games or more": nil,
	} {
		status := train.Status{
			Validation: train.Validation{JudgedOn: train.OnVal, ConstantLoss: 0.25, MaterialLoss: 0.2},
			Epochs:     []train.Epoch{{ValLoss: 0.19, AgainstMaterial: change}},
		}
		if got := status.Verdicts(); len(got) != 1 || !strings.Contains(got[0].Text, want) || got[0].Good != strings.HasPrefix(want, "beats") {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}

// A stored run has no intervals, and may have chosen its best epoch by rows that cannot be trusted.
func TestResumingJudgesAStoredRunAgain(t *testing.T) {
	want := run(t, byHeart(listOf(t, fixture.Games(t, 0, 60), shuffle)))
	if want.Best().Epoch == 5 {
		t.Fatal("the latest epoch is the best, so this tests nothing")
	}
	best, metrics := must(os.ReadFile(want.BestPath())), filepath.Join(want.Dir, "metrics.jsonl")
	var stored string
	for i, line := range slices.Collect(strings.Lines(string(must(os.ReadFile(metrics))))) {
		line = regexp.MustCompile(`"val_loss":[^,]*`).ReplaceAllString(line, fmt.Sprint(`"val_loss":0.0`, 9-i))
		stored += regexp.MustCompile(`,"judged_on".*`).ReplaceAllString(line, "}")
	}
	fixture.Check(t, os.WriteFile(metrics, []byte(stored), 0o666))
	fixture.Check(t, os.WriteFile(want.BestPath(), must(os.ReadFile(checkpoint(want.Dir, 5))), 0o666))
	got := must(resume(t.Context(), want.Dir))
	if !slices.Equal(got.Verdicts(), want.Verdicts()) || !slices.Equal(best, must(os.ReadFile(got.BestPath()))) {
		t.Errorf("got %v, want %v", got.Verdicts(), want.Verdicts())
	}
}
