package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
)

func narrow(m *avx) {
	dst, end := span(m, "dst", rowShift-1)
	src := base(m, "src")
	m.while(dst, end, func() {
		m.load(0, src.at(0))
		m.load(1, src.at(rowBytes/2))
		m.toBF16(0, 0, 1)
		m.store(dst.at(0), 0)
		advance(m, rowBytes/2, dst)
		advance(m, rowBytes, src)
	})
}

func pair(m *avx) {
	const order, x, y = 0, 1, 2
	interleave := m.c.StaticGlobal("interleave")
	m.c.DataAttributes(attr.RODATA | attr.NOPTR)
	for i := range 16 {
		m.c.AddDatum(4*i, operand.U32(i|(16+i)<<16))
	}
	m.c.VMOVUPS(interleave, m.v(order))
	dst, end := span(m, "dst", rowShift)
	src := base(m, "src")
	m.while(dst, end, func() {
		eachVector(m, func(_ vec, offset int) {
			m.load(x, src.at(offset))
			m.load(y, src.at(rowBytes+offset))
			m.toBF16(x, x, y)
			m.c.VPERMW(m.v(x), m.v(order), m.v(x))
			m.store(dst.at(offset), x)
		})
		advance(m, rowBytes, dst)
		advance(m, 2*rowBytes, src)
	})
}
