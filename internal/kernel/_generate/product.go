package main

import "math/bits"

const (
	tileRows = 8
	unroll   = 4 // rows of b in one turn of a product's inner loop
)

// A block is the part of a tile whose sums are in registers.
type block struct {
	machine
	multiply      func(sum, a, scalar vec)
	rows, vectors int
	row, offset   int // where it lies in the tile
}

// eachBlock loads the sums of each block from init, lets accumulate add to
// them, and stores them in c.
func eachBlock(m machine, multiply func(sum, a, scalar vec), accumulate func(*block)) {
	c, init, initStep, from := base(m, "c"), base(m, "init"), scaled(m, "initStep", rowShift), m.newReg()
	k := &block{machine: m, multiply: multiply}
	k.rows, k.vectors = m.block()
	for k.row = 0; k.row < tileRows; k.row += k.rows {
		for k.offset = 0; k.offset < rowBytes; k.offset += k.vectors * m.vectorBytes() {
			m.address(from, init.at(0))
			for i := range k.rows {
				for j := range k.vectors {
					m.load(k.sum(i, j), from.at(k.column(j)))
				}
				m.addReg(from, initStep)
			}
			accumulate(k)
			for i := range k.rows {
				for j := range k.vectors {
					m.store(c.at((k.row+i)*rowBytes+k.column(j)), k.sum(i, j))
				}
			}
		}
		m.address(init, from.at(0))
	}
}

func (k *block) sum(i, j int) vec { return vec(i*k.vectors + j) }
func (k *block) column(j int) int { return k.offset + j*k.vectorBytes() }

// steps adds the next rows of b to the sums, and advances b. Row r of b is
// multiplied for row i of the tile by the scalar at a + r×step + i×rowStep.
func (k *block) steps(a reg, step, rowStep int, b reg) {
	firstB := k.sum(k.rows, 0)
	scalar := firstB + vec(k.vectors)
	for r := range unroll {
		for j := range k.vectors {
			k.load(firstB+vec(j), b.at(r*rowBytes+k.column(j)))
		}
		for i := range k.rows {
			k.loadScalar(scalar, a.at(r*step+(k.row+i)*rowStep))
			for j := range k.vectors {
				k.multiply(k.sum(i, j), firstB+vec(j), scalar)
			}
		}
	}
	advance(k, unroll*step, a)
	advance(k, unroll*rowBytes, b)
}

// tile multiplies rows of a, which have this many 4-byte words in each panel.
func tile(m machine, words int, multiply func(sum, a, scalar vec)) {
	aRow := 4 * words
	firstA, aStride := base(m, "a"), scaled(m, "aStride", bits.TrailingZeros(uint(aRow)))
	advance(m, -aRow, aStride) // a has moved on by a row when the stride is added
	firstB, endB := span(m, "b", rowShift)
	a, b, endA, ahead := m.newReg(), m.newReg(), m.newReg(), m.newReg()
	eachBlock(m, multiply, func(k *block) {
		m.address(a, firstA.at(0))
		m.address(b, firstB.at(0))
		m.while(b, endB, func() {
			m.address(endA, a.at(aRow))
			// The hardware does not foresee the jumps between panels, so
			// fetch this panel's part of the next tile.
			m.address(ahead, a.at(tileRows*aRow))
			m.while(a, endA, func() {
				if k.row == 0 && k.offset == 0 {
					m.prefetch(ahead.at(0))
					m.prefetch(ahead.at(lineSize))
					advance(m, 2*lineSize, ahead)
				}
				k.steps(a, 4, aRow, b)
			})
			m.addReg(a, aStride)
		})
	})
}

func transposedTile(m machine, multiply func(sum, a, scalar vec)) {
	firstA := base(m, "a")
	m.addReg(firstA, scaled(m, "column", 2))
	firstB, endB := span(m, "b", rowShift)
	a, b := m.newReg(), m.newReg()
	eachBlock(m, multiply, func(k *block) {
		m.address(a, firstA.at(0))
		m.address(b, firstB.at(0))
		m.while(b, endB, func() { k.steps(a, rowBytes, 4, b) })
	})
}

// peak multiplies in registers alone, to show how fast the core can.
func peak(m machine, multiply func(sum, a, scalar vec)) {
	const sums = 14
	for v := range vec(sums + 2) {
		m.zero(v)
	}
	done, end := value(m, "from"), value(m, "to")
	m.while(done, end, func() {
		for sum := range vec(sums) {
			multiply(sum, sums, sums+1)
		}
		advance(m, sums*m.vectorBytes()/4, done)
	})
}

// gather sums even and odd entries apart, so that one addition need not wait
// for the one before.
func gather(m machine) {
	n := vec(rowVectors(m))
	even, odd, t, sign := vec(0), n, 2*n, 2*n+1
	m.broadcastArg(sign, "sign")
	dst, endDst := span(m, "dst", rowShift)
	init, initStep := base(m, "init"), scaled(m, "initStep", rowShift)
	table, offsets, starts := base(m, "table"), base(m, "offsets"), base(m, "starts")
	ahead, aheadStep := base(m, "ahead"), value(m, "aheadStep")
	entry, endEntry, row := m.newReg(), m.newReg(), m.newReg()
	locate := func(dst reg, start mem) {
		m.loadUint32(dst, start)
		m.shiftLeft(dst, 2)
		m.addReg(dst, offsets)
	}
	locate(entry, starts.at(0))
	m.while(dst, endDst, func() {
		locate(endEntry, starts.at(4))
		for v := range 2 * n {
			m.zero(v)
		}
		m.while(entry, endEntry, func() {
			for e, sum := range []vec{even, odd, even, odd} {
				m.loadUint32(row, entry.at(4*e))
				m.addReg(row, table)
				eachVector(m, func(i vec, offset int) {
					m.load(t, row.at(offset))
					m.add(sum+i, sum+i, t)
				})
			}
			m.prefetchFar(ahead.at(0))
			m.addReg(ahead, aheadStep)
			advance(m, 4*4, entry)
		})
		eachVector(m, func(i vec, offset int) {
			m.add(even+i, even+i, odd+i)
			m.load(t, init.at(offset))
			m.mulAdd(t, even+i, sign)
			m.store(dst.at(offset), t)
		})
		m.prefetch(dst.at(8 * rowBytes))
		m.prefetch(dst.at(8*rowBytes + lineSize))
		m.addReg(init, initStep)
		advance(m, 4, starts)
		advance(m, rowBytes, dst)
	})
}

// eachScalar loops over a slice of floats and one of rows in step.
func eachScalar(m machine, scalars, rows string, body func(scalar, row reg)) {
	x, end := span(m, scalars, 2)
	row := base(m, rows)
	m.while(x, end, func() {
		body(x, row)
		advance(m, 4, x)
		advance(m, rowBytes, row)
	})
}

// loadRow loads the row that an argument points to into the first registers,
// and returns the pointer and the first free register.
func loadRow(m machine, name string) (reg, vec) {
	p := value(m, name)
	eachVector(m, func(i vec, offset int) { m.load(i, p.at(offset)) })
	return p, vec(rowVectors(m))
}

func dot(m machine) {
	_, t := loadRow(m, "w")
	sum := t + 1
	eachScalar(m, "sums", "rows", func(result, row reg) {
		m.zero(sum)
		eachVector(m, func(w vec, offset int) {
			m.load(t, row.at(offset))
			m.mulAdd(sum, t, w)
		})
		m.addLanesTo(result.at(0), sum, t)
	})
}

func outer(m machine) {
	_, t := loadRow(m, "w")
	factor := t + 1
	eachScalar(m, "x", "dst", func(x, row reg) {
		m.broadcast(factor, x.at(0))
		eachVector(m, func(w vec, offset int) {
			m.mul(t, w, factor)
			m.store(row.at(offset), t)
		})
	})
}

// weightedSum keeps eight sums going, which hides the latency of mulAdd.
func weightedSum(m machine) {
	const sums, t, factor = 8, 8, 9
	result, n := loadRow(m, "sum")
	for v := n; v < sums; v++ {
		m.zero(v)
	}
	x, end := span(m, "x", 2)
	row := base(m, "rows")
	m.while(x, end, func() {
		for r := range unroll {
			m.loadScalar(factor, x.at(4*r))
			eachVector(m, func(i vec, offset int) {
				m.load(t, row.at(r*rowBytes+offset))
				m.mulAddScalar((vec(r)*n+i)%sums, t, factor)
			})
		}
		advance(m, unroll*4, x)
		advance(m, unroll*rowBytes, row)
	})
	for v := n; v < sums; v++ {
		m.add(v%n, v%n, v)
	}
	eachVector(m, func(i vec, offset int) { m.store(result.at(offset), i) })
}
