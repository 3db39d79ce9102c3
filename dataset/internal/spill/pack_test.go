package spill

import (
	"bytes"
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

func TestPackingLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 20_000 {
		var form dataset.Form
		form.Flip, form.History = i%2 == 0, i%3
		want, p := randomRow(random), NewPacking(form, random.Uint64())
		record, history := slices.Clone(bytesOf(&want)), make([]encode.Planes, form.History)
		for back := range history {
			q := randomQuad(random)
			q.toPlanes(&history[back])
			record = append(record, bytesOf(&q)...)
		}
		fen := mostly(random, "", board.StartFEN)

		var got row
		gotHistory := make([]encode.Planes, form.History)
		rest := p.unpack(slices.Clip(p.Pack(append(record, fen...))), &got, gotHistory)
		if !bytes.Equal(bytesOf(&got), bytesOf(&want)) || !slices.Equal(gotHistory, history) || string(rest) != fen {
			t.Fatalf("%+v with %q came back as %+v with %q", want, fen, got, rest)
		}
	}
}

func TestPackedRowsWithOneKeyKeepTheirOrder(t *testing.T) {
	random, p := rand.New(rand.NewPCG(5, 6)), NewPacking(dataset.Form{}, 1)
	for range 1000 {
		a, b := randomRow(random), randomRow(random)
		if random.IntN(2) == 0 {
			b = a
			b.eval = mostly(random, 25, a.eval)
		}
		first := slices.Clone(p.Pack(bytesOf(&a)))
		if got, want := p.Compare(first, p.Pack(bytesOf(&b))), bytes.Compare(bytesOf(&a), bytesOf(&b)); got != want {
			t.Fatalf("%+v compares to %+v as %d, not %d", a, b, got, want)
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
