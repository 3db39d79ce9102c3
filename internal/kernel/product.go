package kernel

// TileRows is how many rows of a product are computed at once. The rows that a
// caller asks for come in multiples of it.
const TileRows = 8

// A tileFunc computes TileRows rows of one panel of a product. The int after a
// is its stride, or for a transposed a its first column.
type tileFunc[A, B any] func(c, init []Row, initStep int, a []A, _ int, b []B)

const (
	// depthPanels is how many panels of a are multiplied in one pass over c,
	// so that the rows of a stay in the second-level cache.
	depthPanels = 16
	// depthRows is how many rows of a transposed a, and of b, are multiplied
	// in one pass over c, so that they stay in the first-level cache.
	depthRows = 64
)

var zeroRow = make([]Row, 1)

// A Product describes rows From to To of the matrix product C = A × B + Bias.
type Product struct {
	C        Matrix[Row]
	From, To int
	Bias     []Row       // a row for each panel of C, or nil
	Done     func(p int) // is called when panel p is complete, and still in the cache
}

// Mul computes a product. B has a row for each column of a's whole panels.
func (s *Set) Mul(p Product, a, b Matrix[Row]) { mul(s.tile, Width, p, a, b) }

// MulTransposed sets c to aᵀ × b, for two panels with a multiple of TileRows rows.
func (s *Set) MulTransposed(c *[Width]Row, a, b []Row) { mulTransposed(s.transposedTile, c, a, b) }

// mul takes a b with this many rows for each panel of a.
func mul[A, B any](tile tileFunc[A, B], rows int, p Product, a Matrix[A], b Matrix[B]) {
	require(b.Rows == a.Panels*rows && b.Panels == p.C.Panels && p.To <= a.Rows && (p.To-p.From)%TileRows == 0)
	for first := 0; first < a.Panels; first += depthPanels {
		last := min(first+depthPanels, a.Panels)
		left := a.data[first*a.stride():]
		for q := range b.Panels {
			c, right := p.C.Panel(q), b.Panel(q)[first*rows:last*rows]
			init, initStep := zeroRow, 0
			if p.Bias != nil {
				init = p.Bias[q : q+1]
			}
			for i := p.From; i < p.To; i += TileRows {
				if first > 0 {
					init, initStep = c[i:], 1
				}
				tile(c[i:i+TileRows], init, initStep, left[i:], a.stride(), right)
			}
			if last == a.Panels {
				p.Done(q)
			}
		}
	}
}

func mulTransposed[R any](tile tileFunc[R, R], c *[Width]Row, a, b []R) {
	require(len(a) == len(b) && len(b)%4 == 0 && len(b) > 0)
	for first := 0; first < len(b); first += depthRows {
		last := min(first+depthRows, len(b))
		for i := 0; i < Width; i += TileRows {
			init, initStep := zeroRow, 0
			if first > 0 {
				init, initStep = c[i:], 1
			}
			tile(c[i:i+TileRows], init, initStep, a[first:last], i, b[first:last])
		}
	}
}
