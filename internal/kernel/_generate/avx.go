package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	avoreg "github.com/mmcloughlin/avo/reg"
)

// avx is the machine for AVX-512 if wide is set, otherwise for AVX2 with FMA.
type avx struct {
	c      *build.Context
	wide   bool
	regs   []avoreg.Register
	labels int
}

func newAVX() *avx { return &avx{c: build.NewContext()} }

// assembly returns all that was written, without avo's file header.
func (m *avx) assembly() string {
	file := must(m.c.Result())
	check(pass.Compile.Execute(file))
	_, text, _ := strings.Cut(string(must(printer.NewGoAsm(printer.Config{}).Print(file))), "\"textflag.h\"\n")
	return text
}

func (m *avx) vectorBytes() int {
	if m.wide {
		return 64
	}
	return 32
}

func (m *avx) block() (rows, vectors int) {
	if m.wide {
		return 8, 2
	}
	return 3, 4
}

func sized(v vec, size avoreg.Spec) avoreg.Register {
	return avoreg.LookupPhysical(avoreg.KindVector, avoreg.Index(v), size)
}

func (m *avx) v(v vec) avoreg.Register {
	if m.wide {
		return sized(v, avoreg.S512)
	}
	return sized(v, avoreg.S256)
}

func (m *avx) mem(a mem) operand.Mem { return operand.Mem{Base: m.regs[a.base], Disp: a.offset} }

func (m *avx) begin(name string, signature *gotypes.Signature) {
	m.c.Function(name)
	m.c.Attributes(attr.NOSPLIT)
	m.c.Signature(signature)
	m.regs, m.labels = nil, 0
}

func (m *avx) end() {
	m.c.VZEROUPPER()
	m.c.RET()
}

func (m *avx) param(name string) gotypes.Component { return m.c.Param(name) }

func (m *avx) arg(c gotypes.Component) reg {
	r := m.newReg()
	m.c.Load(c, m.regs[r])
	return r
}

func (m *avx) broadcastArg(dst vec, name string) {
	// go vet does not know that VBROADCASTSS reads four bytes.
	m.c.VMOVSS(must(m.param(name).Resolve()).Addr, sized(dst, avoreg.S128))
	m.c.VBROADCASTSS(sized(dst, avoreg.S128), m.v(dst))
}

func (m *avx) newReg() reg {
	m.regs = append(m.regs, m.c.GP64())
	return reg(len(m.regs) - 1)
}

func (m *avx) address(dst reg, a mem)      { m.c.LEAQ(m.mem(a), m.regs[dst]) }
func (m *avx) addReg(dst, src reg)         { m.c.ADDQ(m.regs[src], m.regs[dst]) }
func (m *avx) shiftLeft(dst reg, bits int) { m.c.SHLQ(operand.U8(bits), m.regs[dst]) }
func (m *avx) loadUint32(dst reg, a mem)   { m.c.MOVLQZX(m.mem(a), m.regs[dst]) }
func (m *avx) prefetchFar(a mem)           { m.c.PREFETCHT1(m.mem(a)) }
func (m *avx) prefetch(a mem)              { m.c.PREFETCHT0(m.mem(a)) }

func (m *avx) while(p, end reg, body func()) {
	m.labels++
	loop, done := fmt.Sprint("loop", m.labels), fmt.Sprint("done", m.labels)
	m.c.CMPQ(m.regs[p], m.regs[end])
	m.c.JAE(operand.LabelRef(done))
	m.c.Label(loop)
	body()
	m.c.CMPQ(m.regs[p], m.regs[end])
	m.c.JB(operand.LabelRef(loop))
	m.c.Label(done)
}

func (m *avx) load(dst vec, a mem)        { m.c.VMOVUPS(m.mem(a), m.v(dst)) }
func (m *avx) store(a mem, src vec)       { m.c.VMOVUPS(m.v(src), m.mem(a)) }
func (m *avx) broadcast(dst vec, a mem)   { m.c.VBROADCASTSS(m.mem(a), m.v(dst)) }
func (m *avx) zero(dst vec)               { m.c.VXORPS(m.v(dst), m.v(dst), m.v(dst)) }
func (m *avx) add(dst, a, b vec)          { m.c.VADDPS(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) sub(dst, a, b vec)          { m.c.VSUBPS(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) mul(dst, a, b vec)          { m.c.VMULPS(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) div(dst, a, b vec)          { m.c.VDIVPS(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) sqrt(dst, a vec)            { m.c.VSQRTPS(m.v(a), m.v(dst)) }
func (m *avx) max(dst, a, b vec)          { m.c.VMAXPS(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) min(dst, a, b vec)          { m.c.VMINPS(m.v(b), m.v(a), m.v(dst)) }
func (m *avx) mulAdd(sum, a, b vec)       { m.c.VFMADD231PS(m.v(b), m.v(a), m.v(sum)) }
func (m *avx) loadScalar(dst vec, a mem)  { m.broadcast(dst, a) }
func (m *avx) mulAddScalar(sum, a, b vec) { m.mulAdd(sum, a, b) }

func (m *avx) addFrom(sum vec, a mem, _ vec) { m.c.VADDPS(m.mem(a), m.v(sum), m.v(sum)) }

func (m *avx) keepIfLess(dst, a, b, other, scratch vec) {
	const less = operand.U8(0x11)
	if m.wide {
		m.c.VCMPPS(less, m.v(b), m.v(a), avoreg.K1)
		m.c.VBLENDMPS(m.v(dst), m.v(other), avoreg.K1, m.v(dst))
		return
	}
	m.c.VCMPPS(less, m.v(b), m.v(a), m.v(scratch))
	m.c.VBLENDVPS(m.v(scratch), m.v(dst), m.v(other), m.v(dst))
}

func (m *avx) addLanesTo(a mem, src, scratch vec) {
	y, x, t := sized(src, avoreg.S256), sized(src, avoreg.S128), sized(scratch, avoreg.S128)
	if m.wide {
		m.c.VEXTRACTF64X4(operand.U8(1), m.v(src), sized(scratch, avoreg.S256))
		m.c.VADDPS(sized(scratch, avoreg.S256), y, y)
	}
	m.c.VEXTRACTF128(operand.U8(1), y, t)
	m.c.VADDPS(t, x, x)
	m.c.VMOVHLPS(x, x, t)
	m.c.VADDPS(t, x, x)
	m.c.VMOVSHDUP(x, t)
	m.c.VADDSS(t, x, x)
	m.c.VADDSS(m.mem(a), x, x)
	m.c.VMOVSS(x, m.mem(a))
}

// mulAddPairs adds to each float of sum the two bfloat16 products in its place.
func (m *avx) mulAddPairs(sum, a, b vec) { m.encode("VDPBF16PS", 2, 0x52, sum, a, b) }

// toBF16 rounds the floats of low, then those of high, into one register.
func (m *avx) toBF16(dst, low, high vec) { m.encode("VCVTNE2PS2BF16", 3, 0x72, dst, high, low) }

// encode writes the bytes of an EVEX.512.0F38.W0 instruction on three
// registers, for those that Go's assembler lacks.
func (m *avx) encode(name string, prefix, opcode, dst, a, b vec) {
	not := func(v vec, bit int) vec { return ^v >> bit & 1 }
	p0 := not(dst, 3)<<7 | not(b, 4)<<6 | not(b, 3)<<5 | not(dst, 4)<<4 | 2
	p1 := ^a&15<<3 | 4 | prefix
	p2 := 0x40 | not(a, 4)<<3
	modRM := 0xc0 | dst&7<<3 | b&7
	m.c.Commentf("%s Z%d, Z%d, Z%d", name, b, a, dst)
	m.c.Instruction(&ir.Instruction{Opcode: "LONG", Operands: []operand.Op{operand.U32(0x62 | p0<<8 | p1<<16 | p2<<24)}})
	m.c.Instruction(&ir.Instruction{Opcode: "WORD", Operands: []operand.Op{operand.U16(opcode | modRM<<8)}})
}
