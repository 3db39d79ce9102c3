package loader

import (
	"sync"
	"unsafe"

	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// records holds a piece's samples in records of one size, so that a sample is
// fetched from one place in memory, which is known without a look at any other.
// Inputs are copied with all of their room, as a length that varies is mispredicted.
type records struct {
	data []uint32
	size int // of a record, in words
	// A record has the number of inputs, this many targets and end targets, and then the inputs.
	targets, endTargets int
	situations          []features.Situation
}

func (r *records) set(b *backend.Batch, memory *arena) {
	longest, n := 0, max(b.Len(), 1)
	for i := range b.Len() {
		longest = max(longest, len(b.Sample(i)))
	}
	r.targets, r.endTargets = len(b.Targets)/n, len(b.EndTargets)/n
	r.size = 1 + r.targets + r.endTargets + longest/2 + 1
	r.situations = append(r.situations[:0], b.Situations...)
	r.data = memory.take(b.Len() * r.size)
	for i := range b.Len() {
		count, targets, inputs := r.at(i)
		*count = uint32(b.Starts[i+1] - b.Starts[i])
		for k := range r.targets {
			targets[k] = b.Targets[i*r.targets+k]
		}
		for k := range r.endTargets {
			targets[r.targets+k] = b.EndTargets[i*r.endTargets+k]
		}
		copy(inputs, b.Inputs[b.Starts[i]:])
	}
}

// at returns the parts of record i, with all its room for inputs.
func (r *records) at(i int) (count *uint32, targets []float32, inputs []uint16) {
	record, floats := r.data[i*r.size:][:r.size], r.targets+r.endTargets
	return &record[0], unsafe.Slice((*float32)(unsafe.Pointer(&record[1])), floats),
		unsafe.Slice((*uint16)(unsafe.Pointer(&record[1+floats])), 2*(r.size-1-floats))
}

// prefetch asks for the start of record i, and for its end. The CPU foresees the rest of a long one.
func (r *records) prefetch(i int) {
	const lineWords = 16
	for word := 0; word < min(r.size-lineWords/2, 4*lineWords); word += lineWords {
		kernel.Prefetch(unsafe.Pointer(&r.data[i*r.size+word]))
	}
	kernel.Prefetch(unsafe.Pointer(&r.data[(i+1)*r.size-1]))
}

func (r *records) appendTo(b *backend.Batch, i int) {
	count, targets, inputs := r.at(i)
	b.Inputs = append(b.Inputs, inputs...)[:len(b.Inputs)+int(*count)]
	b.EndSample(targets[:r.targets]...)
	if r.endTargets > 0 {
		b.EndTargets = append(b.EndTargets, targets[r.targets:]...)
	}
	if len(r.situations) > 0 {
		b.Situations = append(b.Situations, r.situations[i])
	}
}

// slabWords is what an arena allocates at a time, unless the pieces are tiny or larger: four huge pages.
const slabWords = 2 << 20

// An arena hands out a window's memory from huge pages. With small ones, nearly
// every sample would begin with a walk through the page tables.
type arena struct {
	mutex         sync.Mutex
	slabs         [][]uint32
	current, used int
}

func (a *arena) reset() { a.current, a.used = 0, 0 }

func (a *arena) take(words int) []uint32 {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for ; a.current < len(a.slabs) && a.used+words > len(a.slabs[a.current]); a.current++ {
		a.used = 0
	}
	if a.current == len(a.slabs) {
		// Spare room lets it serve the next window too, whose pieces are a little different.
		a.slabs = append(a.slabs, kernel.Aligned[uint32](max(words+words/8, min(32*words, slabWords))))
	}
	a.used += words
	return a.slabs[a.current][a.used-words : a.used]
}
