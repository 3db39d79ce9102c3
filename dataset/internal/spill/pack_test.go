package spill

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
)

// mostly returns the first value, and now and then one of the others.
func mostly[T any](random *rand.Rand, values ...T) T {
	if random.IntN(8) > 0 {
		return values[0]
	}
	return values[random.IntN(len(values))]
}

func randomQuad(random *rand.Rand) (q quad) {
	for _, square := range random.Perm(64)[:2+random.IntN(31)] {
		piece := uint64(1+random.IntN(6)) | random.Uint64()&8
		for i := range q {
			q[i] |= piece >> i & 1 << square
		}
	}
	return q
}

// randomRow tries each number on both sides of what its bit field holds.
func randomRow(random *rand.Rand) row {
	ply := mostly[uint32](random, random.Uint32N(200), 1023, 1024, math.MaxInt32)
	r := row{
		board: randomQuad(random), blackToMove: ply%2 == 1, castling: int8(random.IntN(16)),
		enPassant: mostly[int8](random, 0, 16, 23, 40, 47), section: uint8(random.IntN(Games)),
		source: mostly[int8](random, dataset.SourceGame, dataset.SourceMined, dataset.SourceList),
		result: results[random.IntN(4)], chess960: mostly(random, false, true),
		value: mostly(random, float32(random.IntN(3))/2, nan, 0.3), clock: mostly(random, nan, 0, 12.5),
		count: mostly[int32](random, 1, 2, math.MaxInt32), eval: mostly(random, board.NoScore, 0, -300),
		evalSource: mostly[int16](random, -1, 0, 7), best: mostly[int16](random, -1, 0, 1967),
		move: mostly[int16](random, 1967, -1, 0, -2, 2047), halfmoveClock: mostly[int16](random, 0, 127, 128, math.MaxInt16),
		gameLength: mostly[int16](random, 80, -1, 1022, 1023), whiteRating: mostly[int16](random, 1500, 0, 4095, 4096),
		blackRating: mostly[int16](random, 2800, -5, 4095, 4096),
	}
	be.PutUint32(r.ply[:], ply)
	be.PutUint64(r.gameID[:], random.Uint64()>>1)
	return r
}

// plainPlanes reads a quad square by square.
func plainPlanes(q *quad) (planes encode.Planes) {
	roles := [...]board.Role{1: board.Pawn, 2: board.Knight, 3: board.Bishop, 4: board.Rook, 5: board.Queen, 6: board.King}
	for square := range 64 {
		if code := q[0]>>square&1 | q[1]>>square&1<<1 | q[2]>>square&1<<2; code != 0 {
			planes[int(roles[code])+6*int(q[3]>>square&1)] |= 1 << square
		}
	}
	return planes
}

func appendPlain(b *dataset.Batch, r *row) {
	b.Board, b.GameID, b.Source = append(b.Board, plainPlanes(&r.board)), append(b.GameID, int64(be.Uint64(r.gameID[:]))), append(b.Source, r.source)
	b.Value, b.Result, b.Clock, b.Count = append(b.Value, r.value), append(b.Result, r.result), append(b.Clock, r.clock), append(b.Count, r.count)
	b.Eval, b.EvalSource, b.Move, b.Best = append(b.Eval, r.eval), append(b.EvalSource, r.evalSource), append(b.Move, r.move), append(b.Best, r.best)
	b.BlackToMove, b.Castling, b.Chess960 = append(b.BlackToMove, r.blackToMove), append(b.Castling, r.castling), append(b.Chess960, r.chess960)
	b.EnPassant, b.HalfmoveClock = append(b.EnPassant, r.enPassant), append(b.HalfmoveClock, r.halfmoveClock)
	b.Ply, b.NumberOfMoves = append(b.Ply, int32(be.Uint32(r.ply[:]))), append(b.NumberOfMoves, int32(r.gameLength))
	b.WhiteElo, b.BlackElo = append(b.WhiteElo, r.whiteRating), append(b.BlackElo, r.blackRating)
}

func TestPackingLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 2000 {
		form := dataset.Form{Layout: dataset.Packed}
		form.Flip, form.History, form.FEN, form.Dedupe = i%2 == 0, i%3, i%5 == 0, true
		p := NewPacking(form, random.Uint64())
		var got, want dataset.Batch
		packed := make([][]byte, mostly(random, 1+random.IntN(3), UnpackRows))
		for n := range packed {
			r := randomRow(random)
			appendPlain(&want, &r)
			record := slices.Clone(bytesOf(&r))
			for range form.History {
				q := randomQuad(random)
				record, want.History = append(record, bytesOf(&q)...), append(want.History, plainPlanes(&q))
			}
			if form.FEN {
				want.FEN = append(want.FEN, mostly(random, "", board.StartFEN))
				record = append(record, want.FEN[n]...)
			}
			packed[n] = slices.Clip(slices.Clone(p.Pack(record)))
		}
		form.RowSchema().Resize(&got, len(packed))
		cut := random.IntN(len(packed))
		p.Unpack(packed[:cut], &got, 0)
		p.Unpack(packed[cut:], &got, cut)
		// As text, a NaN equals itself.
		if got, want := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); got != want {
			t.Fatalf("%s\ncame back as\n%s", want, got)
		}
	}
}

func TestTheLargestPlainRowTakes42Bytes(t *testing.T) {
	start := board.Start()
	r := row{value: 0.5, clock: nan, count: 1, eval: board.NoScore, evalSource: -1, best: -1}
	r.board.set(&start)
	if size := len(NewPacking(dataset.Form{}, 1).Pack(bytesOf(&r))); size != 42 {
		t.Errorf("%d bytes", size)
	}
}
