package model

import (
	"encoding/binary"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/model/features"
)

// views returns the inputs of each view, and a function that picks a row's own bucket
// from the last layer's sums. A perspective network's boards show the mover as White.
func (g *onnxGraph) views(n *Network) (views []string, ownBucket func(sums string) string) {
	planes, ownBucket := "board", func(sums string) string { return sums }
	set, err := features.NewPerspective(n.FeatureSet, n.Input)
	if err != nil {
		return []string{planes}, ownBucket
	}
	if n.Input.Size() != features.PieceSquares { // Black's pieces are −1
		planes = g.concat(g.op("Relu", planes), g.op("Relu", g.op("Neg", planes)))
	}
	if buckets, size := set.Buckets(), n.Heads.Size(); buckets > 1 {
		ownBucket = func(sums string) string {
			pieces := g.op("MatMul", planes, g.floats(slices.Repeat([]float32{1}, features.PieceSquares), features.PieceSquares))
			count := g.node("Cast", g.name(), []string{pieces}, onnxInt("to", onnxInt64))
			chosen := g.op("Gather", g.oneHot(features.PieceSquares+1, buckets, set.BucketOf), count)
			own := g.op("Mul", sums, g.columns(chosen, buckets*size, func(i int) int { return i / size }))
			return g.op("MatMul", own, g.oneHot(buckets*size, size, func(i int) int { return i % size }))
		}
	}
	other := g.columns(planes, features.PieceSquares, func(i int) int { return (i+384)%768 ^ 56 })
	return []string{g.viewInputs(set, planes), g.viewInputs(set, other)}, ownBucket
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

func (g *onnxGraph) concat(matrices ...string) string {
	return g.node("Concat", g.name(), matrices, onnxInt("axis", 1))
}
