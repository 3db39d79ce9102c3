package nnue

import (
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/model/quantised"
)

// A Perspective is a quantised network laid out for Stacks, which only read it.
type Perspective struct {
	net     *quantised.Net
	kernels *kernel.Int16
	width   int // the hidden units, padded with zeros for the kernels

	weights []int16 // a row for each input, and a last one of zeros
	biases  []int16
	// The output weights of each bucket, as digits in base radix, highest first.
	// SCReLU needs each weight × QA to fit an int16, so larger ones are split.
	outputs [][][]int16
	radix   int32
	buckets [squares + 1]uint8 // by the number of pieces

	views  []numbering
	viewOf [2][squares]uint8 // by side and the square of its king
}

// A numbering is a view as a table: the row of weights of each piece on each square.
// NoPiece has the row of zeros.
type numbering [board.NoPiece + 1][squares]uint16

// NewPerspective prepares a network for one instruction set.
func NewPerspective(net *quantised.Net, kernels *kernel.Int16) *Perspective {
	n := &Perspective{net: net, kernels: kernels}
	n.width = (net.Hidden + kernel.Int16Width - 1) / kernel.Int16Width * kernel.Int16Width
	n.weights, n.biases = n.padded(slices.Concat(net.Weights, make([]int16, net.Hidden))), n.padded(net.Biases)
	for weights := range slices.Chunk(net.OutputWeights, 2*net.Hidden) {
		n.outputs = append(n.outputs, n.digits(weights))
	}
	for pieces := range n.buckets {
		n.buckets[pieces] = uint8(net.Features.BucketOf(pieces))
	}
	var known []features.View
	for side := range n.viewOf {
		for king := range board.NoSquare {
			v := net.Features.View(board.Color(side), king)
			if !slices.Contains(known, v) {
				known, n.views = append(known, v), append(n.views, n.number(v))
			}
			n.viewOf[side][king] = uint8(slices.Index(known, v))
		}
	}
	return n
}

func (n *Perspective) number(of features.View) (v numbering) {
	for square := range board.NoSquare {
		for piece := range board.NoPiece {
			v[piece][square] = of.Input(piece, square)
		}
		v[board.NoPiece][square] = uint16(n.net.Features.Size())
	}
	return v
}

// padded copies rows of Hidden values into aligned rows of width.
func (n *Perspective) padded(values []int16) []int16 {
	hidden := n.net.Hidden
	rows := kernel.Aligned[int16](len(values) / hidden * n.width)
	for i := range len(values) / hidden {
		copy(rows[i*n.width:], values[i*hidden:][:hidden])
	}
	return rows
}

// digits splits output weights. Those of a network trained with clipping are one digit.
func (n *Perspective) digits(weights []int16) (digits [][]int16) {
	if !n.net.Squared {
		return [][]int16{n.padded(weights)}
	}
	n.radix = int32(math.MaxInt16/n.net.QA + 1)
	rest := slices.Clone(weights)
	for {
		digit := make([]int16, len(rest))
		for i, w := range rest {
			digit[i], rest[i] = int16(int32(w)%n.radix), int16(int32(w)/n.radix)
		}
		digits = slices.Insert(digits, 0, n.padded(digit))
		if slices.Min(rest) == 0 && slices.Max(rest) == 0 {
			return digits
		}
	}
}

// output returns the mover's centipawns from the sums of its view and of the other side's.
func (n *Perspective) output(us, them []int16, pieces int) int {
	bucket, limit := int(n.buckets[pieces]), int16(n.net.QA)
	if !n.net.Squared {
		return n.net.Centipawns(n.kernels.CReLU(us, them, n.outputs[bucket][0], limit), bucket)
	}
	var sum int32
	for _, digit := range n.outputs[bucket] {
		sum = sum*n.radix + n.kernels.SCReLU(us, them, digit, limit)
	}
	return n.net.Centipawns(sum, bucket)
}
