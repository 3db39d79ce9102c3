package survey

import (
	"iter"
	"math/bits"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// A miss is how far a row's result lies from its eval.
type miss struct {
	board *encode.Planes
	by    float64
}

// ResultsAdd returns the share of the squared error between evals and results that is no
// luck: a piece-square table, learnt from half of the games, foresees it in the other half.
// It reports false if no row has both labels.
func (s *Survey) ResultsAdd() (share float64, ok bool) {
	var halves [2][]miss
	for k, sample := range s.samples {
		for i := range sample {
			if r := &sample[i]; r.eval != board.NoScore && r.value == r.value {
				half := bits.OnesCount64(uint64(r.game)) % 2
				halves[half] = append(halves[half], miss{&r.board, float64(r.value) - rows.Expected(r.eval, s.Labels[k].Scales[r.source])})
			}
		}
	}
	var both, foreseen, missed float64 // sums of products
	for half, misses := range halves {
		table := learnTable(halves[1-half])
		for _, m := range misses {
			x := table.of(m.board)
			both, foreseen, missed = both+x*m.by, foreseen+x*x, missed+m.by*m.by
		}
	}
	if both > 0 {
		share = both * both / foreseen / missed
	}
	return share, missed > 0
}

// A pieceSquareTable has a weight for each of the mover's pieces on each square, and then one for each piece.
type pieceSquareTable [6*64 + 6]float64

// inputs yields the weights that a board takes, with their signs.
func inputs(planes *encode.Planes) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for role := range 6 {
			own, other := planes[role], bits.ReverseBytes64(planes[6+role])
			for squares := own ^ other; squares != 0; squares &= squares - 1 {
				square := bits.TrailingZeros64(squares)
				yield(64*role+square, float64(own>>square&1)*2-1)
			}
			yield(6*64+role, float64(bits.OnesCount64(own)-bits.OnesCount64(other)))
		}
	}
}

func (t *pieceSquareTable) of(planes *encode.Planes) (sum float64) {
	for i, x := range inputs(planes) {
		sum += x * t[i]
	}
	return sum
}

// learnTable takes one pass of gradient descent, at a rate so low that the last rows count little more than the first.
func learnTable(misses []miss) (t *pieceSquareTable) {
	t, rate := new(pieceSquareTable), min(4/float64(len(misses)), 0.01)
	for _, m := range misses {
		step := rate * (m.by - t.of(m.board))
		for i, x := range inputs(m.board) {
			t[i] += step * x
		}
	}
	return t
}
