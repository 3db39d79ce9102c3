package table

import "errors"

// We write strings and lists with 32-bit offsets. pandas and Polars write
// 64-bit offsets, and Polars views of strings.

// readOffsets fills in c.Offsets from a buffer of either width.
func (r *batchReader) readOffsets(c *Column, rows int, stored *arrowColumn, s *Scratch) (err error) {
	width := 4
	if stored.kind == kindLargeString || stored.kind == kindLargeList {
		width = 8
	}
	s.bitmap, err = r.inflate(s.bitmap, stored.offsets, width*(rows+1))
	if err != nil {
		return err
	}
	c.Offsets = Resize(c.Offsets, rows+1)
	if width == 4 {
		copy(Bytes(c.Offsets), s.bitmap)
	} else {
		for i := range c.Offsets {
			c.Offsets[i] = int32(min(le.Uint64(s.bitmap[8*i:]), maxBuffer))
		}
	}
	for i := range rows {
		if c.Offsets[i] < 0 || c.Offsets[i] > c.Offsets[i+1] {
			return errors.New("offsets out of order")
		}
	}
	return nil
}

// readViews reads strings of which each has 16 bytes: its length, and then its
// text if that fits, or else a prefix, a buffer's number and a place in that.
func (r *batchReader) readViews(c *Column, rows int, stored *arrowColumn) error {
	views, err := r.inflate(nil, stored.values, 16*rows)
	buffers := make([][]byte, len(stored.texts))
	for i := 0; i < len(buffers) && err == nil; i++ {
		buffers[i], err = r.inflate(nil, stored.texts[i], r.inflatedSize(stored.texts[i]))
	}
	if err != nil {
		return err
	}
	c.Reset()
	for ; len(views) > 0; views = views[16:] {
		length, text := le.Uint32(views), views[4:16]
		if length > 12 {
			text = buffers[le.Uint32(views[8:])][le.Uint32(views[12:]):]
		}
		if int(length) > len(text) || len(c.Data)+int(length) > maxBuffer {
			return errors.New("a string is out of bounds")
		}
		c.Data = append(c.Data, text[:length]...)
		c.EndString()
	}
	return nil
}

func (r *batchReader) inflatedSize(stored []byte) int {
	switch {
	case r.decode == nil || len(stored) == 0:
		return len(stored)
	case int64(le.Uint64(stored)) == -1: // left uncompressed
		return len(stored) - 8
	}
	return int(le.Uint64(stored))
}
