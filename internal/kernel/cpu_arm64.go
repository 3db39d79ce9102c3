//go:build !noasm

package kernel

// Every 64-bit Arm that Go runs on has NEON.
func accelerated() []*Set { return []*Set{neon} }

func signs(positive, negative []uint64, values []int8) bool {
	return portableSigns(positive, negative, values)
}

func acceleratedInt16() []*Int16 { return []*Int16{neonInt16} }

func widen(offsets []uint32, entries []uint16) uint16 { return portableWiden(offsets, entries) }

func usualPieces(*pieceList, *[12]uint64, uint16, uint16) int { return 0 }

func skipTriples(*Triples, []byte) int { return 0 }
