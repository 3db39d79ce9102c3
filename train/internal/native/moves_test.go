package native

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/graph"
)

func movesNetwork(hidden []int, units [2]int) *model.Network {
	input := encode.Input{Encoding: encode.Encoding{Flip: true, History: 2}, Features: encode.Features{Ratings: true}}
	return must(model.NewWithMoves(input, hidden, model.LeakyReLU, units, 1, model.Value, model.WDL))
}

// movesBatch has positions from all over some games. The last of a game has no move, and some have no result.
func movesBatch(t testing.TB, net *model.Network, size int) (b *backend.Batch, samples []encode.Sample) {
	b, set := new(backend.Batch), must(features.New(net.FeatureSet, net.Input))
	for number, game := range fixture.Games(t, 0, size/4+1) {
		var positions []board.Position
		for ply, p := range game.Positions() {
			if positions = append(positions, *p); ply%17 != number%17 && ply != len(game.Moves) || b.Len() == size {
				continue
			}
			sample := net.Input.Sample(positions...)
			sample.Ratings = encode.Ratings{int16(1000 + 7*ply), 1500}
			situation := features.SituationOf(&sample, p)
			if ply < len(game.Moves) {
				if situation.Played = game.Moves[ply]; p.Turn() == board.Black {
					situation.Played = situation.Played.Flip()
				}
			}
			b.Add(set, &sample, [][]float32{{1, 1, 0, 0}, {0.5, 0, 1, 0}, {float32(math.NaN()), 0, 0, 0}}[ply%3]...)
			b.Situations, samples = append(b.Situations, situation), append(samples, sample)
		}
	}
	return b, samples
}

func TestTheMoveHeadsStepsAreGorgonias(t *testing.T) {
	for _, shape := range [][3]int{{32, 64, 32}, {40, 20, 35}} {
		net := movesNetwork([]int{shape[0], 9}[:1+shape[0]/40], [2]int(shape[1:]))
		batch, _ := movesBatch(t, net, moveBlock+11)
		config := backend.Config{Loss: backend.MSE}
		judge := must(graph.New(net, config))
		want, wantLoss := must(judge.Gradients(batch)), must(judge.Step(batch, 0.01))
		stepped := must(judge.Step(batch, 0.01))
		judge.Close()
		for _, kernels := range kernel.All() {
			b := start(t, net, config, kernels)
			checkClose(t, kernels.Name, must(b.Gradients(batch)), want, 1e-3)
			if loss, next := must(b.Step(batch, 0.01)), must(b.Step(batch, 0.01)); math.Abs(loss-wantLoss) > 1e-4 || math.Abs(next-stepped) > 1e-3 || next >= loss {
				t.Errorf("%s: the losses are %g and %g, want %g and %g", kernels.Name, loss, next, wantLoss, stepped)
			}
		}
	}
}

func TestGuessesAreThoseOfThePlainNetwork(t *testing.T) {
	net := movesNetwork([]int{32}, [2]int{64, 32})
	batch, samples := movesBatch(t, net, 3*moveBlock+5)
	var trained []*model.Network
	for _, threads := range []int{1, 2} {
		b := start(t, net, backend.Config{Loss: backend.MSE, Threads: threads}, kernel.Best())
		for range 5 {
			must(b.Step(batch, 0.003))
		}
		trained = append(trained, b.Network())
	}
	if !reflect.DeepEqual(trained[0], trained[1]) {
		t.Error("the threads change the weights")
	}
	guesses := make([]backend.Guess, batch.Len())
	start(t, trained[0], backend.Config{Loss: backend.MSE}, kernel.Best()).(backend.Guesser).Guess(batch, guesses)
	for i, got := range guesses {
		var want backend.Guess
		chances := trained[0].MoveChances(&samples[i], &batch.Situations[i])
		if k := slices.IndexFunc(chances, func(c model.Chance) bool { return c.Move == batch.Situations[i].Played }); k >= 0 {
			want = backend.Guess{Moves: len(chances), LogLoss: -math.Log(chances[k].P)}
			want.Rank = len(slices.DeleteFunc(slices.Clone(chances), func(c model.Chance) bool { return c.P < chances[k].P }))
		}
		if got.Rank != want.Rank || got.Moves != want.Moves || math.Abs(got.LogLoss-want.LogLoss) > 1e-4 {
			t.Errorf("sample %d: got %+v, want %+v", i, got, want)
		}
	}
}

func BenchmarkMoveStep(b *testing.B) {
	net := movesNetwork([]int{128}, [2]int{64, 32})
	batch, _ := movesBatch(b, net, 1000)
	trainer := start(b, net, backend.Config{Loss: backend.MSE, Threads: 1}, kernel.Best())
	for b.Loop() {
		must(trainer.Step(batch, 0.001))
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*batch.Len()), "µs/sample")
}
