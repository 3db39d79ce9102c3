// Package kernel holds the vector routines that networks are trained and
// evaluated with: AVX-512, AVX2 and NEON assembly, and a portable Go version that
// they are tested against and that the build tag noasm selects.
//
// Those work on rows of 32 floats, so no routine has a ragged end to
// handle: callers pad with zeros. The methods check all lengths, and panic on
// one that would take the assembly outside a slice. [Triples] searches text.
package kernel

//go:generate go run -C _generate .

// Width is the number of floats in a Row.
const Width = 32

// A Row is two cache lines of floats, and two AVX-512 registers.
type Row = [Width]float32

// A Set is the routines for one instruction set. Results are repeatable within
// a set, and differ between sets by rounding.
type Set struct {
	Name string
	BF16 *BF16 // nil unless the CPU multiplies in bfloat16

	// These set row i of their result to init[i×initStep] plus a sum, which is
	// that of a[k/32×aStride + i][k%32] × b[k],
	tile tileFunc[Row, Row]
	// or of a[k][column + i] × b[k],
	transposedTile tileFunc[Row, Row]
	// or of sign × the rows at offsets[starts[i]:starts[i+1]]. For every four
	// of those, gather prefetches aheadStep bytes more of ahead.
	gather gatherFunc[Row]

	training *training
	fixed    *fixed

	// peak does to - from multiply-adds in registers, to give the benchmarks
	// the core's peak rate. The portable set has none.
	peak func(from, to int)

	// The methods of the same names describe these.
	addSub          func(dst, add, sub []Row)
	dot             func(sums []float32, rows []Row, w *Row)
	outer           func(dst []Row, x []float32, w *Row)
	weightedSum     func(sum *Row, x []float32, rows []Row)
	rectify         func(dst, src []Row, slope, limit float32)
	rectifyGradient func(delta, out []Row, slope, limit float32)
	tanh            func(dst, src []Row, constants []float32)
	tanhGradient    func(delta, out []Row, one float32)
	adam            func(weights, mean, meanSquare, gradient []Row, constants *[10]float32)
}

var sets = append(accelerated(), portable)

// Best returns the fastest set that this CPU runs. GODEBUG=cpu.avx512f=off and
// cpu.avx2=off hide those features from it.
func Best() *Set { return sets[0] }

// All returns the sets that this CPU runs, fastest first. The last is portable.
func All() []*Set { return sets }

// AddSub adds add to dst, then subtracts sub.
func (s *Set) AddSub(dst, add, sub []Row) {
	require(len(add) == len(dst) && len(sub) == len(dst))
	s.addSub(dst, add, sub)
}

// Dot adds rows[i] · w to each sums[i].
func (s *Set) Dot(sums []float32, rows []Row, w *Row) {
	require(len(rows) == len(sums))
	s.dot(sums, rows, w)
}

// Outer sets each dst[i] to x[i] × w.
func (s *Set) Outer(dst []Row, x []float32, w *Row) {
	require(len(x) == len(dst))
	s.outer(dst, x, w)
}

// WeightedSum adds each x[i] × rows[i] to sum. Their number is a multiple of 4.
func (s *Set) WeightedSum(sum *Row, x []float32, rows []Row) {
	require(len(rows) == len(x) && len(x)%4 == 0)
	s.weightedSum(sum, x, rows)
}

func require(ok bool) {
	if !ok {
		panic("kernel: the sizes of the arguments do not match")
	}
}
