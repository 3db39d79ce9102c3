package table

// Signs holds a tensor of 0, 1 and −1 as two sets of bits. Value i is bit i%64 of
// word i/64, and is in one set at most.
type Signs struct {
	Positive, Negative []uint64
}

// size is the number of values.
func (s Signs) size() int { return 64 * len(s.Positive) }

func (s *Signs) empty() { s.Positive, s.Negative = s.Positive[:0], s.Negative[:0] }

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

// signsOfWord is the inverse of wordOfSigns, if there is one.
func signsOfWord(word uint64) (positive, negative byte, ok bool) {
	const lowBits, gather = 0x0101010101010101, 0x0102040810204080
	negative = byte(word >> 7 & lowBits * gather >> 56)
	positive = byte(word&lowBits*gather>>56) &^ negative
	return positive, negative, wordOfSigns(positive, negative) == word
}
