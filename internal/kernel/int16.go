package kernel

import "unsafe"

// Int16Width is the number of values that the Int16 routines take at a time.
// The lengths of their slices are multiples of it.
const Int16Width = 2 * Width

// An Int16 is one instruction set's routines for quantised networks. All
// arithmetic wraps around, so every set gives the same results.
type Int16 struct {
	Name string

	update        func(dst, src, add, sub, sub2 *int16, rows int)
	crelu, screlu func(us, them, weights *int16, rows, limit int) int32
}

var int16Sets = append(acceleratedInt16(), portableInt16)

// AllInt16 returns the sets that this CPU runs, fastest first. The last is portable.
func AllInt16() []*Int16 { return int16Sets }

// Update sets dst to src + add − sub − sub2, which are rows of a table and as
// long as dst. dst may be src.
func (s *Int16) Update(dst, src, table []int16, add, sub, sub2 uint16) {
	n := len(dst)
	require(n > 0 && n%Int16Width == 0 && len(src) >= n && len(table) >= (int(max(add, sub, sub2))+1)*n)
	s.update(&dst[0], &src[0], &table[n*int(add)], &table[n*int(sub)], &table[n*int(sub2)], n/Int16Width)
}

// CReLU returns Σ x × weight, where x is us followed by them, clamped to 0…limit.
func (s *Int16) CReLU(us, them, weights []int16, limit int16) int32 {
	n := len(us)
	require(n%Int16Width == 0 && len(them) == n && len(weights) == 2*n)
	return s.crelu(&us[0], &them[0], &weights[0], n/Int16Width, int(limit))
}

// SCReLU is CReLU with x squared. Each weight × limit must fit an int16.
func (s *Int16) SCReLU(us, them, weights []int16, limit int16) int32 {
	n := len(us)
	require(n%Int16Width == 0 && len(them) == n && len(weights) == 2*n)
	return s.screlu(&us[0], &them[0], &weights[0], n/Int16Width, int(limit))
}

var portableInt16 = &Int16{
	Name: "portable",
	update: func(dst, src, add, sub, sub2 *int16, rows int) {
		n := rows * Int16Width
		d, s, a := unsafe.Slice(dst, n), unsafe.Slice(src, n), unsafe.Slice(add, n)
		b, c := unsafe.Slice(sub, n), unsafe.Slice(sub2, n)
		for i := range d {
			d[i] = s[i] + a[i] - b[i] - c[i]
		}
	},
	crelu: func(us, them, weights *int16, rows, limit int) int32 {
		return portableOutput(us, them, weights, rows*Int16Width, int32(limit), false)
	},
	screlu: func(us, them, weights *int16, rows, limit int) int32 {
		return portableOutput(us, them, weights, rows*Int16Width, int32(limit), true)
	},
}

func portableOutput(us, them, weights *int16, n int, limit int32, squared bool) (sum int32) {
	for side, view := range [...]*int16{us, them} {
		w := unsafe.Slice(weights, 2*n)[side*n:]
		for i, value := range unsafe.Slice(view, n) {
			x := min(max(int32(value), 0), limit)
			if squared {
				x *= x
			}
			sum += x * int32(w[i])
		}
	}
	return sum
}
