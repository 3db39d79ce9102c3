package train_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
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
	"github.com/chessmill/chessmill/pgn"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
	"github.com/chessmill/chessmill/train/internal/baseline"
	"github.com/chessmill/chessmill/train/internal/heldout"
)

// auto is a short run that chooses all that it can.
func auto(inputs ...string) train.Config {
	config := train.DefaultConfig()
	config.Datasets, config.Layers, config.Epochs, config.EpochSize = inputs, []int{8}, 1, 5000
	return config
}

// inUnits returns the games with their evals, other than mates, multiplied.
func inUnits(games []*pgn.Game, factor board.Score) (scaled []*pgn.Game) {
	for _, game := range games {
		game = game.Clone()
		for i, eval := range game.Evals {
			if _, mate := eval.MateMoves(); !mate && eval != board.NoScore {
				game.Evals[i] = min(max(eval, -9000), 9000) * factor
			}
		}
		scaled = append(scaled, game)
	}
	return scaled
}

func within(x, want, share float64) bool { return math.Abs(x-want) <= share*math.Abs(want) }

func withoutResults(t *testing.T, dir string) string {
	return fixture.Rewrite(t, dir, func(_ dataset.Shard, _ int, rows *dataset.Batch) {
		for i := range rows.Len {
			rows.Value[i], rows.Result[i] = float32(math.NaN()), dataset.NoResult
		}
	})
}

func TestTheUnitOfEvalsChangesNothing(t *testing.T) {
	games := fixture.Games(t, 0, 300)
	plain, tripled := fixture.Dataset(t, games), fixture.Dataset(t, inUnits(games, 3))
	for basis, dirs := range map[string][2]string{"results": {plain, tripled}, "material": {withoutResults(t, plain), withoutResults(t, tripled)}} {
		a, b := run(t, auto(dirs[0])), run(t, auto(dirs[1]))
		if !within(3*b.Config.EvalScale, a.Config.EvalScale, 0.01) || !within(b.Best().ValLoss, a.Best().ValLoss, 0.01) || !strings.Contains(b.Choices[0], "fitted to the "+basis) {
			t.Errorf("%q with a loss of %g, but tripled %q with %g", a.Choices, a.Best().ValLoss, b.Choices, b.Best().ValLoss)
		}
		net := must(model.Load(b.BestPath()))
		e := must(evaluate.Network(t.Context(), net, dirs[1], evaluate.Options{Split: dataset.Val, EvalWeight: net.Target.EvalWeight}))
		if net.EvalScale != model.DefaultEvalScale || !near(e.Target.Network, b.Best().ValLoss) {
			t.Errorf("the network has the scale %g and the error %g, after a loss of %g", net.EvalScale, e.Target.Network, b.Best().ValLoss)
		}
	}
}

func TestTheScaleIsThatOfTheResults(t *testing.T) {
	const scale = 0.003
	random := rand.New(rand.NewPCG(1, 1))
	dir := fixture.Rewrite(t, fixture.Dataset(t, fixture.Games(t, 0, 300)), func(_ dataset.Shard, _ int, rows *dataset.Batch) {
		for i, eval := range rows.Eval {
			if rows.Value[i] = 0; random.Float64() < 1/(1+math.Exp(-scale*float64(eval))) {
				rows.Value[i] = 1
			}
		}
	})
	if c := run(t, auto(dir)).Config; !within(c.EvalScale, scale, 0.05) || c.EvalWeight != 1 {
		t.Errorf("got the scale %g and the weight %g", c.EvalScale, c.EvalWeight)
	}
}

func TestEachFileAndEachLabellerHasItsScale(t *testing.T) {
	games, dir := fixture.Games(t, 0, 600), filepath.Join(t.TempDir(), "shards")
	var paths []string
	for i, part := range [][]*pgn.Game{games[:300], inUnits(games[300:], 3)} {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i, ".binpack")))
		fixture.TrainerFile(t, paths[i], part, 0)
	}
	must(build.Run(t.Context(), dir, paths, fixture.Options()))
	first, second := run(t, auto(paths[0])).Config.EvalScale, run(t, auto(paths[1])).Config.EvalScale
	if scales := run(t, auto(dir)).Config.SourceScales; len(scales) != 3 || !within(scales[1], first, 0.15) || !within(scales[2], second, 0.15) || first < 2*second {
		t.Errorf("two files have the scales %v, and alone %g and %g", scales, first, second)
	}

	dir = fixture.Dataset(t, games[:300])
	options := fixture.Options()
	options.Append, options.Labeller = true, &dataset.Labeller{Engine: "Thrice"}
	fixture.Write(t, dir, options, func(w *build.Writer) (err error) {
		for _, game := range inUnits(games[300:], 3) {
			var labels []build.Label
			for i, move := range game.Moves {
				labels = append(labels, build.Label{Index: i, Eval: game.EvalAt(i), Best: move})
			}
			err = errors.Join(err, w.AddLabelled("games.pgn", game, labels))
		}
		return err
	})
	if scales := run(t, auto(dir)).Config.SourceScales; len(scales) != 2 || !within(scales[0], first, 0.15) || !within(scales[1], second, 0.15) {
		t.Errorf("the input and a labeller have the scales %v", scales)
	}
}

func TestTheSamplesPawn(t *testing.T) {
	scale := run(t, auto(withoutResults(t, fixture.Dataset(t, fixture.Games(t, 0, 1000))))).Config.EvalScale
	if perPawn := 0.35 + 0.9*1000/5000; !within(scale*heldout.SamplePawn, perPawn, 0.05) {
		t.Errorf("a pawn is worth %g in the sample", perPawn/scale)
	}
}

func TestTheRateSuitsTheLabelsAndTheSteps(t *testing.T) {
	evals := fixture.Dataset(t, fixture.Games(t, 0, 100))
	results := fixture.Rewrite(t, evals, func(_ dataset.Shard, _ int, rows *dataset.Batch) {
		for i := range rows.Eval {
			rows.Eval[i], rows.EvalSource[i] = board.NoScore, -1
		}
	})
	for _, c := range []struct {
		dir   string
		batch int
		want  float64
	}{{evals, 2, 0.001}, {results, 2, 0.0004}, {results, 20, 0.002}, {evals, 1000, 0.003}} {
		config := auto(c.dir)
		config.BatchSize = c.batch
		if s := run(t, config); s.Config.LearningRate != c.want {
			t.Errorf("want the rate %g in batches of %d, got %q", c.want, c.batch, s.Choices)
		}
	}
}

func TestResultsCountWhereTheyKnowWhatTheEvalsDoNot(t *testing.T) {
	dir := fixture.Dataset(t, fixture.Games(t, 0, 600))
	blind := fixture.Rewrite(t, dir, func(_ dataset.Shard, _ int, rows *dataset.Batch) {
		for i := range rows.Len {
			rows.Eval[i] = 100 * board.Score(baseline.BalanceOf(&rows.Board[i])[board.Pawn])
		}
	})
	if sound, weak := run(t, auto(dir)), run(t, auto(blind)); sound.Config.EvalWeight != 1 || weak.Config.EvalWeight == 1 {
		t.Errorf("with Stockfish's evals %q, and with a count of pawns %q", sound.Choices, weak.Choices)
	}
}

func TestTheLinesOfAShuffledListAreNotGames(t *testing.T) {
	var lines []string
	for _, game := range fixture.Games(t, 0, 400) {
		position := game.Start
		for _, move := range game.Moves {
			position.Play(move)
			lines = append(lines, fmt.Sprintf("%s,%d\n", position.FEN(), 50+len(lines)%7))
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	path := filepath.Join(t.TempDir(), "list.csv")
	fixture.Check(t, os.WriteFile(path, []byte("fen,cp\n"+strings.Join(lines, "")), 0o666))
	config := auto(path)
	config.ScoreView = "white"
	if status := run(t, config); !within(status.Config.WeightDecay, 37/math.Sqrt(400), 0.25) {
		t.Errorf("got %q", status.Choices)
	}
}

func TestResultsOnTimeAreNotLearnt(t *testing.T) {
	games := fixture.Games(t, 0, 60)
	for i, ending := range []string{"Time forfeit", "Ann won on time", "Game drawn by timeout vs insufficient material"} {
		for _, game := range games[10*i:][:10] {
			game.SetTag("Termination", ending)
			game.Evals = game.Evals[:len(game.Evals)*(i%2)]
		}
	}
	dir, onTime := fixture.Dataset(t, games), map[int64]bool{}
	for id, game := range must(fixture.Open(t, dir).FindGames(func(int64) bool { return true })) {
		onTime[id] = strings.Contains(strings.ToLower(game.Tag("Termination")), "time")
	}
	reversed := fixture.Rewrite(t, dir, func(_ dataset.Shard, _ int, rows *dataset.Batch) {
		for i, id := range rows.GameID {
			if onTime[id] {
				rows.Value[i], rows.Result[i] = 1-rows.Value[i], -rows.Result[i]
			}
		}
	})
	for _, learn := range []bool{false, true} {
		var checkpoints [2][]byte
		for i, dir := range []string{dir, reversed} {
			config := auto(dir)
			config.EvalWeight, config.ClockResults = 0.5, learn
			checkpoints[i] = must(os.ReadFile(run(t, config).BestPath()))
		}
		if bytes.Equal(checkpoints[0], checkpoints[1]) == learn {
			t.Errorf("with ClockResults %t, the results on time change the network: %t", learn, !learn)
		}
	}
}

func TestChoicesAreSavedResumedAndPassedOn(t *testing.T) {
	dir := fixture.Dataset(t, fixture.Games(t, 0, 40))
	config := auto(dir, fixture.Dataset(t, inUnits(fixture.Games(t, 40, 80), 2)))
	config.Epochs = 2
	whole, stopped := run(t, config), t.TempDir()
	config.OnStatus = func(s *train.Status) error { return []error{nil, errors.New("stop")}[len(s.Epochs)] }
	_, err := train.Run(t.Context(), stopped, config)
	wantError(t, err, "stop")
	saved := must(train.ReadConfig(stopped))
	if min(saved.EvalScale, saved.EvalWeight, saved.LearningRate, saved.WeightDecay) <= 0 || !slices.Contains(saved.SourceScales, saved.EvalScale) {
		t.Errorf("config.toml has %+v", saved)
	}
	config.OnStatus = nil
	must(train.Resume(t.Context(), stopped, config))
	if !bytes.Equal(must(os.ReadFile(checkpoint(stopped, 1))), must(os.ReadFile(checkpoint(whole.Dir, 1)))) {
		t.Error("the resumed run ends otherwise")
	}

	config = auto(dir)
	config.EvalWeight, config.EvalScale = 0.3, 0.002
	next := auto(dir)
	next.Init = filepath.Join(t.TempDir(), "copy.safetensors")
	fixture.Check(t, os.Rename(run(t, config).BestPath(), next.Init))
	if c := run(t, next).Config; c.EvalWeight != 0.3 || c.EvalScale != 0.002 {
		t.Errorf("--init leads to the weight %g and the scale %g", c.EvalWeight, c.EvalScale)
	}
}
