package kernel

// Triples is a set of up to eight patterns of three bytes, which are searched for at once.
type Triples struct {
	// Bit k is set if pattern k takes this low or high half of a byte, for each of its places.
	halves [3][2][16]byte
	// The same for whole bytes.
	bytes [3][256]byte
}

// NewTriples takes, for each place of each pattern, the bytes that may stand there, or
// "" for any. A place also takes the bytes that join the low half of one of its bytes to
// the high half of another: "1A" means no more than that, but "1B" takes "2" and "A" too.
func NewTriples(patterns ...[3]string) *Triples {
	var t Triples
	for k, pattern := range patterns {
		bit := [...]byte{1, 2, 4, 8, 16, 32, 64, 128}[k]
		for place, members := range pattern {
			low, high := &t.halves[place][0], &t.halves[place][1]
			for _, c := range []byte(members) {
				low[c&15] |= bit
				high[c>>4] |= bit
			}
			for i := 0; members == "" && i < 16; i++ {
				low[i] |= bit
				high[i] |= bit
			}
			for c := range 256 {
				t.bytes[place][c] = low[c&15] & high[c>>4]
			}
		}
	}
	return &t
}

// Index returns where the first match begins, or -1.
func (t *Triples) Index(text []byte) int { return t.portableIndex(text, skipTriples(t, text)) }

func (t *Triples) portableIndex(text []byte, from int) int {
	for i := from; i+2 < len(text); i++ {
		if t.bytes[0][text[i]]&t.bytes[1][text[i+1]]&t.bytes[2][text[i+2]] != 0 {
			return i
		}
	}
	return -1
}
