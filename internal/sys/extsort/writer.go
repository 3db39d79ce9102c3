package extsort

import (
	"context"
	"encoding/binary"
	"slices"
)

// maxRecord keeps offsets within 32 bits.
const maxRecord = 1 << 30

// A Writer adds records to a Sorter. It belongs to one goroutine, which does
// the sorting and spilling: use one Writer for each core, and keep it for long.
type Writer struct {
	ctx     context.Context
	sorter  *Sorter
	data    []byte // framed records, in the order they came
	entries []entry
	spare   []entry
}

// NewWriter returns a Writer that fails once ctx is cancelled.
func (s *Sorter) NewWriter(ctx context.Context) *Writer {
	return &Writer{ctx: ctx, sorter: s}
}

// Add copies a record into the sort.
func (w *Writer) Add(record []byte) error {
	size := w.sorter.chunkSize
	if len(w.data)+binary.MaxVarintLen32+len(record) > size || len(w.entries) >= size/entrySize {
		if len(record) > maxRecord {
			return tooLong(record)
		}
		if err := w.Flush(); err != nil {
			return err
		}
	}
	if w.data == nil {
		w.data = make([]byte, 0, size)
	}
	w.data = appendFrame(w.data, record)
	w.entries = append(w.entries, entry{
		prefix: prefixOf(record),
		offset: uint32(len(w.data) - len(record)),
		length: uint32(len(record)),
	})
	return nil
}

// Flush hands the buffered records to the Sorter. Call it after the last Add.
func (w *Writer) Flush() error {
	if err := w.ctx.Err(); err != nil || len(w.entries) == 0 {
		return err
	}
	chunk, err := w.sorter.takeChunk(w.ctx, len(w.data))
	if err != nil {
		return err
	}
	w.spare = slices.Grow(w.spare[:0], len(w.entries))[:len(w.entries)]
	sortEntries(w.entries, w.spare, w.data, 0)
	w.sorter.keep(newMemoryRun(chunk, w.entries, w.data))
	w.data, w.entries = w.data[:0], w.entries[:0]
	if cap(w.data) > w.sorter.chunkSize {
		w.data = nil
	}
	return nil
}
