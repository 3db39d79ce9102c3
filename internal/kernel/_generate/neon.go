package main

import (
	"fmt"
	"log"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// neon is the machine for 64-bit Arm. avo does not cover it, so it prints the
// assembly itself.
type neon struct {
	strings.Builder
	signature    *gotypes.Signature
	regs, labels int
}

// neonScratch is the first general register that newReg does not hand out.
const neonScratch = 15

func (m *neon) op(format string, args ...any) { fmt.Fprintf(m, "\t"+format+"\n", args...) }

// word writes a vector instruction that Go's assembler lacks.
func (m *neon) word(name string, bits uint32, dst, a, b vec) {
	m.op("WORD $0x%08x // %s V%d, V%d, V%d", bits|uint32(b<<16|a<<5|dst), name, b, a, dst)
}

func (m *neon) vectorBytes() int           { return 16 }
func (m *neon) block() (rows, vectors int) { return 4, 4 }

func (m *neon) begin(name string, signature *gotypes.Signature) {
	fmt.Fprintf(m, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, signature.Bytes())
	m.signature, m.regs, m.labels = signature, 0, 0
}

func (m *neon) end() { m.op("RET") }

func (m *neon) param(name string) gotypes.Component { return m.signature.Params().Lookup(name) }

func (m *neon) arg(c gotypes.Component) reg {
	r := m.newReg()
	m.op("MOVD %s, R%d", must(c.Resolve()).Addr.Asm(), r)
	return r
}

func (m *neon) broadcastArg(dst vec, name string) {
	m.op("FMOVS %s, F%d", must(m.param(name).Resolve()).Addr.Asm(), dst)
	m.op("VDUP V%d.S[0], V%[1]d.S4", dst)
}

func (m *neon) newReg() reg {
	if m.regs == neonScratch {
		log.Fatal("out of general registers")
	}
	m.regs++
	return reg(m.regs - 1)
}

func (m *neon) address(dst reg, a mem)      { m.op("ADD $%d, R%d, R%d", a.offset, a.base, dst) }
func (m *neon) addReg(dst, src reg)         { m.op("ADD R%d, R%d", src, dst) }
func (m *neon) shiftLeft(dst reg, bits int) { m.op("LSL $%d, R%d", bits, dst) }
func (m *neon) loadUint32(dst reg, a mem)   { m.op("MOVWU %d(R%d), R%d", a.offset, a.base, dst) }
func (m *neon) prefetchFar(a mem)           { m.op("PRFM %d(R%d), PLDL2KEEP", a.offset, a.base) }
func (m *neon) prefetch(a mem)              { m.op("PRFM %d(R%d), PLDL1KEEP", a.offset, a.base) }

func (m *neon) while(p, end reg, body func()) {
	m.labels++
	label := m.labels
	m.op("CMP R%d, R%d", end, p)
	m.op("BHS done%d", label)
	fmt.Fprintf(m, "loop%d:\n", label)
	body()
	m.op("CMP R%d, R%d", end, p)
	m.op("BLO loop%d", label)
	fmt.Fprintf(m, "done%d:\n", label)
}

func (m *neon) load(dst vec, a mem)       { m.op("FMOVQ %d(R%d), F%d", a.offset, a.base, dst) }
func (m *neon) store(a mem, src vec)      { m.op("FMOVQ F%d, %d(R%d)", src, a.offset, a.base) }
func (m *neon) loadScalar(dst vec, a mem) { m.op("FMOVS %d(R%d), F%d", a.offset, a.base, dst) }

func (m *neon) broadcast(dst vec, a mem) {
	m.address(neonScratch, a)
	m.op("VLD1R (R%d), [V%d.S4]", neonScratch, dst)
}

func (m *neon) zero(dst vec)               { m.op("VMOVI $0, V%d.B16", dst) }
func (m *neon) add(dst, a, b vec)          { m.word("FADD", 0x4e20d400, dst, a, b) }
func (m *neon) sub(dst, a, b vec)          { m.word("FSUB", 0x4ea0d400, dst, a, b) }
func (m *neon) mul(dst, a, b vec)          { m.word("FMUL", 0x6e20dc00, dst, a, b) }
func (m *neon) div(dst, a, b vec)          { m.word("FDIV", 0x6e20fc00, dst, a, b) }
func (m *neon) max(dst, a, b vec)          { m.word("FMAX", 0x4e20f400, dst, a, b) }
func (m *neon) min(dst, a, b vec)          { m.word("FMIN", 0x4ea0f400, dst, a, b) }
func (m *neon) mulAdd(sum, a, b vec)       { m.op("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, sum) }
func (m *neon) mulAddScalar(sum, a, b vec) { m.word("FMLA by lane 0 of", 0x4f801000, sum, a, b) }

func (m *neon) addFrom(sum vec, a mem, scratch vec) {
	m.load(scratch, a)
	m.add(sum, sum, scratch)
}

func (m *neon) sqrt(dst, a vec) {
	m.op("WORD $0x%08x // FSQRT V%d, V%d", 0x6ea1f800|uint32(a<<5|dst), a, dst)
}

func (m *neon) keepIfLess(dst, a, b, other, scratch vec) {
	m.word("FCMGT", 0x6ea0e400, scratch, b, a)
	m.op("VBIF V%d.B16, V%d.B16, V%d.B16", scratch, other, dst)
}

func (m *neon) addLanesTo(a mem, src, scratch vec) {
	m.word("FADDP", 0x6e20d400, src, src, src)
	m.word("FADDP", 0x6e20d400, src, src, src)
	m.loadScalar(scratch, a)
	m.op("FADDS F%d, F%d", src, scratch)
	m.op("FMOVS F%d, %d(R%d)", scratch, a.offset, a.base)
}
