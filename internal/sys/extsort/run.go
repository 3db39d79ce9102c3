package extsort

import (
	"bytes"
	"encoding/binary"
	"sort"
)

// A run is a sorted sequence of framed records with a sparse index.
type run interface {
	// size returns the number of records, and their bytes with framing.
	size() (records, bytes int64)
	// open returns a source of at least the records from lo up to hi.
	open(lo, hi []byte, bufferSize int) (source, error)
	// sample returns up to n evenly spaced keys.
	sample(n int) ([][]byte, error)
}

// A source yields whole framed records a block at a time, and then nothing. A
// block is valid until the next call.
type source interface {
	nextBlock() ([]byte, error)
}

// appendFrame appends a record after its length.
func appendFrame(dst, record []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(record))), record...)
}

// cutFrame splits the first record from a block that is not empty.
func cutFrame(block []byte) (record, rest []byte, ok bool) {
	length, width := uint64(block[0]), 1
	if length >= 0x80 {
		length, width = binary.Uvarint(block)
	}
	if width <= 0 || length > uint64(len(block)-width) {
		return nil, nil, false
	}
	end := width + int(length)
	return block[width:end:end], block[end:], true
}

// memoryBlock is small so that a merge can keep a block of every run in cache.
const memoryBlock = 2 << 10

// A memoryRun is a run in one chunk of memory.
type memoryRun struct {
	data    []byte
	starts  []uint32 // of each block, then len(data)
	records int
}

// newMemoryRun copies the records of sorted entries from data into chunk.
func newMemoryRun(chunk []byte, entries []entry, data []byte) *memoryRun {
	starts := make([]uint32, 0, len(data)/memoryBlock+2)
	blockEnd := 0
	for _, e := range entries {
		if len(chunk) >= blockEnd {
			starts = append(starts, uint32(len(chunk)))
			blockEnd = len(chunk) + memoryBlock
		}
		chunk = appendFrame(chunk, e.record(data))
	}
	return &memoryRun{data: chunk, starts: append(starts, uint32(len(chunk))), records: len(entries)}
}

func (r *memoryRun) size() (records, bytes int64) { return int64(r.records), int64(len(r.data)) }

func (r *memoryRun) firstOfBlock(i int) []byte {
	record, _, _ := cutFrame(r.data[r.starts[i]:])
	return record
}

func (r *memoryRun) open(lo, _ []byte, _ int) (source, error) {
	after := sort.Search(len(r.starts)-1, func(i int) bool { return bytes.Compare(r.firstOfBlock(i), lo) >= 0 })
	return &memorySource{data: r.data, starts: r.starts[max(after-1, 0):]}, nil
}

func (r *memoryRun) sample(n int) ([][]byte, error) {
	blocks := len(r.starts) - 1
	keys := make([][]byte, min(n, blocks))
	for i := range keys {
		record := r.firstOfBlock((2*i + 1) * blocks / (2 * len(keys)))
		keys[i] = record[:min(len(record), indexKeySize)]
	}
	return keys, nil
}

type memorySource struct {
	data    []byte
	starts  []uint32
	touched byte
}

func (s *memorySource) nextBlock() ([]byte, error) {
	if len(s.starts) < 2 {
		return nil, nil
	}
	block := s.data[s.starts[0]:s.starts[1]]
	s.starts = s.starts[1:]
	// The hardware cannot prefetch for hundreds of runs. Reading a byte of each
	// cache line now overlaps the misses that the merge would meet one by one.
	touched := s.touched
	for i := 0; i < min(len(block), 2*memoryBlock); i += 64 {
		touched += block[i]
	}
	s.touched = touched
	return block, nil
}
