package search

import (
	"math"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/kernel"
)

// A bound says how a stored value relates to the true one.
type bound uint8

const (
	lowerBound bound = 1 << iota
	upperBound
	exact = lowerBound | upperBound
)

// An entry is what an earlier visit found out about a position.
type entry struct {
	move        board.Move
	value, eval int16
	depth       uint8
	bound       bound // 0 for a position that was not found
}

// cutsOff reports whether the entry's bound makes its value the result for the window.
func (e entry) cutsOff(value, alpha, beta int) bool {
	return e.bound == exact || e.bound == lowerBound && value >= beta || e.bound == upperBound && value <= alpha
}

// A slot holds an entry without a lock. Its key is 48 bits of the hash and 16
// of the generation, XORed with the data, so that halves written by two threads
// match no position.
type slot struct{ key, data uint64 }

// table is the transposition table that all threads share. Each search is a
// generation, and entries older than the oldest valid one count as absent: that
// is how it is cleared without being touched.
type table struct {
	slots              []slot
	generation, oldest uint16
	shared             bool // among several threads
}

func newTable(mebibytes int, shared bool) table {
	const slotBytes, pageBytes = 16, 4096
	t := table{slots: kernel.Aligned[slot](mebibytes << 20 / slotBytes), oldest: 1, shared: shared}
	// Touch the memory now: page faults would make the first search five times slower.
	for i := 0; i < len(t.slots); i += pageBytes / slotBytes {
		t.slots[i].data = 0
	}
	return t
}

func (t *table) age() {
	if t.generation < math.MaxUint16 {
		t.generation++
	}
}

func (t *table) clear() {
	// The slots are zeroed long before the generation counter overflows. That happens only here, so that
	// no result depends on the searches before a clear.
	if t.generation > math.MaxUint16/2 {
		clear(t.slots)
		t.generation = 0
	}
	t.oldest = t.generation + 1
}

func (t *table) slot(hash uint64) *slot {
	index, _ := bits.Mul64(hash, uint64(len(t.slots)))
	return &t.slots[index]
}

// prefetch starts to fetch a slot, which is seldom in the cache.
func (t *table) prefetch(hash uint64) { kernel.Prefetch(unsafe.Pointer(t.slot(hash))) }

func (s *slot) load() (key, data uint64) {
	data = atomic.LoadUint64(&s.data)
	return atomic.LoadUint64(&s.key) ^ data, data
}

func (t *table) probe(hash uint64) entry {
	key, data := t.slot(hash).load()
	if key>>16 != hash<<16>>16 || uint16(key) < t.oldest {
		return entry{}
	}
	return entry{board.Move(data), int16(data >> 16), int16(data >> 32), uint8(data >> 48), bound(data >> 56)}
}

func (t *table) store(hash uint64, e entry) {
	s := t.slot(hash)
	key, old := s.load()
	if uint16(key) == t.generation && e.bound != exact && e.depth+ttReplaceSlack < uint8(old>>48) {
		return
	}
	data := uint64(e.move) | uint64(uint16(e.value))<<16 | uint64(uint16(e.eval))<<32 | uint64(e.depth)<<48 | uint64(e.bound)<<56
	key = (hash<<16 | uint64(t.generation)) ^ data
	if !t.shared {
		*s = slot{key, data} // on x86, an atomic store waits for all earlier ones
		return
	}
	atomic.StoreUint64(&s.data, data)
	atomic.StoreUint64(&s.key, key)
}

func (t *table) permille() (used int) {
	for i := range 1000 {
		if key, _ := t.slots[i].load(); uint16(key) == t.generation {
			used++
		}
	}
	return used
}
