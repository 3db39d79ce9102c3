package model

import (
	"encoding/binary"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/model/features"
)

// perspective adds the nodes of a perspective network without a factoriser,
// whose boards show the mover as White.
func (g *onnxGraph) perspective(n *Network, set *features.Perspective) {
	planes := "board"
	if n.Input.Size() != features.PieceSquares { // Black's pieces are −1
		planes = g.concat(g.op("Relu", planes), g.op("Relu", g.op("Neg", planes)))
	}
	other := g.columns(planes, features.PieceSquares, func(i int) int { return (i+384)%768 ^ 56 })
	hidden := g.concat(
		g.activation(n.Layers[0].Activation, g.linear(0, g.viewInputs(set, planes))),
		g.activation(n.Layers[0].Activation, g.linear(0, g.viewInputs(set, other))))
	logits := g.linear(1, hidden)
	if buckets := set.Buckets(); buckets > 1 {
		pieces := g.op("MatMul", planes, g.floats(slices.Repeat([]float32{1}, features.PieceSquares), features.PieceSquares))
		count := g.node("Cast", g.name(), []string{pieces}, onnxInt("to", onnxInt64))
		chosen := g.op("Gather", g.oneHot(features.PieceSquares+1, buckets, set.BucketOf), count)
		logits = g.op("MatMul", g.op("Mul", logits, chosen), g.floats(slices.Repeat([]float32{1}, buckets), buckets, 1))
	}
	g.node("Sigmoid", "value", []string{logits})
}

// viewInputs mirrors and buckets planes that show the viewer as White.
func (g *onnxGraph) viewInputs(set *features.Perspective, planes string) string {
	if len(set.Kings) == 0 {
		return planes
	}
	king := g.columns(planes, 64, func(square int) int { return 64*int(board.King) + square })
	if set.Kings.Mirrored() {
		wings := g.op("MatMul", king, g.oneHot(64, 2, func(square int) int { return square % 8 / 4 }))
		kingside := g.columns(wings, 1, func(int) int { return 1 })
		mirrored := g.columns(planes, features.PieceSquares, func(i int) int { return i ^ 7 })
		planes = g.op("Add", planes, g.op("Mul", kingside, g.op("Sub", mirrored, planes)))
	}
	bucket := g.op("MatMul", king, g.oneHot(64, set.Kings.Count(), func(square int) int {
		return int(set.View(board.White, board.Square(square)).Input(0, 0)) / features.PieceSquares
	}))
	return g.op("Mul",
		g.columns(planes, set.Size(), func(i int) int { return i % features.PieceSquares }),
		g.columns(bucket, set.Size(), func(i int) int { return i / features.PieceSquares }))
}

// columns returns a matrix whose column i is column source(i) of another.
func (g *onnxGraph) columns(matrix string, count int, source func(i int) int) string {
	var raw []byte
	for i := range count {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(source(i)))
	}
	return g.node("Gather", g.name(), []string{matrix, g.constant(g.name(), onnxInt64, raw, count)}, onnxInt("axis", 1))
}

// oneHot returns a constant matrix with a single 1 in each row.
func (g *onnxGraph) oneHot(rows, columns int, column func(row int) int) string {
	values := make([]float32, rows*columns)
	for row := range rows {
		values[row*columns+column(row)] = 1
	}
	return g.floats(values, rows, columns)
}

func (g *onnxGraph) concat(left, right string) string {
	return g.node("Concat", g.name(), []string{left, right}, onnxInt("axis", 1))
}
