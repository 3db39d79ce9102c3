package kernel

import "slices"

// Negative marks an entry of a sparse matrix whose value is -1.
const Negative = 1 << 15

const (
	rowBytes = 4 * Width
	listUnit = 4 // gather reads this many offsets at a time
)

// A Sparse is a matrix of 0, 1 and -1, prepared to be multiplied by a dense
// table. The zero Sparse is ready for Set, and keeps its memory between calls.
type Sparse struct {
	rows, tableRows int
	signed          bool
	// List i names the rows of the table that row i adds; if signed, list
	// rows+i names those that it subtracts. A name is an offset in bytes, and
	// lists are padded to listUnit with the row of zeros after the table.
	offsets, starts []uint32
}

// Set makes s the matrix whose row i has entries[starts[i]:starts[i+1]]: each
// a column, plus Negative for a -1. It has a column for each row of the table.
func (s *Sparse) Set(entries []uint16, starts []int32, tableRows int) {
	s.rows, s.tableRows = len(starts)-1, tableRows
	used := entries[starts[0]:starts[s.rows]]
	s.starts = append(s.starts[:0], 0)
	s.offsets = resize(s.offsets, len(used)+2*s.rows*listUnit)
	found := s.addLists(entries, starts, 0)
	if s.signed = found < len(used); s.signed {
		found += s.addLists(entries, starts, Negative)
	}
	require(found == len(used))
}

// addLists adds a list for each row, of its entries that have this sign and a
// column within the table. It returns how many those are.
func (s *Sparse) addLists(entries []uint16, starts []int32, sign uint16) (found int) {
	offsets, columns := s.offsets, uint32(min(s.tableRows, Negative))
	padding := uint32(s.tableRows) * rowBytes
	n := int(s.starts[len(s.starts)-1])
	for i := range s.rows {
		found -= n
		for _, e := range entries[starts[i]:starts[i+1]] {
			column := uint32(e ^ sign)
			offsets[n] = column * rowBytes
			n += int((column - columns) >> 31) // a branch on the sign would be mispredicted
		}
		found += n
		*(*[listUnit]uint32)(offsets[n:]) = [listUnit]uint32{padding, padding, padding, padding}
		n = (n + listUnit - 1) &^ (listUnit - 1)
		s.starts = append(s.starts, uint32(n))
	}
	return found
}

// SetTransposed makes s the transpose of what Set would make of entries with
// this many columns. Its own columns stand for the table's rows from first on.
func (s *Sparse) SetTransposed(entries []uint16, starts []int32, columns, first, tableRows int) {
	n := len(starts) - 1
	require(first >= 0 && first+n <= tableRows && tableRows < 1<<32/rowBytes)
	s.rows, s.tableRows = columns, tableRows
	list := func(e uint16) int { return int(e&^Negative) + int(e>>15)*columns }

	// A counting sort: next[l] is the length of list l, then its end, and moves
	// back to its start as the list fills.
	s.starts = resize(s.starts, 2*columns+1)
	next := s.starts
	clear(next)
	for _, e := range entries[starts[0]:starts[n]] {
		next[list(e)]++
	}
	s.offsets = resize(s.offsets, int(starts[n]-starts[0])+2*columns*listUnit)
	offsets, padding := s.offsets, uint32(tableRows)*rowBytes
	var end uint32
	for l, length := range next[:2*columns] {
		*(*[listUnit]uint32)(offsets[end+length:]) = [listUnit]uint32{padding, padding, padding, padding}
		next[l] = end + length
		end += (length + listUnit - 1) &^ (listUnit - 1)
	}
	next[2*columns] = end
	for i := n - 1; i >= 0; i-- {
		offset := uint32(first+i) * rowBytes
		for _, e := range entries[starts[i]:starts[i+1]] {
			at := &next[list(e)]
			*at--
			offsets[*at] = offset
		}
	}
	s.signed = next[columns] < end
}

func resize(s []uint32, n int) []uint32 { return slices.Grow(s[:0], n)[:n] }

// Gather sets dst to init plus the product of a's rows from first on and panel
// p of the table. Init is one row for all, or dst itself, or nil for zeros.
func (s *Set) Gather(dst, init []Row, a *Sparse, first int, table Matrix[Row], p int) {
	require(table.Rows == a.tableRows && first+len(dst) <= a.rows && (len(init) <= 1 || len(init) == len(dst)))
	initStep := min(max(len(init)-1, 0), 1)
	if len(init) == 0 {
		init = zeroRow
	}
	rows := table.data[p*table.stride():][:table.stride()]
	s.gather(dst, init, initStep, rows, a.offsets, a.starts[first:], 1)
	if a.signed {
		s.gather(dst, dst, 1, rows, a.offsets, a.starts[a.rows+first:], -1)
	}
}
