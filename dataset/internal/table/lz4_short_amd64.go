//go:build !noasm

package table

// emitShort is portableShort in assembly, which keeps everything in registers.
//
//go:noescape
func emitShort(dst, src []byte, matches []uint32, from int) (used, written, word int)
