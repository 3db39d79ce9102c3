// Package quantised holds a perspective network as engines do, in int16, with
// the plain integer inference that defines its evaluation.
package quantised

import (
	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model/features"
)

// Net is a quantised perspective network. Its methods only read it.
type Net struct {
	Features      *features.Perspective
	Hidden        int  // N
	Squared       bool // SCReLU rather than clipped ReLU
	QA, QB, Scale int

	Weights       []int16 // a row of N for each input, times QA
	Biases        []int16 // N, times QA
	OutputWeights []int16 // for each bucket the mover's N, then the other side's, times QB
	OutputBiases  []int16 // one for each bucket, times QA × QB
}

// Evaluate returns the mover's centipawns. As in engines, the accumulators are
// int16 and the output's sum is int32, and both wrap around.
func (n *Net) Evaluate(p *board.Position) int {
	centipawns, _ := n.evaluate(p)
	return centipawns
}

func (n *Net) evaluate(p *board.Position) (centipawns int, wrapped bool) {
	planes := encode.PlanesOf(p, false)
	bucket := n.Features.BucketOf(p.Occupied().Count())
	var sum int64
	for view, side := range []board.Color{p.Turn(), p.Turn().Other()} {
		weights := n.OutputWeights[(2*bucket+view)*n.Hidden:]
		for j, value := range n.accumulate(&planes, side) {
			wrapped = wrapped || value != int32(int16(value))
			x := min(max(int64(int16(value)), 0), int64(n.QA))
			if n.Squared {
				x *= x
			}
			sum += x * int64(weights[j])
		}
	}
	return n.Centipawns(int32(sum), bucket), wrapped || sum != int64(int32(sum))
}

func (n *Net) accumulate(planes *encode.Planes, side board.Color) []int32 {
	sums := make([]int32, n.Hidden)
	for j, bias := range n.Biases {
		sums[j] = int32(bias)
	}
	for _, input := range n.Features.AppendSide(nil, planes, side) {
		for j, weight := range n.Weights[int(input)*n.Hidden:][:n.Hidden] {
			sums[j] += int32(weight)
		}
	}
	return sums
}

// Centipawns finishes an evaluation from the sum, over both views, of each
// activation times its output weight. Divisions cut towards zero.
func (n *Net) Centipawns(sum int32, bucket int) int {
	if n.Squared {
		sum /= int32(n.QA)
	}
	return int((int64(sum) + int64(n.OutputBiases[bucket])) * int64(n.Scale) / int64(n.QA*n.QB))
}
