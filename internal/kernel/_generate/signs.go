package main

import (
	"github.com/mmcloughlin/avo/operand"
	avoreg "github.com/mmcloughlin/avo/reg"
)

// signs is for AVX2 alone: memory bounds it already, and NEON has no
// instruction that collects sign bits.
func signs(m *avx) {
	const zero, x, size, sizes = 0, 1, 2, 3
	values, end := span(m, "values", 0)
	positive, negative, mask := base(m, "positive"), base(m, "negative"), m.c.GP32()
	collect := func(dst reg) {
		m.c.VPMOVMSKB(m.v(x), mask)
		m.c.MOVL(mask, m.mem(dst.at(0)))
		advance(m, 4, dst)
	}
	m.zero(zero)
	m.zero(sizes)
	m.while(values, end, func() {
		m.load(x, values.at(0))
		m.c.VPABSB(m.v(x), m.v(size))
		m.c.VPOR(m.v(size), m.v(sizes), m.v(sizes))
		collect(negative)
		m.c.VPCMPGTB(m.v(zero), m.v(x), m.v(x))
		collect(positive)
		advance(m, 32, values)
	})
	// Adding 126 with saturation sets the sign bit of any size above 1.
	m.c.MOVL(operand.U32(0x7e7e7e7e), mask)
	m.c.VMOVD(mask, sized(x, avoreg.S128))
	m.c.VPBROADCASTD(sized(x, avoreg.S128), m.v(x))
	m.c.VPADDUSB(m.v(x), m.v(sizes), m.v(x))
	m.c.VPMOVMSKB(m.v(x), mask)
	m.c.Store(mask, m.c.Return("stray"))
}
