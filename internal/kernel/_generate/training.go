package main

import "fmt"

const (
	accumulateParams = "out []Row, dots []float32, table []Row, offsets, starts []uint32, bias, w *Row, ahead []Row, one float32"
	propagateParams  = "delta, out []Row, factors []float32, w, wGradient, biasGradient *Row, one float32"
)

var trainingKernels = []kernel[machine]{
	{"accumulate", accumulateParams, func(m machine) { accumulate(m, false) }},
	{"accumulateSquared", accumulateParams, func(m machine) { accumulate(m, true) }},
	{"propagate", propagateParams, func(m machine) { propagate(m, false) }},
	{"propagateSquared", propagateParams, func(m machine) { propagate(m, true) }},
	{"addLists", "dst, table []Row, offsets, lists []uint32", addLists},
	{"add", "dst, a, b []Row", addRows},
	{"clip", "values []Row, low, high float32", clip},
	{"square", "values []Row", square},
	{"squareGradient", "delta, out []Row", squareGradient},
}

// saveTraining writes the kernels that train a perspective network.
func saveTraining() {
	write := func(m machine, set string) string {
		return writeSet(m, set+"Training", "training", trainingKernels) +
			fmt.Sprintf("func init() { %s.training = %[1]sTraining }\n\n", set)
	}
	x86, arm := newAVX(), &neon{}
	x86.wide = true
	decls := write(x86, "avx512")
	x86.wide = false
	decls += write(x86, "avx2")
	save("training_amd64", x86.assembly(), decls)

	decls = write(arm, "neon")
	save("training_arm64", arm.String(), decls)
}

// sumList adds the table's rows at the offsets from entry up to end to the first
// row of registers. It spoils the second row, and the register after it.
func sumList(m machine, table, entry, end, row reg, eachTurn func()) {
	n := vec(rowVectors(m))
	even, odd, t := vec(0), n, 2*n
	eachVector(m, func(i vec, _ int) { m.zero(odd + i) })
	m.while(entry, end, func() {
		for e, sum := range []vec{odd, even, odd, even} {
			m.loadUint32(row, entry.at(4*e))
			m.addReg(row, table)
			eachVector(m, func(i vec, offset int) {
				m.load(t, row.at(offset))
				m.add(sum+i, sum+i, t)
			})
		}
		eachTurn()
		advance(m, 4*4, entry)
	})
	eachVector(m, func(i vec, _ int) { m.add(even+i, even+i, odd+i) })
}

// locate sets dst to the address of the offset whose index is at a.
func locate(m machine, dst, offsets reg, a mem) {
	m.loadUint32(dst, a)
	m.shiftLeft(dst, 2)
	m.addReg(dst, offsets)
}

func accumulate(m machine, squared bool) {
	t := 2 * vec(rowVectors(m)) // after sumList's sums
	dot, zero, one := t+1, t+2, t+3
	m.zero(zero)
	m.broadcastArg(one, "one")
	out, endOut := span(m, "out", rowShift)
	dots, table, offsets, starts := base(m, "dots"), base(m, "table"), base(m, "offsets"), base(m, "starts")
	bias, w, ahead := value(m, "bias"), value(m, "w"), base(m, "ahead")
	entry, end, row := m.newReg(), m.newReg(), m.newReg()
	locate(m, entry, offsets, starts.at(0))
	m.while(out, endOut, func() {
		locate(m, end, offsets, starts.at(4))
		eachVector(m, func(x vec, offset int) { m.load(x, bias.at(offset)) })
		sumList(m, table, entry, end, row, func() {
			m.prefetchFar(ahead.at(0))
			advance(m, lineSize/2, ahead)
		})
		m.zero(dot)
		eachVector(m, func(x vec, offset int) {
			m.max(x, zero, x)
			m.min(x, one, x)
			m.store(out.at(offset), x)
			if squared {
				m.mul(x, x, x)
			}
			m.load(t, w.at(offset))
			m.mulAdd(dot, x, t)
		})
		m.addLanesTo(dots.at(0), dot, t)
		m.prefetch(out.at(8 * rowBytes))
		m.prefetch(out.at(8*rowBytes + lineSize))
		advance(m, 4, starts, dots)
		advance(m, rowBytes, out)
	})
}

func propagate(m machine, squared bool) {
	n := vec(rowVectors(m))
	wSum, biasSum := vec(0), n
	zero, one, factor, x, d, t := 2*n, 2*n+1, 2*n+2, 2*n+3, 2*n+4, 2*n+5
	m.zero(zero)
	m.broadcastArg(one, "one")
	w, wGradient, biasGradient, delta := value(m, "w"), value(m, "wGradient"), value(m, "biasGradient"), base(m, "delta")
	eachVector(m, func(i vec, offset int) {
		m.load(wSum+i, wGradient.at(offset))
		m.load(biasSum+i, biasGradient.at(offset))
	})
	eachScalar(m, "factors", "out", func(scalar, out reg) {
		m.broadcast(factor, scalar.at(0))
		eachVector(m, func(i vec, offset int) {
			m.load(x, out.at(offset))
			m.load(t, w.at(offset))
			if squared {
				m.mul(d, factor, x)
				m.mulAdd(wSum+i, d, x)
				m.add(t, t, t)
				m.mul(d, d, t)
			} else {
				m.mulAdd(wSum+i, factor, x)
				m.mul(d, factor, t)
				m.keepIfLess(d, zero, x, zero, t)
			}
			m.keepIfLess(d, x, one, zero, t)
			m.add(biasSum+i, biasSum+i, d)
			m.store(delta.at(offset), d)
		})
		advance(m, rowBytes, delta)
	})
	eachVector(m, func(i vec, offset int) {
		m.store(wGradient.at(offset), wSum+i)
		m.store(biasGradient.at(offset), biasSum+i)
	})
}

func addLists(m machine) {
	t := 2 * vec(rowVectors(m))
	list, endLists := span(m, "lists", 2)
	dst, table, offsets := base(m, "dst"), base(m, "table"), base(m, "offsets")
	entry, end, row := m.newReg(), m.newReg(), m.newReg()
	m.address(entry, offsets.at(0))
	m.while(list, endLists, func() {
		locate(m, end, offsets, list.at(4))
		eachVector(m, func(sum vec, _ int) { m.zero(sum) })
		sumList(m, table, entry, end, row, func() {})
		m.loadUint32(row, list.at(0))
		m.addReg(row, dst)
		eachVector(m, func(sum vec, offset int) {
			m.load(t, row.at(offset))
			m.add(sum, sum, t)
			m.store(row.at(offset), sum)
		})
		advance(m, 2*4, list)
	})
}

func addRows(m machine) {
	const x, y = 0, 1
	eachElement(m, []string{"dst", "a", "b"}, func(at []mem) {
		m.load(x, at[1])
		m.load(y, at[2])
		m.add(x, x, y)
		m.store(at[0], x)
	})
}

func clip(m machine) {
	const low, high, x = 0, 1, 2
	m.broadcastArg(low, "low")
	m.broadcastArg(high, "high")
	eachElement(m, []string{"values"}, func(at []mem) {
		m.load(x, at[0])
		m.max(x, low, x)
		m.min(x, high, x)
		m.store(at[0], x)
	})
}

func square(m machine) {
	const x = 0
	eachElement(m, []string{"values"}, func(at []mem) {
		m.load(x, at[0])
		m.mul(x, x, x)
		m.store(at[0], x)
	})
}

func squareGradient(m machine) {
	const delta, x = 0, 1
	eachElement(m, []string{"delta", "out"}, func(at []mem) {
		m.load(x, at[1])
		m.sqrt(x, x)
		m.add(x, x, x)
		m.load(delta, at[0])
		m.mul(delta, delta, x)
		m.store(at[0], delta)
	})
}
