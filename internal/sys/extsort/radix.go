package extsort

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// An entry stands for a record while sorting, so that most comparisons and all
// moves leave the record itself alone.
type entry struct {
	prefix         uint64 // eight bytes of the record, big-endian
	offset, length uint32
}

const (
	entrySize    = 16
	maxDigitBits = 11  // 2,048 counters fit the first-level cache
	smallBucket  = 24  // insertion sort is faster up to here
	maxDepth     = 128 // bounds the recursion on records with a long common start
)

func (e entry) record(data []byte) []byte { return data[e.offset : e.offset+e.length] }

// prefixOf returns the first eight bytes as a number, padded with zeros. Where
// two prefixes differ, they are ordered as their records are.
func prefixOf(record []byte) uint64 {
	if len(record) >= 8 {
		return binary.BigEndian.Uint64(record)
	}
	var padded [8]byte
	copy(padded[:], record)
	return binary.BigEndian.Uint64(padded[:])
}

// sortEntries is a most-significant-digit radix sort of entries whose prefixes
// were taken depth bytes into records that agree up to there.
func sortEntries(entries, spare []entry, data []byte, depth int) {
	if len(entries) <= smallBucket {
		insertionSort(entries, data)
		return
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.prefix ^ entries[0].prefix
	}
	if differing == 0 {
		sortTies(entries, spare, data, depth+8)
		return
	}

	// The digit starts at the first bit that tells entries apart, and is wide
	// enough to leave about one entry in each bucket.
	width := min(bits.Len(uint(len(entries))), maxDigitBits)
	shift := uint(max(bits.Len64(differing)-width, 0)) & 63
	mask := uint64(1)<<width - 1
	var few [256]uint32
	ends := few[:]
	if width > 8 {
		var many [1 << maxDigitBits]uint32
		ends = many[:]
	}
	ends = ends[:mask+1]
	for _, e := range entries {
		ends[e.prefix>>shift&mask]++
	}
	var sum, largest uint32
	for digit, count := range ends {
		ends[digit] = sum
		sum += count
		largest = max(largest, count)
	}
	for _, e := range entries {
		next := &ends[e.prefix>>shift&mask]
		spare[*next] = e
		*next++
	}
	copy(entries, spare)

	if largest <= smallBucket {
		insertionSort(entries, data) // no entry moves beyond its bucket
		return
	}
	var start uint32
	for _, end := range ends {
		if end-start > 1 {
			sortEntries(entries[start:end], spare[start:end], data, depth)
		}
		start = end
	}
}

// sortTies sorts entries whose records agree in their first depth bytes.
func sortTies(entries, spare []entry, data []byte, depth int) {
	if depth >= maxDepth {
		slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.record(data), b.record(data)) })
		return
	}
	for i, e := range entries {
		entries[i].prefix = prefixOf(e.record(data)[min(depth, int(e.length)):])
	}
	sortEntries(entries, spare, data, depth)
}

func insertionSort(entries []entry, data []byte) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0; j-- {
			left := entries[j-1]
			if left.prefix < e.prefix || left.prefix == e.prefix && bytes.Compare(left.record(data), e.record(data)) <= 0 {
				break
			}
			entries[j] = left
		}
		entries[j] = e
	}
}
