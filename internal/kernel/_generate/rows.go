package main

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
