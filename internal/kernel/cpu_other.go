//go:build noasm || !(amd64 || arm64)

package kernel

func accelerated() []*Set { return nil }

func signs(positive, negative []uint64, values []int8) bool {
	return portableSigns(positive, negative, values)
}

func acceleratedInt16() []*Int16 { return nil }

func widen(offsets []uint32, entries []uint16) uint16 { return portableWiden(offsets, entries) }

func usualPieces(*pieceList, *[12]uint64, uint16, uint16) int { return 0 }

func skipTriples(*Triples, []byte) int { return 0 }
