package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// A precision is a way to multiply float32 matrices, with what it does to their values.
type precision struct {
	name          string
	round         func(float64) float64
	mul           func(p Product, a, b Matrix[Row])
	mulTransposed func(c *[Width]Row, a, b Matrix[Row])
	gather        func(dst, init []Row, a *Sparse, first int, table Matrix[Row], p int)
}

func precisions(s *Set) []precision {
	all := []precision{{
		"fp32", func(x float64) float64 { return x }, s.Mul,
		func(c *[Width]Row, a, b Matrix[Row]) { s.MulTransposed(c, a.Panel(0), b.Panel(0)) },
		s.Gather,
	}}
	if s.BF16 == nil {
		return all
	}
	return append(all, precision{
		"bf16", roundToBF16,
		func(p Product, a, b Matrix[Row]) { s.BF16.Mul(p, narrowed(s.BF16, a), paired(s.BF16, b)) },
		func(c *[Width]Row, a, b Matrix[Row]) {
			s.BF16.MulTransposed(c, paired(s.BF16, a).Panel(0), paired(s.BF16, b).Panel(0))
		},
		func(dst, init []Row, a *Sparse, first int, table Matrix[Row], p int) {
			s.BF16.Gather(dst, init, a, first, narrowed(s.BF16, table), p)
		},
	})
}

func narrowed(s *BF16, m Matrix[Row]) Matrix[HalfRow] {
	dst := NewMatrix[HalfRow](m.Rows, m.Panels*Width)
	for p := range m.Panels {
		s.Narrow(dst.Panel(p), m.Panel(p))
	}
	return dst
}

func paired(s *BF16, m Matrix[Row]) Matrix[RowPair] {
	dst := NewMatrix[RowPair](m.Rows/2, m.Panels*Width)
	for p := range m.Panels {
		s.Pair(dst.Panel(p), m.Panel(p))
	}
	return dst
}

// roundToBF16 keeps eight significant bits.
func roundToBF16(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(math.RoundToEven(fraction*256), exponent-8)
}

func TestMul(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		for _, way := range precisions(s) {
			for _, size := range [][3]int{{1, 1, 1}, {3, 5, 3}, {2, 2*depthPanels + 1, 2}} {
				from, to, depth, columns := 3, 3+size[0]*TileRows, size[1]*Width, size[2]*Width
				a, b, bias := randomMatrix(random, to+2, depth), randomMatrix(random, depth, columns), randomMatrix(random, size[2], 1)
				c, done := NewMatrix[Row](to+1, columns), 0
				way.mul(Product{C: c, From: from, To: to, Bias: bias.Panel(0), Done: func(int) { done++ }}, a, b)
				checkClose(t, float64(done), float64(c.Panels), 0, "calls of Done")
				for n := range c.Rows * columns {
					i, j, want := n/columns, n%columns, 0.0
					if from <= i && i < to {
						want = at(bias, j/Width, j%Width)
						for k := range depth {
							want += way.round(at(a, i, k)) * way.round(at(b, k, j))
						}
					}
					checkClose(t, at(c, i, j), want, 3e-7*float64(depth), way.name, size, i, j)
				}
			}
		}
	})
}

func TestMulTransposed(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		for _, way := range precisions(s) {
			for _, rows := range []int{TileRows, 3 * TileRows, 4*depthRows + TileRows} {
				a, b, c := randomMatrix(random, rows, Width), randomMatrix(random, rows, Width), randomMatrix(random, Width, Width)
				way.mulTransposed((*[Width]Row)(c.Panel(0)), a, b)
				for n := range Width * Width {
					i, j, want := n/Width, n%Width, 0.0
					for k := range rows {
						want += way.round(at(a, k, i)) * way.round(at(b, k, j))
					}
					checkClose(t, at(c, i, j), want, 3e-7*float64(rows), way.name, rows, i, j)
				}
			}
		}
	})
}

// randomSparse returns a matrix as entries, and densely. Some rows are empty.
func randomSparse(random *rand.Rand, rows, columns int, signed bool) (entries []uint16, starts []int32, dense [][]float64) {
	entries, starts = []uint16{0xffff}, []int32{1}
	for range rows {
		row := make([]float64, columns)
		for _, column := range random.Perm(columns)[:random.IntN(columns+1)] {
			row[column] = 1
			if signed && random.IntN(2) == 0 {
				row[column], column = -1, column+Negative
			}
			entries = append(entries, uint16(column))
		}
		starts, dense = append(starts, int32(len(entries))), append(dense, row)
	}
	return entries, starts, dense
}

func TestGather(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		var a Sparse // reused, so that stale lists would show
		for round := range 60 {
			way := precisions(s)[round/2%len(precisions(s))]
			rows, columns := 1+random.IntN(45), 1+random.IntN(45)
			entries, starts, dense := randomSparse(random, rows, columns, round%2 == 0)
			check := func(table Matrix[Row], rows, depth int, value func(i, k int) float64) {
				first, init := random.IntN(rows), randomMatrix(random, 1, Width)
				c := randomMatrix(random, rows-first, Width)
				way.gather(c.Panel(0), init.Panel(0), &a, first, table, 1)
				way.gather(c.Panel(0), c.Panel(0), &a, first, table, 0)
				for n := range c.Rows * Width {
					i, j := n/Width, n%Width
					want := at(init, 0, j)
					for k := range depth {
						want += value(first+i, k) * (way.round(at(table, k, j)) + way.round(at(table, k, Width+j)))
					}
					checkClose(t, at(c, i, j), want, 2e-5, way.name, round, i, j)
				}
			}
			a.Set(entries, starts, columns)
			check(randomMatrix(random, columns, 2*Width), rows, columns, func(i, k int) float64 { return dense[i][k] })
			a.SetTransposed(entries, starts, columns, 2, rows+3)
			check(randomMatrix(random, rows+3, 2*Width), columns, rows+2, func(i, k int) float64 {
				if k < 2 {
					return 0
				}
				return dense[k-2][i]
			})
		}
	})
}
