package kernel

import "math"

var portable = &Set{
	Name:            "portable",
	tile:            portableTile,
	transposedTile:  portableTransposedTile,
	gather:          portableGather,
	addSub:          portableAddSub,
	dot:             portableDot,
	outer:           portableOuter,
	weightedSum:     portableWeightedSum,
	rectify:         portableRectify,
	rectifyGradient: portableRectifyGradient,
	tanh:            portableTanh,
	tanhGradient:    portableTanhGradient,
	adam:            portableAdam,
}

func portableTile(c, init []Row, initStep int, a []Row, aStride int, b []Row) {
	for i := range c {
		c[i] = init[i*initStep]
		for p := range len(b) / Width {
			portableWeightedSum(&c[i], a[p*aStride+i][:], b[p*Width:])
		}
	}
}

func portableTransposedTile(c, init []Row, initStep int, a []Row, column int, b []Row) {
	for i := range c {
		c[i] = init[i*initStep]
		for k, j := 0, column+i; k < len(b); k += 4 {
			portableWeightedSum(&c[i], []float32{a[k][j], a[k+1][j], a[k+2][j], a[k+3][j]}, b[k:])
		}
	}
}

func portableWeightedSum(sum *Row, x []float32, rows []Row) {
	for k := 0; k < len(x); k += 4 {
		x0, x1, x2, x3, r := x[k], x[k+1], x[k+2], x[k+3], (*[4]Row)(rows[k:])
		for j := range sum {
			sum[j] += x0*r[0][j] + x1*r[1][j] + x2*r[2][j] + x3*r[3][j]
		}
	}
}

func portableGather(dst, init []Row, initStep int, table []Row, offsets, starts []uint32, sign float32, _ []Row, _ int) {
	for i := range dst {
		sum := init[i*initStep]
		for list := offsets[starts[i]:starts[i+1]]; len(list) > 0; list = list[listUnit:] {
			a, b, c, d := &table[list[0]/rowBytes], &table[list[1]/rowBytes], &table[list[2]/rowBytes], &table[list[3]/rowBytes]
			for j := range sum {
				sum[j] += sign * (a[j] + b[j] + c[j] + d[j])
			}
		}
		dst[i] = sum
	}
}

func portableAddSub(dst, add, sub []Row) {
	d, a, s := Floats(dst), Floats(add), Floats(sub)
	for i := range d {
		d[i] = d[i] + a[i] - s[i]
	}
}

func portableDot(sums []float32, rows []Row, w *Row) {
	for i := range sums {
		var sum float32
		for j, x := range &rows[i] {
			sum += x * w[j]
		}
		sums[i] += sum
	}
}

func portableOuter(dst []Row, x []float32, w *Row) {
	for i := range dst {
		for j := range w {
			dst[i][j] = x[i] * w[j]
		}
	}
}

func portableRectify(dst, src []Row, slope, limit float32) {
	d := Floats(dst)
	for i, x := range Floats(src) {
		d[i] = min(max(x, slope*x), limit)
	}
}

func portableRectifyGradient(delta, out []Row, slope, limit float32) {
	d := Floats(delta)
	for i, y := range Floats(out) {
		if !(0 < y && y < limit) {
			d[i] *= slope
		}
	}
}

func portableTanh(dst, src []Row, _ []float32) {
	d := Floats(dst)
	for i, x := range Floats(src) {
		d[i] = float32(math.Tanh(float64(x)))
	}
}

func portableTanhGradient(delta, out []Row, one float32) {
	d := Floats(delta)
	for i, y := range Floats(out) {
		d[i] *= one - y*y
	}
}

func portableAdam(weights, mean, meanSquare, gradient []Row, c *[10]float32) {
	l2, keep, beta1, rest1, beta2, rest2, rate, epsilon := c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
	flush := func(x float32) float32 { return float32(x+absorb) - absorb }
	w, m, v := Floats(weights), Floats(mean), Floats(meanSquare)
	for i, g := range Floats(gradient) {
		g = flush(g + l2*w[i])
		m[i] = flush(beta1*m[i] + rest1*g)
		v[i] = max(beta2*v[i]+rest2*g*g, meanSquareFloor)
		w[i] = flush(keep*w[i] + rate*m[i]/(float32(math.Sqrt(float64(v[i])))+epsilon))
	}
}
