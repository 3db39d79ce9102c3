package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	avoreg "github.com/mmcloughlin/avo/reg"
)

// A fixedMachine also moves between floats and lanes of int32.
type fixedMachine interface {
	int16Machine
	constant32(dst vec, value uint32)
	and(dst, a, b vec)
	sub32(dst, a, b vec)
	max32(dst, a, b vec)
	// up16 and down16 shift by 16 bits; down16 keeps the sign.
	up16(dst, a vec)
	down16(dst, a vec)
	// toInt rounds to the nearest, and ties to even.
	toInt(dst, a vec)
	toFloat(dst, a vec)
}

const (
	fixedAccumulateParams = "out []FixedRow, dots []float32, table []FixedRow, offsets, starts []uint32, bias *FixedRow, w *[2]Row, ahead []FixedRow, one int"
	fixedPropagateParams  = "delta, out []FixedRow, factors []float32, w, wSum, deltaSum *[2]Row, one float32"
)

var fixedKernels = []kernel[fixedMachine]{
	{"largest", "largest *Row, rows []Row", largest},
	{"pack", "dst []FixedRow, low, high []Row, one float32", pack},
	{"accumulate", fixedAccumulateParams, func(m fixedMachine) { accumulateFixed(m, false) }},
	{"accumulateSquared", fixedAccumulateParams, func(m fixedMachine) { accumulateFixed(m, true) }},
	{"propagate", fixedPropagateParams, func(m fixedMachine) { propagateFixed(m, false) }},
	{"propagateSquared", fixedPropagateParams, func(m fixedMachine) { propagateFixed(m, true) }},
	{"addLists", "low, high []Row, table []FixedRow, offsets, lists []uint32, units *[2]Row", addFixedLists},
}

// saveFixed writes the kernels that train a perspective network in fixed point.
func saveFixed() {
	write := func(m fixedMachine, set string) string {
		return writeSet(m, set+"Fixed", "fixed", fixedKernels) + fmt.Sprintf("func init() { %s.fixed = %[1]sFixed }\n\n", set)
	}
	x86, arm := newAVX(), &neon{}
	x86.wide = true
	decls := write(x86, "avx512")
	x86.wide = false
	decls += write(x86, "avx2")
	save("fixed_amd64", x86.assembly(), decls)

	decls = write(arm, "neon")
	save("fixed_arm64", arm.String(), decls)
}

// largest compares magnitudes as integers, among which a NaN is the greatest.
func largest(m fixedMachine) {
	result, t := loadRow(m, "largest")
	magnitude := t + 1
	m.constant32(magnitude, 1<<31-1)
	row, end := span(m, "rows", rowShift)
	m.while(row, end, func() {
		eachVector(m, func(most vec, offset int) {
			m.load(t, row.at(offset))
			m.and(t, t, magnitude)
			m.max32(most, most, t)
		})
		advance(m, rowBytes, row)
	})
	eachVector(m, func(most vec, offset int) { m.store(result.at(offset), most) })
}

func pack(m fixedMachine) {
	const low, high, one, lowBits = 0, 1, 2, 3
	m.broadcastArg(one, "one")
	m.constant32(lowBits, 0xffff)
	eachElement(m, []string{"dst", "low", "high"}, func(at []mem) {
		for x := range vec(2) {
			m.load(x, at[1+x])
			m.mul(x, x, one)
			m.toInt(x, x)
		}
		m.and(low, low, lowBits)
		m.up16(high, high)
		m.add32(low, low, high)
		m.store(at[0], low)
	})
}

// unpack sets dst to the low (0) or high (1) halves of src, which are not negative.
func unpack(m fixedMachine, dst, src, lowBits vec, half int) {
	if half == 0 {
		m.and(dst, src, lowBits)
	} else {
		m.down16(dst, src)
	}
	m.toFloat(dst, dst)
}

func accumulateFixed(m fixedMachine, squared bool) {
	t := vec(rowVectors(m))
	x, dot, zero, one, lowBits := t+1, t+2, t+4, t+5, t+6 // dot is two registers
	m.zero(zero)
	m.constant32(lowBits, 0xffff)
	row := value(m, "one")
	m.broadcast16(one, row)
	out, endOut := span(m, "out", rowShift)
	dots, table, offsets, starts := base(m, "dots"), base(m, "table"), base(m, "offsets"), base(m, "starts")
	bias, w, ahead := value(m, "bias"), value(m, "w"), base(m, "ahead")
	entry, end := m.newReg(), m.newReg()
	locate(m, entry, offsets, starts.at(0))
	m.while(out, endOut, func() {
		locate(m, end, offsets, starts.at(4))
		eachVector(m, func(sum vec, offset int) { m.load(sum, bias.at(offset)) })
		m.while(entry, end, func() {
			for e := range 4 {
				m.loadUint32(row, entry.at(4*e))
				m.addReg(row, table)
				eachVector(m, func(sum vec, offset int) {
					m.load(t, row.at(offset))
					m.add16(sum, sum, t)
				})
			}
			m.prefetchFar(ahead.at(0))
			advance(m, lineSize/2, ahead)
			advance(m, 4*4, entry)
		})
		m.zero(dot)
		m.zero(dot + 1)
		eachVector(m, func(sum vec, offset int) {
			m.clamp16(sum, zero, one)
			m.store(out.at(offset), sum)
			for half := range 2 {
				unpack(m, x, sum, lowBits, half)
				if squared {
					m.mul(x, x, x)
				}
				m.load(t, w.at(half*rowBytes+offset))
				m.mulAdd(dot+vec(half), x, t)
			}
		})
		m.add(dot, dot, dot+1)
		m.addLanesTo(dots.at(0), dot, t)
		m.prefetch(out.at(8 * rowBytes))
		m.prefetch(out.at(8*rowBytes + lineSize))
		advance(m, 4, starts, dots)
		advance(m, rowBytes, out)
	})
}

// propagateFixed takes as many columns in a pass as leave their sums in registers.
func propagateFixed(m fixedMachine, squared bool) {
	const zero, one, lowBits, factor, x, t, d, sums = 0, 1, 2, 3, 4, 5, 6, 8 // d is two registers
	vectors := max(rowVectors(m)/2, 2)
	m.zero(zero)
	m.broadcastArg(one, "one")
	m.constant32(lowBits, 0xffff)
	w, results := value(m, "w"), []reg{value(m, "wSum"), value(m, "deltaSum")}
	firstFactor, endFactors := span(m, "factors", 2)
	firstOut, firstDelta := base(m, "out"), base(m, "delta")
	factors, out, delta := m.newReg(), m.newReg(), m.newReg()
	for first := 0; first < rowVectors(m); first += vectors {
		eachSum := func(f func(sum vec, at mem)) {
			for i := range 4 * vectors {
				f(vec(sums+i), results[i%2].at(i/2%2*rowBytes+(first+i/4)*m.vectorBytes()))
			}
		}
		eachSum(m.load)
		m.address(factors, firstFactor.at(0))
		m.address(out, firstOut.at(0))
		m.address(delta, firstDelta.at(0))
		m.while(factors, endFactors, func() {
			m.broadcast(factor, factors.at(0))
			for i := range vectors {
				offset := (first + i) * m.vectorBytes()
				if offset%lineSize == 0 {
					m.prefetch(out.at(24*rowBytes + offset))
				}
				for half := range 2 {
					wSum, d := vec(sums+4*i+2*half), vec(d+half)
					m.load(x, out.at(offset))
					unpack(m, x, x, lowBits, half)
					m.load(t, w.at(half*rowBytes+offset))
					if squared {
						m.mul(d, factor, x)
						m.mulAdd(wSum, d, x)
						m.mul(d, d, t)
					} else {
						m.mulAdd(wSum, factor, x)
						m.mul(d, factor, t)
						m.keepIfLess(d, zero, x, zero, t)
					}
					m.keepIfLess(d, x, one, zero, t)
					m.add(wSum+1, wSum+1, d)
					m.toInt(d, d)
				}
				m.up16(d+1, d+1)
				m.add32(d, d, d+1)
				m.store(delta.at(offset), d)
			}
			advance(m, 4, factors)
			advance(m, rowBytes, out, delta)
		})
		eachSum(func(sum vec, at mem) { m.store(at, sum) })
	}
}

// addFixedLists widens after every four rows. It keeps the sum of the whole
// lanes, which may wrap, and that of the high halves; the low halves' follows.
func addFixedLists(m fixedMachine) {
	n := vec(rowVectors(m))
	whole, highs, four, t, rounding := vec(0), n, 2*n, 3*n, 3*n+1
	m.constant32(rounding, 1<<15)
	list, endLists := span(m, "lists", 2)
	dst, table, offsets, units := []reg{base(m, "low"), base(m, "high")}, base(m, "table"), base(m, "offsets"), value(m, "units")
	entry, end, row := m.newReg(), m.newReg(), m.newReg()
	m.address(entry, offsets.at(0))
	m.while(list, endLists, func() {
		locate(m, end, offsets, list.at(4))
		for _, panel := range dst {
			m.loadUint32(row, list.at(0))
			m.addReg(row, panel)
			m.prefetch(row.at(0))
			m.prefetch(row.at(lineSize))
		}
		m.prefetch(list.at(4 * lineSize))
		for sum := range 2 * n {
			m.zero(sum)
		}
		m.while(entry, end, func() {
			for e := range 4 {
				m.loadUint32(row, entry.at(4*e))
				m.addReg(row, table)
				eachVector(m, func(i vec, offset int) {
					if e == 0 {
						m.load(four+i, row.at(offset))
						return
					}
					m.load(t, row.at(offset))
					m.add32(four+i, four+i, t)
				})
			}
			eachVector(m, func(i vec, _ int) {
				m.add32(whole+i, whole+i, four+i)
				m.add32(four+i, four+i, rounding)
				m.down16(four+i, four+i)
				m.add32(highs+i, highs+i, four+i)
			})
			m.prefetch(entry.at(16 * lineSize))
			advance(m, 4*4, entry)
		})
		eachVector(m, func(i vec, _ int) {
			m.up16(t, highs+i)
			m.sub32(whole+i, whole+i, t)
		})
		for half, sums := range []vec{whole, highs} {
			m.loadUint32(row, list.at(0))
			m.addReg(row, dst[half])
			eachVector(m, func(i vec, offset int) {
				m.toFloat(sums+i, sums+i)
				m.load(four, units.at(half*rowBytes+offset))
				m.load(t, row.at(offset))
				m.mulAdd(t, sums+i, four)
				m.store(row.at(offset), t)
			})
		}
		advance(m, 2*4, list)
	})
}

func (m *avx) constant32(dst vec, value uint32) {
	r := m.c.GP32()
	m.c.MOVL(operand.U32(value), r)
	m.c.VMOVD(r, sized(dst, avoreg.S128))
	m.c.VPBROADCASTD(sized(dst, avoreg.S128), m.v(dst))
}

func (m *avx) and(dst, a, b vec)   { m.c.VANDPS(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) sub32(dst, a, b vec) { m.c.VPSUBD(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) max32(dst, a, b vec) { m.c.VPMAXSD(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) up16(dst, a vec)     { m.c.VPSLLD(operand.U8(16), m.v(a), m.v(dst)) }
func (m *avx) down16(dst, a vec)   { m.c.VPSRAD(operand.U8(16), m.v(a), m.v(dst)) }
func (m *avx) toInt(dst, a vec)    { m.c.VCVTPS2DQ(m.v(a), m.v(dst)) }
func (m *avx) toFloat(dst, a vec)  { m.c.VCVTDQ2PS(m.v(a), m.v(dst)) }

func (m *neon) constant32(dst vec, value uint32) {
	m.op("MOVD $%d, R%d", value, neonScratch)
	m.op("VDUP R%d, V%d.S4", neonScratch, dst)
}

// unary writes an instruction on two registers that Go's assembler lacks.
func (m *neon) unary(name string, bits uint32, dst, a vec) {
	m.op("WORD $0x%08x // %s V%d, V%d", bits|uint32(a<<5|dst), name, a, dst)
}

func (m *neon) and(dst, a, b vec)   { m.op("VAND V%d.B16, V%d.B16, V%d.B16", b, a, dst) }
func (m *neon) sub32(dst, a, b vec) { m.op("VSUB V%d.S4, V%d.S4, V%d.S4", b, a, dst) }
func (m *neon) max32(dst, a, b vec) { m.word("SMAX", 0x4ea06400, dst, a, b) }
func (m *neon) up16(dst, a vec)     { m.op("VSHL $16, V%d.S4, V%d.S4", a, dst) }
func (m *neon) down16(dst, a vec)   { m.unary("SSHR $16,", 0x4f300400, dst, a) }
func (m *neon) toInt(dst, a vec)    { m.unary("FCVTNS", 0x4e21a800, dst, a) }
func (m *neon) toFloat(dst, a vec)  { m.unary("SCVTF", 0x4e21d800, dst, a) }
