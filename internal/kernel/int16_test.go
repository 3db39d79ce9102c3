package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestInt16SetsAgreeWithThePortableOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n, most int) []int16 {
		values := make([]int16, n)
		for i := range values {
			values[i] = int16(random.IntN(2*most+1) - most)
		}
		return values
	}
	for _, s := range AllInt16() {
		for rows := 1; rows < 10; rows++ {
			n := rows * Int16Width
			got, table := draw(n+1, math.MaxInt16), draw(4*n, math.MaxInt16)
			want := slices.Clone(got)
			s.Update(got[:n], got, table, 3, 0, 2)
			portableInt16.Update(want[:n], want, table, 3, 0, 2)
			if !slices.Equal(got, want) {
				t.Errorf("%s: Update of %d values differs", s.Name, n)
			}
			for _, limit := range []int16{1, 181, 255, math.MaxInt16} {
				us, them := draw(n, 2*int(limit)), draw(n, 2*int(limit))
				weights := draw(2*n, math.MaxInt16)
				if got, want := s.CReLU(us, them, weights, limit), portableInt16.CReLU(us, them, weights, limit); got != want {
					t.Errorf("%s: CReLU of %d values up to %d is %d, want %d", s.Name, n, limit, got, want)
				}
				weights = draw(2*n, math.MaxInt16/int(limit))
				if got, want := s.SCReLU(us, them, weights, limit), portableInt16.SCReLU(us, them, weights, limit); got != want {
					t.Errorf("%s: SCReLU of %d values up to %d is %d, want %d", s.Name, n, limit, got, want)
				}
			}
		}
	}
}
