//go:build !noasm

package kernel

import "golang.org/x/sys/cpu"

func accelerated() []*Set {
	x := &cpu.X86
	if !x.HasAVX2 || !x.HasFMA {
		return nil
	}
	if !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512BW {
		return []*Set{avx2}
	}
	if x.HasAVX512BF16 {
		avx512.BF16 = avx512bf16
	}
	return []*Set{avx512, avx2}
}

// signs calls directly, not through a Set, so that its arguments can stay on the stack.
func signs(positive, negative []uint64, values []int8) bool {
	if cpu.X86.HasAVX2 {
		return avx2Signs(positive, negative, values) == 0
	}
	return portableSigns(positive, negative, values)
}

func widen(offsets []uint32, entries []uint16) (largest uint16) {
	n := 0
	if cpu.X86.HasAVX2 {
		n = len(entries) &^ 7
		largest = avx2Widen(offsets[:n], entries[:n])
	}
	return max(largest, portableWiden(offsets[n:], entries[n:]))
}

func usualPieces(found *pieceList, planes *[12]uint64, white, black uint16) int {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT {
		return bmiUsualPieces(found, planes, white, black)
	}
	return 0
}

func acceleratedInt16() []*Int16 {
	switch x := &cpu.X86; {
	case !x.HasAVX2:
		return nil
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW:
		return []*Int16{avx512Int16, avx2Int16}
	}
	return []*Int16{avx2Int16}
}

// skipTriples returns an offset before which no match begins.
func skipTriples(t *Triples, text []byte) int {
	if cpu.X86.HasAVX2 {
		return avx2SkipTriples(&t.halves, text[:max(len(text)-2, 0)&^31])
	}
	return 0
}
