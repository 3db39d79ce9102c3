package nnue

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/quantised"
)

// Starts that soon bring castling, en passant and promotions. In Chess960, king
// and rook may swap squares, or one of them stay.
var starts = []string{
	board.StartFEN,
	"r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
	"n1n5/PPPk4/8/2pP4/8/8/4Kppp/5N1N w - c6 0 1",
	"1r3kr1/pppppppp/8/8/8/8/PPPPPPPP/1R3KR1 w GBgb - 0 1",
	"3r2kr/pppppppp/8/8/8/8/PPPPPPPP/2RK1R2 w FChd - 0 1",
}

type randomNet struct {
	shape                model.Perspective
	qa, weights, outputs int // the last two bound the size of the values
}

func (c randomNet) make(t testing.TB, random *rand.Rand) *quantised.Net {
	network, err := model.NewPerspective(encode.Encoding{}, c.shape, 1)
	fixture.Check(t, err)
	net, err := quantised.From(network)
	fixture.Check(t, err)
	fill := func(values []int16, most int) {
		for i := range values {
			values[i] = int16(random.IntN(2*most) - most)
		}
	}
	net.QA = c.qa
	net.Scale = math.MaxInt16 // so that the last division hides nothing
	fill(net.Weights, c.weights)
	fill(net.Biases, c.weights)
	fill(net.OutputWeights, c.outputs)
	fill(net.OutputBiases, math.MaxInt16)
	return net
}

func TestStackMatchesThePlainInference(t *testing.T) {
	unmirrored := strings.Repeat("0,1,2,3,4,5,6,7,", 8)
	for i, c := range []randomNet{
		{model.Perspective{Hidden: 128}, 255, 60, 128},
		{model.Perspective{Hidden: 1, KingBuckets: "mirror"}, 255, 60, 130},
		{model.Perspective{Hidden: 65, KingBuckets: "10", OutputBuckets: 8}, 255, 60, 1 << 15},
		{model.Perspective{Hidden: 33, KingBuckets: unmirrored, OutputBuckets: 3}, 181, 60, 500},
		{model.Perspective{Hidden: 20, KingBuckets: "4"}, math.MaxInt16, 1 << 15, 1 << 15},
		{model.Perspective{Hidden: 7}, 1, 3, 1 << 15},
		{model.Perspective{Hidden: 100, KingBuckets: "4", OutputBuckets: 32, Activation: model.ClippedReLU}, 255, 60, 1 << 15},
	} {
		for _, kernels := range kernel.AllInt16() {
			t.Run(fmt.Sprint(i, kernels.Name), func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(i), 2))
				net := c.make(t, random)
				stack := NewPerspective(net, kernels).NewStack(longestGame + 1)
				for _, fen := range starts {
					p, err := board.ParseFEN(fen)
					fixture.Check(t, err)
					playAndCompare(t, stack, net, p, random)
				}
			})
		}
	}
}

const longestGame = 200

// playAndCompare plays a random game with null moves, and compares every successor of the first positions too.
func playAndCompare(t *testing.T, stack *Stack, net *quantised.Net, p board.Position, random *rand.Rand) {
	play := func(ply int, m board.Move) board.Position {
		next := p
		if m == board.NoMove {
			next.Pass()
			stack.Play(ply, &next, m, board.NoRole, board.NoRole)
		} else {
			next.Play(m)
			stack.Play(ply, &next, m, p.RoleAt(m.From()), p.RoleAt(m.To()))
		}
		if got, want := stack.Output(ply, &next), net.Evaluate(&next); got != want {
			t.Fatalf("%s: %d, want %d", next.FEN(), got, want)
		}
		return next
	}
	if got, want := stack.Evaluate(&p), net.Evaluate(&p); got != want {
		t.Fatalf("%s: %d, want %d", p.FEN(), got, want)
	}
	for ply := 1; ply <= longestGame && p.HasLegalMove(); ply++ {
		moves := p.LegalMoves(nil)
		for i := 0; ply <= 2 && i < len(moves); i++ {
			play(ply, moves[i])
		}
		if random.IntN(10) == 0 && !p.InCheck() {
			moves = []board.Move{board.NoMove}
		}
		p = play(ply, moves[random.IntN(len(moves))])
	}
}

func BenchmarkStack(b *testing.B) {
	net := randomNet{model.Perspective{Hidden: 256}, 255, 60, 128}.make(b, rand.New(rand.NewPCG(1, 2)))
	positions := searchOrder(4096)
	for _, kernels := range kernel.AllInt16() {
		b.Run(kernels.Name, func(b *testing.B) {
			stack := NewPerspective(net, kernels).NewStack(1)
			for i := 0; b.Loop(); i++ {
				stack.Evaluate(&positions[i%4096])
			}
		})
	}
}
