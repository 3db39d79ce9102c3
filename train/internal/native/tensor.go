package native

import "github.com/chessmill/chessmill/internal/kernel"

type matrix = kernel.Matrix[kernel.Row]

// A tensor holds weights or biases with Adam's moments, in the kernels' layout.
// Its padding is zero and stays so, as its gradient is zero.
type tensor struct {
	value, mean, meanSquare matrix
	// A model.Layer has out rows of in weights, and here they are transposed.
	// A vector has no out: its in values are the rows of a single panel.
	in, out int
	byRows  bool    // the values are in rows of out, as they are here
	share   float32 // of the clip: a half for two tensors that are added up
}

// newWeights gives the matrix this many rows, of which in are used.
func newWeights(values []float32, in, out, rows int) *tensor {
	x := &tensor{in: in, out: out, value: kernel.NewMatrix[kernel.Row](rows, out)}
	return x.init(values)
}

// newRows is for values that lie in rows of this many.
func newRows(values []float32, columns int) *tensor {
	rows := len(values) / columns
	x := &tensor{in: rows, out: columns, byRows: true, value: kernel.NewMatrix[kernel.Row](rows, columns)}
	return x.init(values)
}

func newVector(values []float32) *tensor {
	x := &tensor{in: len(values), value: kernel.NewMatrix[kernel.Row](kernel.Panels(len(values)), 1)}
	return x.init(values)
}

func (x *tensor) init(values []float32) *tensor {
	x.mean, x.meanSquare, x.share = x.newMatrix(), x.newMatrix(), 1
	x.set(x.value, values)
	return x
}

func (x *tensor) newMatrix() matrix {
	return kernel.NewMatrix[kernel.Row](x.value.Rows, x.value.Panels*kernel.Width)
}

func (x *tensor) size() int { return x.in * max(x.out, 1) }

// vector returns the values of a vector.
func (x *tensor) vector() []kernel.Row { return x.value.Panel(0) }

// set fills m, one of x's matrices, with values in the layout of a model.Layer.
func (x *tensor) set(m matrix, values []float32) {
	switch {
	case x.out == 0:
		copy(kernel.Floats(m.Panel(0)), values)
	case x.byRows:
		for i, value := range values {
			*element(m, i/x.out, i%x.out) = value
		}
	default:
		kernel.SetColumns(m, values, x.in)
	}
}

// get is the reverse of set.
func (x *tensor) get(m matrix) []float32 {
	values := make([]float32, x.size())
	switch {
	case x.out == 0:
		copy(values, kernel.Floats(m.Panel(0)))
	case x.byRows:
		for i := range values {
			values[i] = *element(m, i/x.out, i%x.out)
		}
	default:
		kernel.GetColumns(m, values, x.in)
	}
	return values
}

func element(m matrix, row, column int) *float32 {
	return &m.Panel(column / kernel.Width)[row][column%kernel.Width]
}
