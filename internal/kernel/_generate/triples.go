package main

import (
	"github.com/mmcloughlin/avo/operand"
	avoreg "github.com/mmcloughlin/avo/reg"
)

// skipTriples returns where the first match begins, or the length of the text. That is a
// multiple of 32, and two more bytes can be read. VPSHUFB looks up each half of each byte.
func skipTriples(m *avx) {
	const tables, zero, lowHalf, low, high, matches = 0, 6, 7, 8, 9, 10
	halves, text, size := m.arg(m.param("halves")), base(m, "text"), m.arg(m.param("text").Len())
	at, mask := m.c.GP64(), m.c.GP64()
	for i := range 6 {
		m.c.VBROADCASTI128(m.mem(halves.at(16*i)), m.v(vec(tables+i)))
	}
	m.zero(zero)
	m.c.MOVL(operand.U32(0x0f0f0f0f), mask.As32())
	m.c.VMOVD(mask.As32(), sized(lowHalf, avoreg.S128))
	m.c.VPBROADCASTD(sized(lowHalf, avoreg.S128), m.v(lowHalf))
	m.c.XORQ(at, at)
	m.c.JMP(operand.LabelRef("check"))

	m.c.Label("block")
	for place := range 3 {
		m.c.VMOVDQU(operand.Mem{Base: m.regs[text], Index: at, Scale: 1, Disp: place}, m.v(low))
		m.c.VPSRLW(operand.U8(4), m.v(low), m.v(high))
		for i, half := range []vec{low, high} {
			m.c.VPAND(m.v(lowHalf), m.v(half), m.v(half))
			m.c.VPSHUFB(m.v(half), m.v(vec(tables+2*place+i)), m.v(half))
		}
		if place == 0 {
			m.c.VPAND(m.v(low), m.v(high), m.v(matches))
		} else {
			m.c.VPAND(m.v(low), m.v(matches), m.v(matches))
			m.c.VPAND(m.v(high), m.v(matches), m.v(matches))
		}
	}
	m.c.VPCMPEQB(m.v(zero), m.v(matches), m.v(matches))
	m.c.VPMOVMSKB(m.v(matches), mask.As32())
	m.c.INCL(mask.As32()) // carries up to the first match
	m.c.JNZ(operand.LabelRef("found"))
	m.c.ADDQ(operand.U8(32), at)
	m.c.Label("check")
	m.c.CMPQ(at, m.regs[size])
	m.c.JLT(operand.LabelRef("block"))
	m.c.JMP(operand.LabelRef("done"))

	m.c.Label("found")
	m.c.BSFQ(mask, mask)
	m.c.ADDQ(mask, at)
	m.c.Label("done")
	m.c.Store(at, m.c.Return("n"))
}
