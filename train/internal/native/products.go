package native

import "github.com/chessmill/chessmill/internal/kernel"

// floatProducts multiply in float32.
type floatProducts struct {
	*denseLayer
	transposed matrix
}

func newFloatProducts(l *denseLayer) *floatProducts {
	return &floatProducts{l, kernel.NewMatrix[kernel.Row](l.panels()*kernel.Width, l.in.units)}
}

func (f *floatProducts) reserve(int) {}

func (f *floatProducts) setWeights(p, q int, _, transposed *square) {
	copy(f.transposed.Panel(p)[q*kernel.Width:], transposed[:])
}

func (f *floatProducts) forward(p kernel.Product)  { f.t.kernels.Mul(p, f.in.out, f.weights.value) }
func (f *floatProducts) backward(p kernel.Product) { f.t.kernels.Mul(p, f.delta, f.transposed) }

func (f *floatProducts) gradient(dst *square, p, q int) {
	n := f.t.samples
	f.t.kernels.MulTransposed(dst, f.in.out.Panel(p)[:n], f.delta.Panel(q)[:n])
}

// bf16Products multiply copies rounded to bfloat16. The sums, the weights that
// Adam updates and the last layer stay in float32.
type bf16Products struct {
	l                   *denseLayer
	kernels             *kernel.BF16
	weights, transposed kernel.Matrix[kernel.RowPair]
	in, delta           rounded
}

// rounded is a matrix of samples in both layouts that the products take.
type rounded struct {
	rows  kernel.Matrix[kernel.HalfRow]
	pairs kernel.Matrix[kernel.RowPair]
}

const pairsInSquare = kernel.Width / 2

func newBF16Products(l *denseLayer) *bf16Products {
	b := &bf16Products{
		l: l, kernels: l.t.kernels.BF16,
		weights:    kernel.NewMatrix[kernel.RowPair](l.in.panels()*pairsInSquare, l.units),
		transposed: kernel.NewMatrix[kernel.RowPair](l.panels()*pairsInSquare, l.in.units),
	}
	l.in.onOut = func(p, from, to int) { b.round(&b.in, l.in.out, p, from, to) }
	l.onDelta = func(p, from, to int) { b.round(&b.delta, l.delta, p, from, to) }
	return b
}

func (b *bf16Products) reserve(samples int) {
	b.in, b.delta = newRounded(samples, b.l.in.units), newRounded(samples, b.l.units)
}

func newRounded(samples, units int) rounded {
	return rounded{kernel.NewMatrix[kernel.HalfRow](samples, units), kernel.NewMatrix[kernel.RowPair](samples/2, units)}
}

func (b *bf16Products) round(dst *rounded, src matrix, p, from, to int) {
	rows := src.Panel(p)[from:to]
	b.kernels.Narrow(dst.rows.Panel(p)[from:to], rows)
	b.kernels.Pair(dst.pairs.Panel(p)[from/2:to/2], rows)
}

func (b *bf16Products) setWeights(p, q int, weights, transposed *square) {
	b.kernels.Pair(b.weights.Panel(q)[p*pairsInSquare:][:pairsInSquare], weights[:])
	b.kernels.Pair(b.transposed.Panel(p)[q*pairsInSquare:][:pairsInSquare], transposed[:])
}

func (b *bf16Products) forward(p kernel.Product)  { b.kernels.Mul(p, b.in.rows, b.weights) }
func (b *bf16Products) backward(p kernel.Product) { b.kernels.Mul(p, b.delta.rows, b.transposed) }

func (b *bf16Products) gradient(dst *square, p, q int) {
	n := b.l.t.samples / 2
	b.kernels.MulTransposed(dst, b.in.pairs.Panel(p)[:n], b.delta.pairs.Panel(q)[:n])
}
