package table

import "unsafe"

const blockPlanes = lz4BlockSize / 64

// signCompressor writes the LZ4 of a tensor from its Signs, which are an eighth
// of its size. It looks for an earlier copy of each 64 values, failing that of each
// 32, and then of each 8.
type signCompressor struct {
	// Where each was last, counted in its own size.
	planes, halves, rows [1 << lz4HashBits]uint16

	// A copy of the block. In arrays of a fixed size, a look-up needs no check of bounds.
	positive, negative [blockPlanes]uint64

	block Signs
	dst   []byte
	n     int // bytes written
	done  int // values that they stand for
}

// appendFrame appends the tensor's bytes to dst as one LZ4 frame.
func (z *signCompressor) appendFrame(dst []byte, s Signs) []byte {
	return appendFrame(dst, s.size(), func(dst []byte, from, to int) uint32 {
		// A cleared entry points at the start, which is as good a guess as any.
		clear(z.planes[:])
		clear(z.halves[:])
		clear(z.rows[:])
		z.block, z.dst, z.n, z.done = Signs{s.Positive[from/64 : to/64], s.Negative[from/64 : to/64]}, dst, 0, 0
		copy(z.positive[:], z.block.Positive)
		copy(z.negative[:], z.block.Negative)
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
	for plane := range min(uint(len(z.block.Positive)-1), blockPlanes) {
		positive, negative := z.positive[plane], z.negative[plane]
		earlier := swap(&z.planes, positive+3*negative, plane) % blockPlanes
		switch offset := 64 * (plane - earlier); {
		case (positive^z.positive[earlier])|(negative^z.negative[earlier]) != 0 || !inWindow(offset):
			z.matchHalves(plane)
		case z.done == int(64*plane):
			z.putBare(longMatch(offset, 64), 4, 64)
		default:
			z.putMatch(int(64*plane), int(offset), 64)
		}
	}
}

func (z *signCompressor) matchHalves(plane uint) {
	for half := 2 * plane; half < 2*plane+2; half++ {
		both := z.half(half)
		earlier := swap(&z.halves, both, half)
		switch offset := 32 * (half - earlier); {
		case both != z.half(earlier) || !inWindow(offset):
			z.matchRows(half)
		case z.done == int(32*half):
			z.putBare(longMatch(offset, 32), 4, 32)
		default:
			z.putMatch(int(32*half), int(offset), 32)
		}
	}
}

func (z *signCompressor) matchRows(half uint) {
	for row := 4 * half; row < 4*half+4; row++ {
		both := z.row(row)
		earlier := swap(&z.rows, both, row)
		switch offset := 8 * (row - earlier); {
		case both != z.row(earlier) || !inWindow(offset): // it joins the literals before the next match
		case z.done == int(8*row):
			z.putBare(uint32(offset)<<8|(8-lz4MinMatch), 3, 8)
		default:
			z.putMatch(int(8*row), int(offset), 8)
		}
	}
}

// swap notes where some bits are, and returns where the last with their hash were.
func swap(seen *[1 << lz4HashBits]uint16, bits uint64, at uint) uint {
	slot := &seen[hashWord(bits)]
	earlier := *slot
	*slot = uint16(at)
	return uint(earlier)
}

func (z *signCompressor) half(i uint) uint64 {
	type halves = [2 * blockPlanes]uint32
	i %= 2 * blockPlanes
	return uint64((*halves)(unsafe.Pointer(&z.positive))[i]) | uint64((*halves)(unsafe.Pointer(&z.negative))[i])<<32
}

func (z *signCompressor) row(i uint) uint64 {
	type rows = [8 * blockPlanes]uint8
	i %= 8 * blockPlanes
	return uint64((*rows)(unsafe.Pointer(&z.positive))[i]) | uint64((*rows)(unsafe.Pointer(&z.negative))[i])<<8
}

func inWindow(offset uint) bool { return offset-1 < lz4Window }

// longMatch is the four bytes of a sequence without literals, for lengths from 19 to 273.
func longMatch(offset, length uint) uint32 {
	return 0x0F | uint32(offset)<<8 | uint32(length-lz4MinMatch-15)<<24
}

// putBare writes a sequence without literals, of size bytes, that stands for so many values.
func (z *signCompressor) putBare(sequence uint32, size, values int) {
	le.PutUint32(z.dst[z.n:z.n+4], sequence)
	z.n, z.done = z.n+size, z.done+values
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
