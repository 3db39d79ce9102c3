package main

import (
	"github.com/mmcloughlin/avo/operand"
	avoreg "github.com/mmcloughlin/avo/reg"
)

// eachList is the frame of a gather. Its first registers hold two rows of sums,
// which start at zero for each list. add takes the table and four offsets, and
// finish leaves the list's total in the first row.
func eachList(m machine, add func(table, entry reg), finish func()) {
	n := vec(rowVectors(m))
	t, sign := 2*n, 2*n+1
	m.broadcastArg(sign, "sign")
	dst, endDst := span(m, "dst", rowShift)
	init, initStep := base(m, "init"), scaled(m, "initStep", rowShift)
	table, offsets, starts := base(m, "table"), base(m, "offsets"), base(m, "starts")
	ahead, aheadStep := base(m, "ahead"), value(m, "aheadStep")
	entry, endEntry := m.newReg(), m.newReg()
	locate(m, entry, offsets, starts.at(0))
	m.while(dst, endDst, func() {
		locate(m, endEntry, offsets, starts.at(4))
		for v := range 2 * n {
			m.zero(v)
		}
		m.while(entry, endEntry, func() {
			add(table, entry)
			m.prefetchFar(ahead.at(0))
			m.addReg(ahead, aheadStep)
			advance(m, 4*4, entry)
		})
		finish()
		eachVector(m, func(total vec, offset int) {
			m.load(t, init.at(offset))
			m.mulAdd(t, total, sign)
			m.store(dst.at(offset), t)
		})
		m.prefetch(dst.at(8 * rowBytes))
		m.prefetch(dst.at(8*rowBytes + lineSize))
		m.addReg(init, initStep)
		advance(m, 4, starts)
		advance(m, rowBytes, dst)
	})
}

// gather sums even and odd entries apart, so that one addition need not wait
// for the one before.
func gather(m machine) {
	n, row := vec(rowVectors(m)), m.newReg()
	even, odd, t := vec(0), n, 2*n
	add := func(table, entry reg) {
		for e, sum := range []vec{even, odd, even, odd} {
			m.loadUint32(row, entry.at(4*e))
			m.addReg(row, table)
			eachVector(m, func(i vec, offset int) { m.addFrom(sum+i, row.at(offset), t) })
		}
	}
	eachList(m, add, func() {
		eachVector(m, func(i vec, _ int) { m.add(even+i, even+i, odd+i) })
	})
}

// widen is for AVX2, and takes eight entries at a time.
func widen(m *avx) {
	const x, largest, ones = 0, 1, 2
	half := func(v vec) avoreg.Register { return sized(v, avoreg.S128) }
	entries, end := span(m, "entries", 1)
	offsets := base(m, "offsets")
	m.zero(largest)
	m.while(entries, end, func() {
		m.c.VPMAXUW(m.mem(entries.at(0)), half(largest), half(largest))
		m.c.VPMOVZXWD(m.mem(entries.at(0)), m.v(x))
		m.c.VPSLLD(operand.U8(rowShift), m.v(x), m.v(x))
		m.store(offsets.at(0), x)
		advance(m, 2*8, entries)
		advance(m, 4*8, offsets)
	})
	// There is an instruction for the smallest lane only, so they are inverted.
	result := m.c.GP32()
	m.c.VPCMPEQW(half(ones), half(ones), half(ones))
	m.c.VPXOR(half(ones), half(largest), half(x))
	m.c.VPHMINPOSUW(half(x), half(x))
	m.c.VMOVD(half(x), result)
	m.c.NOTL(result)
	m.c.Store(result.As16(), m.c.Return("largest"))
}
