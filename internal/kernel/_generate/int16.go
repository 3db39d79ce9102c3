package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	avoreg "github.com/mmcloughlin/avo/reg"
)

// An int16Machine also works on lanes of int16, and sums their products in lanes of int32.
type int16Machine interface {
	machine
	broadcast16(dst vec, src reg)
	add16(dst, a, b vec)
	sub16(dst, a, b vec)
	// mul16 keeps the low half of each product.
	mul16(dst, a, b vec)
	clamp16(dst, low, high vec)
	// mulAdd16 adds every product of a and b to some lane of sum, and spoils a.
	mulAdd16(sum, a, b vec)
	add32(dst, a, b vec)
	// returnLaneSum makes the sum of src's lanes the kernel's result.
	returnLaneSum(src, scratch vec)
}

const outputSignature = "(us, them, weights *int16, rows, limit int) (sum int32)"

// writeInt16 has m write the kernels of a kernel.Int16, and returns their Go declarations.
func writeInt16(m int16Machine, set string) string {
	return fmt.Sprintf("var %sInt16 = &Int16{Name: %[1]q, update: %[1]sUpdate16, crelu: %[1]sCReLU16, screlu: %[1]sSCReLU16}\n\n", set) +
		writeKernel(m, set+"Update16", "(dst, src, add, sub, sub2 *int16, rows int)", update16) +
		writeKernel(m, set+"CReLU16", outputSignature, func(m int16Machine) { output16(m, false) }) +
		writeKernel(m, set+"SCReLU16", outputSignature, func(m int16Machine) { output16(m, true) })
}

func saveInt16() {
	x86, arm := newAVX(), &neon{}
	x86.wide = true
	decls := writeInt16(x86, "avx512")
	x86.wide = false
	decls += writeInt16(x86, "avx2")
	save("int16_amd64", x86.assembly(), decls)

	decls = writeInt16(arm, "neon")
	save("int16_arm64", arm.String(), decls)
}

func update16(m int16Machine) {
	const sum, term = vec(0), vec(1)
	dst, src, add, sub, sub2 := value(m, "dst"), value(m, "src"), value(m, "add"), value(m, "sub"), value(m, "sub2")
	end := scaled(m, "rows", rowShift)
	m.addReg(end, dst)
	m.while(dst, end, func() {
		eachVector(m, func(_ vec, offset int) {
			m.load(sum, src.at(offset))
			m.load(term, add.at(offset))
			m.add16(sum, sum, term)
			for _, row := range []reg{sub, sub2} {
				m.load(term, row.at(offset))
				m.sub16(sum, sum, term)
			}
			m.store(dst.at(offset), sum)
		})
		advance(m, rowBytes, dst, src, add, sub, sub2)
	})
}

func output16(m int16Machine, squared bool) {
	const sums, x, weight, zero, limit = 4, vec(4), vec(5), vec(6), vec(7)
	us, them, ourWeights := value(m, "us"), value(m, "them"), value(m, "weights")
	theirWeights, end := scaled(m, "rows", rowShift), scaled(m, "rows", rowShift)
	m.addReg(theirWeights, ourWeights)
	m.addReg(end, us)
	m.broadcast16(limit, value(m, "limit"))
	m.zero(zero)
	for sum := range vec(sums) {
		m.zero(sum)
	}
	m.while(us, end, func() {
		eachVector(m, func(i vec, offset int) {
			for side, from := range [][2]reg{{us, ourWeights}, {them, theirWeights}} {
				m.load(x, from[0].at(offset))
				m.load(weight, from[1].at(offset))
				m.clamp16(x, zero, limit)
				if squared {
					m.mul16(weight, weight, x)
				}
				m.mulAdd16((2*i+vec(side))%sums, x, weight)
			}
		})
		advance(m, rowBytes, us, them, ourWeights, theirWeights)
	})
	m.add32(0, 0, 1)
	m.add32(2, 2, 3)
	m.add32(0, 0, 2)
	m.returnLaneSum(0, x)
}

func (m *avx) broadcast16(dst vec, src reg) {
	m.c.VMOVQ(m.regs[src], sized(dst, avoreg.S128))
	m.c.VPBROADCASTW(sized(dst, avoreg.S128), m.v(dst))
}

func (m *avx) add16(dst, a, b vec) { m.c.VPADDW(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) sub16(dst, a, b vec) { m.c.VPSUBW(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) mul16(dst, a, b vec) { m.c.VPMULLW(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) add32(dst, a, b vec) { m.c.VPADDD(m.v(b), m.v(a), m.v(dst)) }

func (m *avx) clamp16(dst, low, high vec) {
	m.c.VPMAXSW(m.v(low), m.v(dst), m.v(dst))
	m.c.VPMINSW(m.v(high), m.v(dst), m.v(dst))
}

func (m *avx) mulAdd16(sum, a, b vec) {
	m.c.VPMADDWD(m.v(b), m.v(a), m.v(a))
	m.add32(sum, sum, a)
}

func (m *avx) returnLaneSum(src, scratch vec) {
	y, x, t := sized(src, avoreg.S256), sized(src, avoreg.S128), sized(scratch, avoreg.S128)
	if m.wide {
		m.c.VEXTRACTI64X4(operand.U8(1), m.v(src), sized(scratch, avoreg.S256))
		m.c.VPADDD(sized(scratch, avoreg.S256), y, y)
	}
	m.c.VEXTRACTI128(operand.U8(1), y, t)
	m.c.VPADDD(t, x, x)
	const swapHalves, swapNeighbours = operand.U8(0x4e), operand.U8(0xb1)
	for _, order := range []operand.U8{swapHalves, swapNeighbours} {
		m.c.VPSHUFD(order, x, t)
		m.c.VPADDD(t, x, x)
	}
	sum := m.c.GP32()
	m.c.VMOVD(x, sum)
	m.c.Store(sum, m.c.ReturnIndex(0))
}

func (m *neon) broadcast16(dst vec, src reg) { m.op("VDUP R%d, V%d.H8", src, dst) }
func (m *neon) add16(dst, a, b vec)          { m.op("VADD V%d.H8, V%d.H8, V%d.H8", b, a, dst) }
func (m *neon) sub16(dst, a, b vec)          { m.op("VSUB V%d.H8, V%d.H8, V%d.H8", b, a, dst) }
func (m *neon) mul16(dst, a, b vec)          { m.word("MUL", 0x4e609c00, dst, a, b) }
func (m *neon) add32(dst, a, b vec)          { m.op("VADD V%d.S4, V%d.S4, V%d.S4", b, a, dst) }

func (m *neon) clamp16(dst, low, high vec) {
	m.word("SMAX", 0x4e606400, dst, dst, low)
	m.word("SMIN", 0x4e606c00, dst, dst, high)
}

func (m *neon) mulAdd16(sum, a, b vec) {
	m.word("SMLAL", 0x0e608000, sum, a, b)
	m.word("SMLAL2", 0x4e608000, sum, a, b)
}

func (m *neon) returnLaneSum(src, _ vec) {
	m.op("VADDV V%d.S4, V%[1]d", src)
	m.op("FMOVS F%d, %s", src, must(m.signature.Results().At(0).Resolve()).Addr.Asm())
}
