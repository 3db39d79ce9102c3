package table

import (
	"math/rand/v2"
	"testing"
)

func checkMarks[T int8 | int16 | int32](t *testing.T, r *rand.Rand) {
	values, other := make([]T, r.IntN(40)), T(r.Uint64())
	for i := range values {
		values[i] = other ^ T(r.IntN(2)<<r.IntN(16))
	}
	bitmap := make([]byte, (len(values)+7)/8)
	markDifferent(bitmap, values, other)
	for i := range 8 * len(bitmap) {
		if isSet(bitmap, i) != (i < len(values) && values[i] != other) {
			t.Fatalf("%v beside %v gives %08b", values, other, bitmap)
		}
	}
}

func TestMarkDifferentSeesEveryBit(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		checkMarks[int8](t, r)
		checkMarks[int16](t, r)
		checkMarks[int32](t, r)
	}
}
