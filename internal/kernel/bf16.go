package kernel

// The CPU multiplies bfloat16 values two at a time, neighbours along the
// dimension that is summed over, with the first in the low half of a word.
type (
	// A HalfRow is a Row in bfloat16, for the left of a product.
	HalfRow = [Width / 2]uint32
	// A RowPair is two Rows in bfloat16, interleaved, for the right of a
	// product and for the left of a transposed one.
	RowPair = [Width]uint32
)

// BF16 holds the products that take bfloat16 operands and sum in float32.
type BF16 struct {
	tile           tileFunc[HalfRow, RowPair]
	transposedTile tileFunc[RowPair, RowPair]
	peak           func(from, to int) // counts pairs of multiply-adds
	gather         gatherFunc[HalfRow]
	narrow         func(dst []HalfRow, src []Row)
	pair           func(dst []RowPair, src []Row)
}

// Narrow rounds each row to the nearest bfloat16 values.
func (s *BF16) Narrow(dst []HalfRow, src []Row) {
	require(len(src) == len(dst))
	s.narrow(dst, src)
}

// Pair rounds rows 2i and 2i+1 into dst[i].
func (s *BF16) Pair(dst []RowPair, src []Row) {
	require(len(src) == 2*len(dst))
	s.pair(dst, src)
}

// Gather is like Set.Gather.
func (s *BF16) Gather(dst, init []Row, a *Sparse, first int, table Matrix[HalfRow], p int) {
	gather(s.gather, dst, init, a, first, table, p)
}

// Mul is like Set.Mul.
func (s *BF16) Mul(p Product, a Matrix[HalfRow], b Matrix[RowPair]) { mul(s.tile, Width/2, p, a, b) }

// MulTransposed is like Set.MulTransposed.
func (s *BF16) MulTransposed(c *[Width]Row, a, b []RowPair) { mulTransposed(s.transposedTile, c, a, b) }
