//go:build !noasm

package kernel

// Every 64-bit Arm that Go runs on has NEON.
func accelerated() []*Set { return []*Set{neon} }
