package main

// eachElement loops over slices of rows, as far as the first goes, and calls
// body with the address of a vector in each.
func eachElement(m machine, slices []string, body func(at []mem)) {
	first, end := span(m, slices[0], rowShift)
	pointers := []reg{first}
	for _, name := range slices[1:] {
		pointers = append(pointers, base(m, name))
	}
	m.while(first, end, func() {
		eachVector(m, func(_ vec, offset int) {
			var at []mem
			for _, p := range pointers {
				at = append(at, p.at(offset))
			}
			body(at)
		})
		advance(m, rowBytes, pointers...)
	})
}

func addSub(m machine) {
	const x, t = 0, 1
	eachElement(m, []string{"dst", "add", "sub"}, func(at []mem) {
		m.load(x, at[0])
		m.load(t, at[1])
		m.add(x, x, t)
		m.load(t, at[2])
		m.sub(x, x, t)
		m.store(at[0], x)
	})
}

func rectify(m machine) {
	const slope, limit, x, t = 0, 1, 2, 3
	m.broadcastArg(slope, "slope")
	m.broadcastArg(limit, "limit")
	eachElement(m, []string{"dst", "src"}, func(at []mem) {
		m.load(x, at[1])
		m.mul(t, x, slope)
		m.max(x, t, x)
		m.min(x, limit, x)
		m.store(at[0], x)
	})
}

func rectifyGradient(m machine) {
	const slope, limit, zero, delta, out, damped, scratch = 0, 1, 2, 3, 4, 5, 6
	m.broadcastArg(slope, "slope")
	m.broadcastArg(limit, "limit")
	m.zero(zero)
	eachElement(m, []string{"delta", "out"}, func(at []mem) {
		m.load(delta, at[0])
		m.load(out, at[1])
		m.mul(damped, delta, slope)
		m.keepIfLess(delta, zero, out, damped, scratch)
		m.keepIfLess(delta, out, limit, damped, scratch)
		m.store(at[0], delta)
	})
}

// tanh computes x P(x²) / Q(x²). The constants are the bounds of x, then the
// coefficients of P and of Q, highest first.
func tanh(m machine) {
	const terms = 8
	const low, high, x, square, p, q = 0, 1, 2, 3, 4, 6 // p and q take two each
	constants := base(m, "constants")
	m.broadcast(low, constants.at(0))
	m.broadcast(high, constants.at(4))
	horner := func(v vec, first int) vec {
		m.broadcast(v, constants.at(4*first))
		for i := 1; i < terms; i++ {
			v ^= 1
			m.broadcast(v, constants.at(4*(first+i)))
			m.mulAdd(v, v^1, square)
		}
		return v
	}
	eachElement(m, []string{"dst", "src"}, func(at []mem) {
		m.load(x, at[1])
		m.max(x, low, x)
		m.min(x, high, x)
		m.mul(square, x, x)
		m.mul(x, x, horner(p, 2))
		m.div(x, x, horner(q, 2+terms))
		m.store(at[0], x)
	})
}

func tanhGradient(m machine) {
	const one, delta, t = 0, 1, 2
	m.broadcastArg(one, "one")
	eachElement(m, []string{"delta", "out"}, func(at []mem) {
		m.load(t, at[1])
		m.mul(t, t, t)
		m.sub(t, one, t)
		m.load(delta, at[0])
		m.mul(delta, delta, t)
		m.store(at[0], delta)
	})
}

func adam(m machine) {
	const ( // the constants, in the order of kernel.AdamStep, then the variables
		l2 = iota
		keep
		beta1
		rest1
		beta2
		rest2
		rate
		epsilon
		absorb
		floor
		w
		mean
		meanSquare
		g
	)
	constants := value(m, "constants")
	for c := range w {
		m.broadcast(vec(c), constants.at(4*c))
	}
	flush := func(v vec) {
		m.add(v, v, absorb)
		m.sub(v, v, absorb)
	}
	eachElement(m, []string{"weights", "mean", "meanSquare", "gradient"}, func(at []mem) {
		for i, v := range []vec{w, mean, meanSquare, g} {
			m.load(v, at[i])
			if v != g && at[i].offset%lineSize == 0 { // callers go on with the next 32 rows
				m.prefetchFar(at[i].base.at(at[i].offset + width*rowBytes))
			}
		}
		m.mulAdd(g, w, l2)
		flush(g)
		m.mul(mean, mean, beta1)
		m.mulAdd(mean, g, rest1)
		flush(mean)
		m.store(at[1], mean)
		m.mul(g, g, g)
		m.mul(meanSquare, meanSquare, beta2)
		m.mulAdd(meanSquare, g, rest2)
		m.max(meanSquare, floor, meanSquare)
		m.store(at[2], meanSquare)
		m.sqrt(g, meanSquare)
		m.add(g, g, epsilon)
		m.div(g, mean, g)
		m.mul(w, w, keep)
		m.mulAdd(w, g, rate)
		flush(w)
		m.store(at[0], w)
	})
}
