//go:build !noasm

package spill

import "golang.org/x/sys/cpu"

// hasBMI2 is read by the assembly, which otherwise jumps to the portable twins.
var hasBMI2 = cpu.X86.HasBMI2 //nolint:unused

//go:noescape
func extract(dst, src *quad, mask uint64)

//go:noescape
func deposit(dst, src *quad, mask uint64)
