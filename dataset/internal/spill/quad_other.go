//go:build noasm || !amd64

package spill

func extract(dst, src *quad, mask uint64) { portableExtract(dst, src, mask) }
func deposit(dst, src *quad, mask uint64) { portableDeposit(dst, src, mask) }
