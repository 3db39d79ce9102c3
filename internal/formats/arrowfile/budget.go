package arrowfile

import "github.com/apache/arrow/go/v16/arrow/memory"

// A budget is an allocator that panics once it has given out left bytes.
// Sizes come from the file, and a damaged one may ask for any amount.
type budget struct {
	memory.GoAllocator
	left int
	// exceeded outlives the panic, of which Arrow keeps only the text.
	exceeded bool
}

func (b *budget) Allocate(size int) []byte {
	if b.left -= size; size < 0 || b.left < 0 {
		b.exceeded = true
		panic(errLargeBatch)
	}
	return b.GoAllocator.Allocate(size)
}

func (b *budget) Reallocate(size int, old []byte) []byte {
	grown := b.Allocate(size)
	copy(grown, old)
	return grown
}
