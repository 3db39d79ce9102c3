package main

import "github.com/mmcloughlin/avo/gotypes"

const (
	width    = 32 // the floats of a Row
	rowBytes = 4 * width
	rowShift = 7 // log₂ rowBytes
	lineSize = 64
)

// A reg is a general register; the machine allots them. A vec is the vector
// register of that number; kernels choose their own, up to 16 on AVX2.
type (
	reg int
	vec int
)

// A mem is the address in a register plus an offset in bytes.
type mem struct {
	base   reg
	offset int
}

func (r reg) at(offset int) mem { return mem{r, offset} }

// A machine writes the instructions of one instruction set. Destinations come
// first.
type machine interface {
	vectorBytes() int
	// block is the part of a tile, in rows and vectors, whose sums fit the registers.
	block() (rows, vectors int)

	begin(name string, signature *gotypes.Signature)
	end()
	param(name string) gotypes.Component
	arg(c gotypes.Component) reg
	broadcastArg(dst vec, name string)

	newReg() reg
	address(dst reg, a mem)
	addReg(dst, src reg)
	shiftLeft(dst reg, bits int)
	loadUint32(dst reg, a mem)
	// while repeats body as long as p is below end; body advances p.
	while(p, end reg, body func())
	prefetch(a mem)
	// prefetchFar fetches into the second-level cache only.
	prefetchFar(a mem)

	load(dst vec, a mem)
	store(a mem, src vec)
	broadcast(dst vec, a mem)
	zero(dst vec)
	add(dst, a, b vec)
	// addFrom adds the vector at a to sum, and may spoil scratch.
	addFrom(sum vec, a mem, scratch vec)
	sub(dst, a, b vec)
	mul(dst, a, b vec)
	div(dst, a, b vec)
	sqrt(dst, a vec)
	// max and min pass on a NaN in b.
	max(dst, a, b vec)
	min(dst, a, b vec)
	// mulAdd adds a×b to sum.
	mulAdd(sum, a, b vec)
	// loadScalar loads a factor for mulAddScalar in the cheapest way.
	loadScalar(dst vec, a mem)
	mulAddScalar(sum, a, scalar vec)
	// keepIfLess sets the lanes of dst to other's, except where a < b.
	keepIfLess(dst, a, b, other, scratch vec)
	// addLanesTo adds all lanes of src to the float at a, and spoils src.
	addLanesTo(a mem, src, scratch vec)
}

func value(m machine, name string) reg { return m.arg(m.param(name)) }
func base(m machine, name string) reg  { return m.arg(m.param(name).Base()) }

// span returns where a slice begins and ends; its elements are 1<<shift bytes.
func span(m machine, name string, shift int) (first, end reg) {
	first, end = base(m, name), m.arg(m.param(name).Len())
	m.shiftLeft(end, shift)
	m.addReg(end, first)
	return first, end
}

// scaled returns an integer argument shifted left.
func scaled(m machine, name string, shift int) reg {
	r := value(m, name)
	m.shiftLeft(r, shift)
	return r
}

func advance(m machine, bytes int, pointers ...reg) {
	for _, p := range pointers {
		m.address(p, p.at(bytes))
	}
}

func rowVectors(m machine) int { return rowBytes / m.vectorBytes() }

// eachVector calls f with the number and the offset of each vector in a row.
func eachVector(m machine, f func(i vec, offset int)) {
	for i := range rowVectors(m) {
		f(vec(i), i*m.vectorBytes())
	}
}
