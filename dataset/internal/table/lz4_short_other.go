//go:build noasm || !amd64

package table

func emitShort(dst, src []byte, matches []uint32, from int) (used, written, word int) {
	return portableShort(dst, src, matches, from)
}
