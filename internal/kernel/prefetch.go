//go:build !noasm && (amd64 || arm64)

package kernel

import "unsafe"

// Prefetch starts to load the cache line at an address, and does not wait for it.
//
//go:noescape
func Prefetch(address unsafe.Pointer)
