// Package pext gathers and spreads the bits of four words at a time, as x86's PEXT and PDEP do.
package pext

import "math/bits"

func portableExtract(dst, src *[4]uint64, mask uint64) {
	var a, b, c, d uint64
	for mask != 0 {
		from := uint(bits.Len64(mask)-1) & 63
		a, b, c, d = 2*a+src[0]>>from&1, 2*b+src[1]>>from&1, 2*c+src[2]>>from&1, 2*d+src[3]>>from&1
		mask &^= 1 << from
	}
	*dst = [4]uint64{a, b, c, d}
}

func portableDeposit(dst, src *[4]uint64, mask uint64) {
	var a, b, c, d uint64
	for from := uint(0); mask != 0; from, mask = (from+1)&63, mask&(mask-1) {
		to := mask & -mask
		a, b, c, d = a|to&-(src[0]>>from&1), b|to&-(src[1]>>from&1), c|to&-(src[2]>>from&1), d|to&-(src[3]>>from&1)
	}
	*dst = [4]uint64{a, b, c, d}
}
