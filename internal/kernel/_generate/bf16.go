package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
)

// loadConstant fills a register with the 32-bit words that word gives.
func (m *avx) loadConstant(dst vec, name string, word func(i int) int) {
	data := m.c.StaticGlobal(name)
	m.c.DataAttributes(attr.RODATA | attr.NOPTR)
	for i := range 16 {
		m.c.AddDatum(4*i, operand.U32(word(i)))
	}
	m.c.VMOVUPS(data, m.v(dst))
}

// gatherHalves interleaves two rows, and adds them by multiplying with ones.
// Interleaving works within each 128 bits, so the sums are put in order last.
func gatherHalves(m *avx) {
	const ones, firstHalf, secondHalf, x, y, t = 8, 9, 10, 11, 12, 13
	source := func(column int) int { return column/8*4 + column%4 + column/4%2*16 }
	m.loadConstant(ones, "ones", func(int) int { return 0x3f803f80 })
	m.loadConstant(firstHalf, "firstHalf", source)
	m.loadConstant(secondHalf, "secondHalf", func(i int) int { return source(16 + i) })
	row := m.newReg()
	add := func(table, entry reg) {
		for pair := range 2 {
			for e, v := range []vec{x, y} {
				m.loadUint32(row, entry.at(4*(2*pair+e)))
				m.c.SHRQ(operand.U8(1), m.regs[row]) // offsets are for whole rows
				m.c.VMOVUPS(m.mem(table.at(0)).Idx(m.regs[row], 1), m.v(v))
			}
			m.c.VPUNPCKLWD(m.v(y), m.v(x), m.v(t))
			m.mulAddPairs(vec(2*pair), t, ones)
			m.c.VPUNPCKHWD(m.v(y), m.v(x), m.v(t))
			m.mulAddPairs(vec(2*pair+1), t, ones)
		}
	}
	eachList(m, add, func() {
		m.add(x, 0, 2)
		m.add(y, 1, 3)
		for total, order := range []vec{firstHalf, secondHalf} {
			m.c.VMOVAPS(m.v(order), m.v(vec(total)))
			m.c.VPERMI2PS(m.v(y), m.v(x), m.v(vec(total)))
		}
	})
}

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
	m.loadConstant(order, "interleave", func(i int) int { return i | (16+i)<<16 })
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
