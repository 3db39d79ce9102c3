//go:build noasm || !amd64

package pext

// Fast reports whether the CPU does the work itself.
const Fast = false

// Extract gathers the bits of each word that the mask selects.
func Extract(dst, src *[4]uint64, mask uint64) { portableExtract(dst, src, mask) }

// Deposit spreads the low bits of each word over the mask.
func Deposit(dst, src *[4]uint64, mask uint64) { portableDeposit(dst, src, mask) }
