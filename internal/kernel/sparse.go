package kernel

import (
	"math/bits"
	"slices"
)

// Negative marks an entry of a sparse matrix whose value is -1.
const Negative = 1 << 15

const (
	rowBytes = 4 * Width
	listUnit = 4 // gather reads this many offsets at a time
	// usualList offsets are copied for a shorter list too, as a length that varies is mispredicted.
	usualList = 32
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
	places, byKey   []uint32 // scratch
}

// Set makes s the matrix whose row i has entries[starts[i]:starts[i+1]]: each
// a column, plus Negative for a -1. It has a column for each row of the table.
func (s *Sparse) Set(entries []uint16, starts []int32, tableRows int) {
	s.rows, s.tableRows = len(starts)-1, tableRows
	used := entries[starts[0]:starts[s.rows]]
	s.starts = append(s.starts[:0], 0)
	s.offsets = resize(s.offsets, len(used)+2*s.rows*listUnit)
	s.places = resize(s.places, len(used))
	s.signed = int(widen(s.places, used)) >= min(tableRows, Negative)
	if s.signed {
		require(s.addLists(entries, starts, 0)+s.addLists(entries, starts, Negative) == len(used))
		return
	}
	end := 0
	for i := range s.rows {
		list, n := s.places[starts[i]-starts[0]:], int(starts[i+1]-starts[i])
		copy(s.offsets[end:], list[:min(max(n, usualList), len(list))])
		end = s.pad(end + n)
		s.starts = append(s.starts, uint32(end))
	}
}

// portableWiden turns entries into offsets, and returns the largest entry.
func portableWiden(offsets []uint32, entries []uint16) (largest uint16) {
	for i, e := range entries {
		offsets[i], largest = uint32(e)*rowBytes, max(largest, e)
	}
	return largest
}

// addLists adds a list for each row, of its entries that have this sign and a
// column within the table. It returns how many those are.
func (s *Sparse) addLists(entries []uint16, starts []int32, sign uint16) (found int) {
	for i := range s.rows {
		start := int(s.starts[len(s.starts)-1])
		n := pick(s.offsets[start:], entries[starts[i]:starts[i+1]], sign, uint32(min(s.tableRows, Negative)))
		s.starts = append(s.starts, uint32(s.pad(start+n)))
		found += n
	}
	return found
}

// pick, count and place are the loops over every entry. Inlined, they run out
// of registers.
//
//go:noinline
func pick(offsets []uint32, entries []uint16, sign uint16, columns uint32) (n int) {
	for _, e := range entries {
		column := uint32(e ^ sign)
		offsets[n] = column * rowBytes
		n += int((column - columns) >> 31) // a branch on the sign would be mispredicted
	}
	return n
}

// SetTransposed makes s the transpose of what Set would make of entries with
// this many columns. Its own columns stand for the table's rows from first on.
func (s *Sparse) SetTransposed(entries []uint16, starts []int32, columns, first, tableRows int) {
	n := len(starts) - 1
	require(first >= 0 && first+n <= tableRows && tableRows < 1<<32/rowBytes)
	s.rows, s.tableRows = columns, tableRows

	// A counting sort. It keeps each entry's place in its list from the first
	// pass, so that in the second no entry waits for the one before.
	used := entries[starts[0]:starts[n]]
	s.places, s.byKey = resize(s.places, len(used)), resize(s.byKey, 2*columns)
	clear(s.byKey)
	count(s.places, s.byKey, used)
	s.layOut(len(used))
	places := s.places
	for i := range n {
		row := entries[starts[i]:starts[i+1]]
		place(s.offsets, s.byKey, places, row, uint32(first+i)*rowBytes)
		places = places[len(row):]
	}
}

// key numbers a column's two lists 2×column and, for -1, 2×column + 1.
func key(entry uint16) uint16 { return bits.RotateLeft16(entry, 1) }

//go:noinline
func count(places, lengths []uint32, entries []uint16) {
	places = places[:len(entries)]
	for i, e := range entries {
		places[i] = lengths[key(e)]
		lengths[key(e)] = places[i] + 1
	}
}

// layOut turns the lengths in byKey into the starts of padded lists.
func (s *Sparse) layOut(entries int) {
	s.starts, s.offsets = resize(s.starts, 2*s.rows+1), resize(s.offsets, entries+2*s.rows*listUnit)
	starts, end := s.starts, 0
	for sign := range 2 {
		for column := range s.rows {
			start := &s.byKey[2*column+sign]
			length := int(*start)
			*start, starts[sign*s.rows+column] = uint32(end), uint32(end)
			end = s.pad(end + length)
		}
	}
	starts[2*s.rows] = uint32(end)
	s.signed = starts[s.rows] < uint32(end)
}

//go:noinline
func place(offsets, starts, places []uint32, entries []uint16, offset uint32) {
	places = places[:len(entries)]
	for i, e := range entries {
		offsets[starts[key(e)]+places[i]] = offset
	}
}

// pad finishes a list that ends at n, and returns where the next one starts.
func (s *Sparse) pad(n int) int {
	zeros, tail := uint32(s.tableRows)*rowBytes, s.offsets[n:n+listUnit]
	tail[0], tail[1], tail[2] = zeros, zeros, zeros
	return (n + listUnit - 1) &^ (listUnit - 1)
}

func resize(s []uint32, n int) []uint32 { return slices.Grow(s[:0], n)[:n] }
