package kernel

import "math"

// A FixedRow holds the same row of two panels in 16-bit fixed point: the first
// in the low half of each lane, the second in the high half. Sums of rows wait
// on the second-level cache, so they take half as long as with floats.
type FixedRow = [Width]int32

// fixed holds the fixed-point twins of the routines in training.
type fixed struct {
	largest func(largest *Row, rows []Row)
	pack    func(dst []FixedRow, low, high []Row, one float32)

	accumulate, accumulateSquared func(out []FixedRow, dots []float32, table []FixedRow, offsets, starts []uint32, bias *FixedRow, w *[2]Row, ahead []FixedRow, one int)
	// A lane of delta is low + high×65536, so that lanes add up as int32.
	propagate, propagateSquared func(delta, out []FixedRow, factors []float32, w, wSum, deltaSum *[2]Row, one float32)
	addLists                    func(low, high []Row, table []FixedRow, offsets, lists []uint32, units *[2]Row)
}

// MaxDelta bounds the deltas of PropagateFixed, so that four of them sum in 16 bits.
const MaxDelta = math.MaxInt16/listUnit - 1

// A FixedReadout is a Readout for two panels, whose accumulators count in steps of 1/One.
type FixedReadout struct {
	Weights *[2]Row
	Squared bool
	One     int
}

// Largest raises each element of largest to the greatest magnitude in that column of rows, or to a NaN there.
func (s *Set) Largest(largest *Row, rows []Row) { s.fixed.largest(largest, rows) }

// Pack sets dst to low and high, times one and rounded. They must fit 16 bits.
func (s *Set) Pack(dst []FixedRow, low, high []Row, one int) {
	require(len(low) == len(dst) && len(high) == len(dst))
	s.fixed.pack(dst, low, high, float32(one))
}

// AccumulateFixed is Accumulate for panel p of a packed table, whose sums must fit
// 16 bits. It holds them between 0 and r.One, and does not scale the outputs back.
func (s *Set) AccumulateFixed(out []FixedRow, dots []float32, v *Views, first int, table Matrix[FixedRow], p int, bias *FixedRow, r FixedReadout) {
	require(table.Rows == v.tableRows && first+len(out) <= v.Len() && len(dots) == len(out))
	accumulate := s.fixed.accumulate
	if r.Squared {
		accumulate = s.fixed.accumulateSquared
	}
	accumulate(out, dots, table.data[p*table.stride():][:table.stride()], v.offsets, v.starts[first:], bias, r.Weights, ahead(table, p, v, first), r.One)
}

// PropagateFixed is Propagate without any scaling. A delta is factor × weight,
// times the accumulator if Squared, and must lie within ±MaxDelta. It adds
// factor × activation to wSum, and the deltas before rounding to deltaSum.
func (s *Set) PropagateFixed(delta, out []FixedRow, factors []float32, r FixedReadout, wSum, deltaSum *[2]Row) {
	require(len(out) == len(delta) && len(factors) == len(delta))
	propagate := s.fixed.propagate
	if r.Squared {
		propagate = s.fixed.propagateSquared
	}
	propagate(delta, out, factors, r.Weights, wSum, deltaSum, float32(r.One))
}

// AddFixedByInput is AddByInput for two panels, whose deltas count in each column's units.
func (s *Set) AddFixedByInput(low, high []Row, delta []FixedRow, v *Views, units *[2]Row) {
	require(len(low) == v.tableRows && len(high) == v.tableRows && len(delta) == v.Len()+1)
	delta[v.Len()] = FixedRow{}
	s.fixed.addLists(low, high, delta, v.byInput, v.lists, units)
}
