package kernel

import "unsafe"

type gatherFunc[R any] func(dst, init []Row, initStep int, table []R, offsets, starts []uint32, sign float32, ahead []R, aheadStep int)

// Gather sets dst to init plus the product of a's rows from first on and panel
// p of the table. Init is one row for all, or dst itself, or nil for zeros.
func (s *Set) Gather(dst, init []Row, a *Sparse, first int, table Matrix[Row], p int) {
	gather(s.gather, dst, init, a, first, table, p)
}

func gather[R any](sum gatherFunc[R], dst, init []Row, a *Sparse, first int, table Matrix[R], p int) {
	require(table.Rows == a.tableRows && first+len(dst) <= a.rows && (len(init) <= 1 || len(init) == len(dst)))
	initStep := min(max(len(init)-1, 0), 1)
	if len(init) == 0 {
		init = zeroRow
	}
	rows := table.data[p*table.stride():][:table.stride()]

	// The hardware cannot foresee a gather. So the lists, taken together, fetch
	// the next panel from beginning to end.
	next, size := table.Panel(min(p+1, table.Panels-1)), int(unsafe.Sizeof(rows[0]))
	step := min(len(next)*size*listUnit/max(int(a.starts[len(a.starts)-1]), 1), cacheLine)
	ahead := func(list int) []R { return next[int(a.starts[list])/listUnit*step/size:] }

	sum(dst, init, initStep, rows, a.offsets, a.starts[first:], 1, ahead(first), step)
	if a.signed {
		sum(dst, dst, 1, rows, a.offsets, a.starts[a.rows+first:], -1, ahead(a.rows+first), step)
	}
}
