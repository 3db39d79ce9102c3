//go:build noasm || !(amd64 || arm64)

package kernel

import "unsafe"

// Prefetch does nothing without assembly.
func Prefetch(unsafe.Pointer) {}
