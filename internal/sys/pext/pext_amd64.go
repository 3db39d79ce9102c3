//go:build !noasm

package pext

import "github.com/klauspost/cpuid/v2"

// zen3 is the first of AMD's families on which the instructions take 3 cycles, not up to 300.
const zen3 = 0x19

// Fast reports whether the CPU does the work itself. If not, the assembly jumps to the portable twins.
var Fast = cpuid.CPU.Has(cpuid.BMI2) && (cpuid.CPU.VendorID == cpuid.Intel || cpuid.CPU.Family >= zen3)

// Extract gathers the bits of each word that the mask selects.
//
//go:noescape
func Extract(dst, src *[4]uint64, mask uint64)

// Deposit spreads the low bits of each word over the mask.
//
//go:noescape
func Deposit(dst, src *[4]uint64, mask uint64)
