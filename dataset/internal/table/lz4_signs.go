package table

// signCompressor writes the LZ4 of a tensor from its Signs, which are an eighth
// of its size. It looks for an earlier copy of each 64 values, failing that of each
// 32, and then of each 8.
type signCompressor struct {
	// Where each was last, counted in its own size.
	planes, halves, rows [1 << lz4HashBits]uint16

	block Signs
	dst   []byte
	n     int // bytes written
	done  int // values that they stand for
}

// appendFrame appends the tensor's bytes to dst as one LZ4 frame.
func (z *signCompressor) appendFrame(dst []byte, s Signs) []byte {
	return appendFrame(dst, s.size(), func(dst []byte, from, to int) uint32 {
		// A cleared entry points at the start, which is as good a guess as any.
		*z = signCompressor{block: Signs{s.Positive[from/64 : to/64], s.Negative[from/64 : to/64]}, dst: dst}
		z.matchPlanes()
		z.putLiterals(to-from, 0)
		if z.n >= to-from {
			s.expand(dst, from, to)
			return uint32(to-from) | lz4Stored
		}
		return uint32(z.n)
	})
}

// matchPlanes leaves the last plane, because a block must end in literals.
func (z *signCompressor) matchPlanes() {
	positive := z.block.Positive[:len(z.block.Positive)-1]
	negative := z.block.Negative[:len(positive)]
	for i := range positive {
		slot := &z.planes[hashWord(positive[i]+3*negative[i])]
		earlier := int(*slot)
		*slot = uint16(i)
		if (positive[i]^positive[earlier])|(negative[i]^negative[earlier]) != 0 || !inWindow(64*(i-earlier)) {
			z.matchHalves(i)
		} else if z.done == 64*i {
			le.PutUint32(z.dst[z.n:], longMatch(64*(i-earlier), 64))
			z.n, z.done = z.n+4, z.done+64
		} else {
			z.putMatch(64*i, 64*(i-earlier), 64)
		}
	}
}

func (z *signCompressor) matchHalves(plane int) {
	positive, negative := Values[uint32](Bytes(z.block.Positive)), Values[uint32](Bytes(z.block.Negative))
	for i := 2 * plane; i < 2*plane+2; i++ {
		slot := &z.halves[hashWord(uint64(positive[i])|uint64(negative[i])<<32)]
		earlier := int(*slot)
		*slot = uint16(i)
		if (positive[i]^positive[earlier])|(negative[i]^negative[earlier]) != 0 || !inWindow(32*(i-earlier)) {
			z.matchRows(i)
		} else if z.done == 32*i {
			le.PutUint32(z.dst[z.n:], longMatch(32*(i-earlier), 32))
			z.n, z.done = z.n+4, z.done+32
		} else {
			z.putMatch(32*i, 32*(i-earlier), 32)
		}
	}
}

func (z *signCompressor) matchRows(half int) {
	positive, negative := Bytes(z.block.Positive), Bytes(z.block.Negative)
	for i := 4 * half; i < 4*half+4; i++ {
		slot := &z.rows[hashWord(uint64(positive[i])|uint64(negative[i])<<8)]
		earlier := int(*slot)
		*slot = uint16(i)
		if (positive[i]^positive[earlier])|(negative[i]^negative[earlier]) != 0 || !inWindow(8*(i-earlier)) {
			continue // it joins the literals before the next match
		}
		if z.done == 8*i {
			le.PutUint32(z.dst[z.n:], uint32(8*(i-earlier))<<8|(8-lz4MinMatch))
			z.n, z.done = z.n+3, z.done+8
		} else {
			z.putMatch(8*i, 8*(i-earlier), 8)
		}
	}
}

func inWindow(offset int) bool { return uint(offset-1) < lz4Window }

// longMatch is the four bytes of a sequence without literals, for lengths from 19 to 273.
func longMatch(offset, length int) uint32 {
	return 0x0F | uint32(offset)<<8 | uint32(length-lz4MinMatch-15)<<24
}

// putMatch writes any match, after the literals that wait.
func (z *signCompressor) putMatch(start, offset, length int) {
	z.putLiterals(start, length-lz4MinMatch)
	le.PutUint16(z.dst[z.n:], uint16(offset))
	z.n, z.done = putLength(z.dst, z.n+2, length-lz4MinMatch), start+length
}

func (z *signCompressor) putLiterals(end, extra int) {
	z.n = putToken(z.dst, z.n, end-z.done, extra)
	z.block.expand(z.dst[z.n:], z.done, end)
	z.n += end - z.done
}
