package table

// Signs holds a tensor of 0, 1 and −1 as two sets of bits. Value i is bit i%64 of
// word i/64, and is in one set at most.
type Signs struct {
	Positive, Negative []uint64
}

// size is the number of values.
func (s Signs) size() int { return 64 * len(s.Positive) }

// bitsAsBytes turns each bit of a byte into a byte.
var bitsAsBytes = func() (words [256]uint64) {
	for b := range words {
		for i := range 8 {
			words[b] |= uint64(b>>i&1) << (8 * i)
		}
	}
	return words
}()

// expand writes values as bytes, from one up to another. Both are multiples of 8.
func (s Signs) expand(dst []byte, from, to int) {
	positive, negative := Bytes(s.Positive)[from/8:to/8], Bytes(s.Negative)[from/8:to/8]
	for i := range positive {
		le.PutUint64(dst[8*i:], wordOfSigns(positive[i], negative[i]))
	}
}

func wordOfSigns(positive, negative byte) uint64 {
	return bitsAsBytes[positive] | bitsAsBytes[negative]*0xFF
}
