package kernel

import "golang.org/x/sys/unix"

// adviseHugePages asks for pages that need fewer address translations, and that
// the CPU prefetches across. Without them all is merely slower.
func adviseHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
