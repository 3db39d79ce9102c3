package kernel

import "unsafe"

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Aligned returns n rows of zeros that start on a cache line, or if they are
// many on a huge page. R must hold no pointers.
func Aligned[R any](n int) []R {
	var row R
	size, unit := max(n, 1)*int(unsafe.Sizeof(row)), cacheLine
	if size >= hugePage/4 {
		unit = hugePage
	}
	size = (size + unit - 1) / unit * unit
	raw := make([]byte, size+unit)
	raw = raw[-uintptr(unsafe.Pointer(&raw[0]))%uintptr(unit):][:size]
	if unit == hugePage {
		adviseHugePages(raw)
	}
	return unsafe.Slice((*R)(unsafe.Pointer(&raw[0])), n)
}
