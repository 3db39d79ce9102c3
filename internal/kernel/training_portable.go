package kernel

import "math"

func init() {
	portable.training = &training{
		accumulate:        portableAccumulate(false),
		accumulateSquared: portableAccumulate(true),
		propagate:         portablePropagate(false),
		propagateSquared:  portablePropagate(true),
		addLists:          portableAddLists,
		add:               portableAdd,
		clip:              portableClip,
		square:            portableSquare,
		squareGradient:    portableSquareGradient,
	}
}

func portableAccumulate(squared bool) func([]Row, []float32, []Row, []uint32, []uint32, *Row, *Row, []Row, float32) {
	return func(out []Row, dots []float32, table []Row, offsets, starts []uint32, bias, w *Row, _ []Row, one float32) {
		portableGather(out, []Row{*bias}, 0, table, offsets, starts, 1, nil, 0)
		for i := range out {
			var dot float32
			for j, sum := range &out[i] {
				x := min(max(sum, 0), one)
				out[i][j] = x
				if squared {
					x *= x
				}
				dot += x * w[j]
			}
			dots[i] += dot
		}
	}
}

func portablePropagate(squared bool) func([]Row, []Row, []float32, *Row, *Row, *Row, float32) {
	return func(delta, out []Row, factors []float32, w, wGradient, biasGradient *Row, one float32) {
		for i, factor := range factors {
			for j, x := range &out[i] {
				y, slope := x, one
				if squared {
					y, slope = x*x, 2*x
				}
				if !(0 < x && x < one) {
					slope = 0
				}
				delta[i][j] = factor * slope * w[j]
				wGradient[j] += factor * y
				biasGradient[j] += delta[i][j]
			}
		}
	}
}

func portableAddLists(dst, table []Row, offsets, lists []uint32) {
	for start := uint32(0); len(lists) > 0; start, lists = lists[1], lists[2:] {
		sum := dst[lists[0]/rowBytes:][:1]
		portableGather(sum, sum, 0, table, offsets, []uint32{start, lists[1]}, 1, nil, 0)
	}
}

func portableAdd(dst, a, b []Row) {
	d, y := Floats(dst), Floats(b)
	for i, x := range Floats(a) {
		d[i] = x + y[i]
	}
}

func portableClip(values []Row, low, high float32) {
	v := Floats(values)
	for i, x := range v {
		v[i] = min(max(x, low), high)
	}
}

func portableSquare(values []Row) {
	v := Floats(values)
	for i, x := range v {
		v[i] = x * x
	}
}

func portableSquareGradient(delta, out []Row) {
	d := Floats(delta)
	for i, y := range Floats(out) {
		d[i] *= 2 * float32(math.Sqrt(float64(y)))
	}
}
