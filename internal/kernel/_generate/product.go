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
		k.rows = min(k.rows, tileRows-k.row)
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
	for r := range unroll {
		k.step(
			func(dst vec, i int) { k.loadScalar(dst, a.at(r*step+(k.row+i)*rowStep)) },
			func(dst vec, j int) { k.load(dst, b.at(r*rowBytes+k.column(j))) })
	}
	advance(k, unroll*step, a)
	advance(k, unroll*rowBytes, b)
}

// step adds one row of b. The block's shorter side is held in registers while the other passes by.
func (k *block) step(loadScalar, loadB func(dst vec, i int)) {
	held := k.sum(k.rows, 0)
	passing := held + vec(min(k.rows, k.vectors))
	if k.rows < k.vectors {
		for i := range k.rows {
			loadScalar(held+vec(i), i)
		}
		for j := range k.vectors {
			loadB(passing, j)
			for i := range k.rows {
				k.multiply(k.sum(i, j), passing, held+vec(i))
			}
		}
		return
	}
	for j := range k.vectors {
		loadB(held+vec(j), j)
	}
	for i := range k.rows {
		loadScalar(passing, i)
		for j := range k.vectors {
			k.multiply(k.sum(i, j), held+vec(j), passing)
		}
	}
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
		m.while(b, endB, func() {
			k.fetchAhead(b)
			k.steps(a, rowBytes, 4, b)
		})
	})
}

// fetchAhead asks for the rows of b that the next call will take. The blocks of
// a tile share that work. A tile of one block streams b fast enough unaided.
func (k *block) fetchAhead(b reg) {
	const depthRows = 64
	rows, _ := k.block()
	across := rowVectors(k) / k.vectors
	blocks, place := (tileRows+rows-1)/rows*across, k.row/rows*across+k.offset/(k.vectors*k.vectorBytes())
	for line := place; blocks > 1 && line < unroll*rowBytes/lineSize; line += blocks {
		k.prefetch(b.at(depthRows*rowBytes + line*lineSize))
	}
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
