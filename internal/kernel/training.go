package kernel

// training holds the routines that train a perspective network. The methods of
// Set that call them say what they compute.
type training struct {
	accumulate, accumulateSquared func(out []Row, dots []float32, table []Row, offsets, starts []uint32, bias, w *Row, ahead []Row, one float32)
	propagate, propagateSquared   func(delta, out []Row, factors []float32, w, wGradient, biasGradient *Row, one float32)
	// lists has two numbers for each list: the offset in dst of the row that it
	// is added to, and where it ends in offsets.
	addLists func(dst, table []Row, offsets, lists []uint32)
	add      func(dst, a, b []Row)
	clip     func(values []Row, low, high float32)
	// These two make SCReLU of a clipped ReLU, in networks with one view.
	square         func(values []Row)
	squareGradient func(delta, out []Row)
}

// A Readout is one panel of the weights that take accumulators to an output,
// through a clipped ReLU, or if Squared through its square.
type Readout struct {
	Weights *Row
	Squared bool
}

// Accumulate takes the views from first on through panel p of a network. It sets
// out to their accumulators, held between 0 and 1, and adds their outputs to dots.
func (s *Set) Accumulate(out []Row, dots []float32, v *Views, first int, table Matrix[Row], p int, bias *Row, r Readout) {
	require(table.Rows == v.tableRows && first+len(out) <= v.Len() && len(dots) == len(out))
	accumulate := s.training.accumulate
	if r.Squared {
		accumulate = s.training.accumulateSquared
	}
	accumulate(out, dots, table.data[p*table.stride():][:table.stride()], v.offsets, v.starts[first:], bias, r.Weights, ahead(table, p, v, first), 1)
}

// ahead returns where the views from first on prefetch. Taken together, the
// views fetch their block of the panel after p.
func ahead[R any](table Matrix[R], p int, v *Views, first int) []R {
	next := table.Panel(min(p+1, table.Panels-1))[v.firstInput:]
	return next[min(int(v.starts[first])/listUnit*cacheLine/2/rowBytes, len(next)-1):]
}

// Propagate is the reverse of Accumulate. From the loss's derivatives by the
// outputs, it sets delta to those by the accumulators, and adds to the
// gradients of the readout's weights and of the bias.
func (s *Set) Propagate(delta, out []Row, factors []float32, r Readout, wGradient, biasGradient *Row) {
	require(len(out) == len(delta) && len(factors) == len(delta))
	propagate := s.training.propagate
	if r.Squared {
		propagate = s.training.propagateSquared
	}
	propagate(delta, out, factors, r.Weights, wGradient, biasGradient, 1)
}

// AddByInput adds each view's delta to the gradient of each of its inputs. After
// the views' rows, delta has one more, which is set to zero.
func (s *Set) AddByInput(gradient, delta []Row, v *Views) {
	require(len(gradient) == v.tableRows && len(delta) == v.Len()+1)
	delta[v.Len()] = Row{}
	s.training.addLists(gradient, delta, v.byInput, v.lists)
}

// Add sets dst, which may be a, to a + b.
func (s *Set) Add(dst, a, b []Row) {
	require(len(a) == len(dst) && len(b) == len(dst))
	s.training.add(dst, a, b)
}

// Clip holds values within ±limit. A NaN stays one.
func (s *Set) Clip(values []Row, limit float32) { s.training.clip(values, -limit, limit) }
