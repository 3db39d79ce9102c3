package train_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/pgn"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
)

// ratedGames gives the winners 1800 and the losers 1200. One game in ten has no result.
func ratedGames(t *testing.T, n int) []*pgn.Game {
	games := fixture.Games(t, 0, n)
	for i, game := range games {
		lead := map[board.Result]int{board.WhiteWins: 300, board.BlackWins: -300}[game.Result]
		game.Tags = append(game.Tags, pgn.Tag{Name: "WhiteElo", Value: fmt.Sprint(1500 + lead)}, pgn.Tag{Name: "BlackElo", Value: fmt.Sprint(1500 - lead)})
		if game.Evals = nil; i%10 == 0 {
			game.Result = board.NoResult
		}
	}
	return games
}

func human(inputs ...string) train.Config {
	config := train.DefaultConfig()
	config.Datasets, config.Arch, config.Layers, config.Epochs, config.BatchSize = inputs, train.Human, []int{32}, 2, 200
	return config
}

func TestAMoveHeadLearnsResumesAndIsMeasuredAlikeFromAnyDataset(t *testing.T) {
	games := ratedGames(t, 80)
	plain := fixture.Dataset(t, games, func(o *build.Options) { o.Flip = false })
	config := human(fixture.Dataset(t, games, func(o *build.Options) { o.History = 2 }))
	whole := run(t, config)
	if m := whole.Best().Moves; m.Top1 < 3*m.Random {
		t.Errorf("it foresees %g of the moves, and chance %g", m.Top1, m.Random)
	}
	stopped := interrupted(t, config, 1)
	must(resume(t.Context(), stopped, func(c *train.Config) { c.Threads = 1 }))
	sameRun(t, stopped, whole.Dir)

	net := must(model.Load(whole.BestPath()))
	var rows, hits, loss, outcomes, outcomeLoss float64
	data := fixture.Open(t, plain)
	fixture.Rows(t, plain, func(b *dataset.Batch, i int) {
		game := must(data.Game(b.GameID[i]))
		var positions []board.Position
		for ply, p := range game.Positions() {
			if ply <= int(b.Ply[i]) {
				positions = append(positions, *p)
			}
		}
		ratings := encode.Ratings{b.WhiteElo[i], b.BlackElo[i]}
		if b.Result[i] != dataset.NoResult {
			outcomes, outcomeLoss = outcomes+1, outcomeLoss-math.Log(net.RatedOutputs(ratings, positions...)[2-b.Result[i]])
		}
		if b.Move[i] >= 0 {
			chances := net.Moves(ratings, positions...)
			rank := slices.IndexFunc(chances, func(c model.Chance) bool { return c.Move == game.Moves[b.Ply[i]] })
			rows, hits, loss = rows+1, hits+float64(1-min(rank, 1)), loss-math.Log(chances[rank].P)
		}
	}, dataset.Val)
	for _, dir := range []string{plain, config.Datasets[0]} {
		e := must(evaluate.Network(t.Context(), net, dir, evaluate.Options{Split: dataset.Val}))
		for _, m := range []*evaluate.MoveFigures{&e.Moves.MoveFigures, whole.Best().Moves} {
			if float64(m.Rows) != rows || !near(m.Top1, hits/rows) || !near(*m.LogLoss, loss/rows) || *m.Top3 <= m.Top1 {
				t.Errorf("got %+v with the loss %g, want %g rows, %g and %g", m, *m.LogLoss, rows, hits/rows, loss/rows)
			}
		}
		if !near(e.WDL.LogLoss, outcomeLoss/outcomes) || len(e.Moves.ByRating) != 3 || e.Moves.ByRating[0].From != 1200 {
			t.Errorf("the outcomes have the loss %g, want %g; the bands are %+v", e.WDL.LogLoss, outcomeLoss/outcomes, e.Moves.ByRating)
		}
	}

	// Going on with one player's games keeps the ratings that it knew.
	tuned := train.DefaultConfig()
	tuned.Datasets, tuned.Init, tuned.Epochs, tuned.MinMoverElo = config.Datasets, whole.BestPath(), 1, 1700
	if s := run(t, tuned); must(model.Load(s.BestPath())).Target.Ratings != [2]int{1200, 1800} || s.Samples > whole.Samples/2 || whole.Best().AgainstRatings == nil {
		t.Errorf("it has gone on with %d samples", s.Samples)
	}

	// A dataset without earlier positions is built again, and gives the same samples.
	config.Datasets = []string{plain}
	if again := run(t, config); again.Samples != whole.Samples || again.Best().Moves.Rows != whole.Best().Moves.Rows || len(builtInputs(again.Dir)) != 1 {
		t.Errorf("got %d samples, want %d", again.Samples, whole.Samples)
	}
}

func TestRatingsForetellResults(t *testing.T) {
	dir := fixture.Dataset(t, ratedGames(t, 150))
	for _, view := range []string{train.MoverView, train.WhiteView} {
		config := small(dir)
		config.Features, config.View, config.LearningRate = []string{"ratings", "board"}, view, 0.01
		net := must(model.Load(run(t, config).BestPath()))
		e := must(evaluate.Network(t.Context(), net, dir, evaluate.Options{}))
		if r := e.Results; r.Network > r.Material/4 || r.Ratings > r.Material/4 {
			t.Errorf("%s: the errors are %+v", view, r)
		}
		black := board.Start()
		black.Play(must(black.ParseUCI("e2e4")))
		if score := net.RatedOutputs(encode.Ratings{1800, 1200}, black)[0]; score < 0.8 {
			t.Errorf("%s: the stronger White scores %g", view, score)
		}
		if got, want := net.WithoutRatings().Predict(black), net.Predict(black); !near(got, want) {
			t.Errorf("%s: without ratings the score is %g, want %g", view, got, want)
		}
		if net.CheckRating(1200) != nil || net.CheckRating(1800) != nil || net.CheckRating(1801) == nil || net.CheckRating(1199) == nil {
			t.Errorf("%s: it knows the ratings %v", view, net.Target.Ratings)
		}
	}
}

func TestWhatAMoveHeadCannotDoIsRefused(t *testing.T) {
	dir := fixture.Dataset(t, ratedGames(t, 10), func(o *build.Options) { o.History = 2 })
	noMoves := fixture.Rewrite(t, dir, func(_ dataset.Shard, _ int, rows *dataset.Batch) {
		copy(rows.Move, slices.Repeat([]int16{-1}, rows.Len))
	})
	for want, edit := range map[string]func(*train.Config){
		"leave out --mirror":   func(c *train.Config) { c.Mirror = true },
		"leave out --device":   func(c *train.Config) { c.Device = "cpu" },
		"the mover's view":     func(c *train.Config) { c.View = train.WhiteView },
		"needs a hidden layer": func(c *train.Config) { c.Layers = []int{} },
		"use --arch human":     func(c *train.Config) { c.Arch, c.Heads = train.Perspective, []string{"move"} },
		"has a move for":       func(c *train.Config) { c.Datasets = []string{noMoves} },
	} {
		config := human(dir)
		edit(&config)
		_, err := train.Run(t.Context(), filepath.Join(t.TempDir(), "run"), config)
		wantError(t, err, want)
	}
}
