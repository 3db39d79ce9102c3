package train_test

import (
	"context"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/evaluate"
)

func TestEvaluateAgreesWithPredictAndWithTraining(t *testing.T) {
	dir := withGaps(t, fixture.Dataset(t, fixture.Games(t, 0, 60)))
	status := run(t, small(dir))
	net := must(model.Load(status.BestPath()))
	e := must(evaluate.Network(t.Context(), net, dir, evaluate.Options{Split: dataset.Val, EvalWeight: 0.75, Worst: 3}))
	if got := e.Target; !near(got.Network, status.Best().ValLoss) || !near(got.Material, status.MaterialLoss) || !near(got.Constant, status.ConstantLoss) {
		t.Errorf("got %+v, but training measured %+v", got, status.Best())
	}

	var results, evals evaluate.Losses
	var worst float64
	fixture.Rows(t, dir, func(rows *dataset.Batch, i int) {
		score := net.Score(plainSample(rows, i))
		if !math.IsNaN(float64(rows.Value[i])) {
			results.Rows, results.Network = results.Rows+1, results.Network+math.Pow(score-plainTarget(rows, i, 0), 2)
		}
		if rows.Eval[i] != board.NoScore {
			evals.Rows, evals.Network = evals.Rows+1, evals.Network+math.Pow(score-plainTarget(rows, i, 1), 2)
		}
		if miss := math.Abs(score - plainTarget(rows, i, 0.75)); miss > worst {
			worst = miss
		}
	}, dataset.Val)
	for got, want := range map[*evaluate.Losses]evaluate.Losses{&e.Results: results, &e.Evals: evals} {
		if got.Rows != want.Rows || !near(got.Network, want.Network/float64(want.Rows)) {
			t.Errorf("got %+v, want the sums %+v", got, want)
		}
	}

	var sum float64
	for _, phase := range e.Phases {
		sum += phase.Target.Network * float64(phase.Target.Rows)
		if phase.Target.Rows == 0 {
			t.Errorf("no row is in the %s", phase.Name)
		}
	}
	if !near(sum, e.Target.Network*float64(e.Target.Rows)) {
		t.Error("the phases do not add up")
	}
	if len(e.Worst) != 3 || !near(math.Abs(e.Worst[0].Score-e.Worst[0].Target), worst) || e.Worst[0].GameID == e.Worst[1].GameID {
		t.Errorf("the worst are %+v; the first should be off by %g", e.Worst, worst)
	}
	for _, miss := range e.Worst {
		if want := net.Predict(must(board.ParseFEN(miss.FEN))); !near(miss.Score, want) || miss.File != "games.pgn" {
			t.Errorf("got %+v, want the score %g", miss, want)
		}
	}
}

func TestEvaluateTakesAnyEncoding(t *testing.T) {
	games := fixture.Games(t, 0, 40)
	flipped := fixture.Dataset(t, games, func(o *build.Options) { o.History = 1 })
	plain := fixture.Dataset(t, games, func(o *build.Options) { o.History, o.Flip, o.Spec = 2, false, encode.Spec384 })
	config := small(flipped)
	config.Features = []string{"board", "history", "state"}
	net := must(model.Load(run(t, config).BestPath()))

	want := must(evaluate.Network(t.Context(), net, flipped, evaluate.Options{}))
	if got := must(evaluate.Network(t.Context(), net, plain, evaluate.Options{})); !near(got.Evals.Network, want.Evals.Network) || got.Split != dataset.Test {
		t.Errorf("got %+v on %s, want %+v", got.Evals, got.Split, want.Evals)
	}
	if got := must(evaluate.Network(t.Context(), net, fixture.Dataset(t, games), evaluate.Options{})); !near(got.Evals.Network, want.Evals.Network) {
		t.Errorf("with the history from the games, got %+v, want %+v", got.Evals, want.Evals)
	}
}

// materialCounter returns a network that counts material and nothing else.
func materialCounter(flip bool) *model.Network {
	net := must(model.New(encode.Input{Encoding: encode.Encoding{Spec: encode.Spec384, Flip: flip}}, nil, model.ReLU, 1))
	for i := range net.Layers[0].Weight {
		net.Layers[0].Weight[i] = [...]float32{0.1, 0.3, 0.3, 0.5, 0.9, 0}[i/64]
	}
	return net
}

func TestAnEngineIsMeasuredLikeItsNetwork(t *testing.T) {
	input := encode.Input{Encoding: encode.Encoding{History: 2}, Features: encode.Features{History: true, State: true}}
	net, games := must(model.New(input, nil, model.ReLU, 1)), fixture.Games(t, 0, 20)
	for i := range net.Layers[0].Weight {
		net.Layers[0].Weight[i] *= 10
	}
	engine := func(_ context.Context, p board.Position, moves []board.Move) (board.Move, board.Score, error) {
		game := []board.Position{p}
		for _, move := range moves {
			p.Play(move)
			game = append(game, p)
		}
		white := net.Predict(game...)
		return board.NoMove, board.Score(math.Round(math.Log(white/(1-white)) / net.EvalScale)).For(p.Turn()), nil
	}
	for _, flip := range []bool{false, true} {
		dir := fixture.Dataset(t, games, func(o *build.Options) { o.Flip, o.History, o.Filters.HasMove = flip, 2, true })
		o := evaluate.Options{Split: dataset.Train, Threads: 3}
		got, want := must(must(evaluate.Open(t.Context(), dir, o)).Engine(t.Context(), engine)).Evals, must(evaluate.Network(t.Context(), net, dir, o)).Evals
		if got.Rows != want.Rows || math.Abs(got.Network/want.Network-1) > 0.001 {
			t.Errorf("flip %t: got %+v, want %+v", flip, got, want)
		}
	}
}

func TestGamesLostOnTimeAreNotAmongTheWorst(t *testing.T) {
	games := fixture.Games(t, 0, 12)
	for i, g := range games {
		g.SetTag("White", "on the board")
		if i%2 == 0 {
			g.SetTag("White", "on time")
			g.SetTag("Termination", "Time forfeit")
		}
	}
	dir := fixture.Dataset(t, games, func(o *build.Options) { o.Val, o.Test, o.Filters.HasEval = 0, 0, true })
	for weight, want := range map[float64]int{0.5: 6, 1: 12} {
		worst := must(evaluate.Network(t.Context(), materialCounter(true), dir, evaluate.Options{Worst: 20, EvalWeight: weight})).Worst
		if len(worst) != want || weight < 1 && slices.ContainsFunc(worst, func(m evaluate.Miss) bool { return m.White == "on time" }) {
			t.Errorf("eval weight %v: %+v", weight, worst)
		}
	}
}

func TestSolvePuzzles(t *testing.T) {
	const puzzles = `PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl
white takes,3qk3/8/8/8/8/8/8/3RK3 b - - 0 1,d8d5 d1d5,500,80,90,100,hangingPiece,
black takes,3rk3/8/8/8/8/8/8/3QK3 w - - 0 1,d1d4 d8d4,799,80,90,100,hangingPiece,
then goes wrong,3qk3/8/8/7p/8/8/8/3RK3 b - - 0 1,d8d5 d1d5 e8e7 e1e2,800,80,90,100,long,
another mate,1r4k1/5ppp/8/8/8/8/8/R3R1K1 b - - 0 1,b8a8 e1e7,2000,80,90,100,mate,
greed fails,6k1/5ppp/1n6/8/8/8/8/R3R1K1 b - - 0 1,b6a4 e1e8,2000,80,90,100,mate,
faulty,6k1/5ppp/8/n7/8/8/8/R3R1K1 b - - 0 1,a5a5 e1e8,2000,80,90,100,mate,
`
	want := &evaluate.PuzzleResult{
		PuzzleCounts: evaluate.PuzzleCounts{Puzzles: 5, FirstMove: 4, Solved: 3, FirstMoveShare: 0.8, SolvedShare: 0.6},
		Bands: []evaluate.RatingBand{
			{From: 400, To: 799, PuzzleCounts: evaluate.PuzzleCounts{Puzzles: 2, FirstMove: 2, Solved: 2, FirstMoveShare: 1, SolvedShare: 1}},
			{From: 800, To: 1199, PuzzleCounts: evaluate.PuzzleCounts{Puzzles: 1, FirstMove: 1, FirstMoveShare: 1}},
			{From: 2000, To: 2399, PuzzleCounts: evaluate.PuzzleCounts{Puzzles: 2, FirstMove: 1, Solved: 1, FirstMoveShare: 0.5, SolvedShare: 0.5}},
		},
		Themes: []evaluate.Theme{
			{Name: "hangingPiece", PuzzleCounts: evaluate.PuzzleCounts{Puzzles: 2, FirstMove: 2, Solved: 2, FirstMoveShare: 1, SolvedShare: 1}},
			{Name: "mate", PuzzleCounts: evaluate.PuzzleCounts{Puzzles: 2, FirstMove: 1, Solved: 1, FirstMoveShare: 0.5, SolvedShare: 0.5}},
			{Name: "long", PuzzleCounts: evaluate.PuzzleCounts{Puzzles: 1, FirstMove: 1, FirstMoveShare: 1}},
		},
		Skipped: 1,
	}
	for _, flip := range []bool{false, true} {
		got := must(evaluate.SolvePuzzles(t.Context(), materialCounter(flip), "-", evaluate.PuzzleOptions{Stdin: strings.NewReader(puzzles)}))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("flip %v: got %+v", flip, got)
		}
	}
	for _, other := range []string{board.StartFEN + "\n", "1. e4 e5 1-0\n"} {
		_, err := evaluate.SolvePuzzles(t.Context(), materialCounter(true), "-", evaluate.PuzzleOptions{Stdin: strings.NewReader(other)})
		wantError(t, err, "nor a Lichess puzzle CSV")
	}
}
