package kernel

import "unsafe"

// A Matrix is stored as panels of Width columns, each with its rows one after
// another. So a product reads its operands in order, and never repacks them.
type Matrix[R any] struct {
	Rows, Panels int
	data         []R
}

// NewMatrix returns a matrix of zeros, its columns rounded up to whole panels.
func NewMatrix[R any](rows, columns int) Matrix[R] {
	m := Matrix[R]{Rows: rows, Panels: Panels(columns)}
	m.data = Aligned[R](m.Panels * m.stride())
	return m
}

// Panels returns how many panels hold this many columns.
func Panels(columns int) int { return (columns + Width - 1) / Width }

// stride counts a row of zeros after each panel. Gather pads its lists with
// it, and it keeps the panels from competing for the same cache sets.
func (m Matrix[R]) stride() int { return m.Rows + 1 }

// Panel returns the rows of panel p.
func (m Matrix[R]) Panel(p int) []R { return m.data[p*m.stride():][:m.Rows:m.Rows] }

// Only returns panel p as a matrix of its own, in the same memory.
func (m Matrix[R]) Only(p int) Matrix[R] {
	return Matrix[R]{Rows: m.Rows, Panels: 1, data: m.data[p*m.stride():][:m.stride()]}
}

// SetColumns fills the start of m from values, which holds one column after
// another, each of this many rows.
func SetColumns(m Matrix[Row], values []float32, rows int) {
	for column := range len(values) / rows {
		panel := m.Panel(column / Width)
		for i, v := range values[column*rows:][:rows] {
			panel[i][column%Width] = v
		}
	}
}

// GetColumns is the reverse of SetColumns.
func GetColumns(m Matrix[Row], values []float32, rows int) {
	for column := range len(values) / rows {
		panel := m.Panel(column / Width)
		for i := range rows {
			values[column*rows+i] = panel[i][column%Width]
		}
	}
}

// Floats returns the same memory as a plain slice.
func Floats(rows []Row) []float32 {
	if len(rows) == 0 {
		return nil
	}
	return unsafe.Slice(&rows[0][0], len(rows)*Width)
}

// Transpose sets dst to the transpose of src.
func Transpose(dst, src *[Width]Row) {
	for i := 0; i < Width; i += 4 {
		a, b, c, d := &src[i], &src[i+1], &src[i+2], &src[i+3]
		for j := range dst {
			to := (*[4]float32)(dst[j][i:])
			to[0], to[1], to[2], to[3] = a[j], b[j], c[j], d[j]
		}
	}
}
