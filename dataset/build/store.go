package build

import (
	"sync"

	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/internal/sys/extsort"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// maxRereadInput is the most bytes of input that are read again after an interrupt.
// What is read from a larger input is always saved in the work folder.
const maxRereadInput = 256 << 20

// A store holds in memory what the tasks of a local build pass to later ones, in place
// of files in the work folder. The zero store has no room, as a staged build needs.
type store struct {
	memory int64 // of the whole build
	least  int64 // that a task needs
	room   int64 // the part of memory that the store may take

	mu    sync.Mutex
	used  int64
	slab  []byte                         // counted as used, and not yet given out
	runs  map[string][]heldRuns          // by phase
	dealt map[string][]extsort.DealtFile // by phase
}

type heldRuns struct {
	*extsort.Sorted
	bytes int64
}

// init leaves a quarter of the memory to the tasks, and no less than one of them needs.
func (s *store) init(memory, least int64) {
	s.memory, s.least, s.room = memory, least, memory-max(memory/4, least)
	s.runs, s.dealt = map[string][]heldRuns{}, map[string][]extsort.DealtFile{}
}

func (s *store) free() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.room - s.used
}

// deduct takes a task's share of what the store holds from its memory.
func (s *store) deduct(r stage.Resources) stage.Resources {
	if used := s.room - s.free(); used > 0 {
		r.Memory = max(int64(float64(r.Memory)*float64(s.memory-used)/float64(s.memory)), min(r.Memory, s.least))
	}
	return r
}

// holdRuns takes over a sorter's records, if it has spilled none and they fit.
func (s *store) holdRuns(phase string, sorter *extsort.Sorter) (held bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	bytes, all := sorter.InMemory()
	if !all || s.used+bytes > s.room {
		return false, nil
	}
	sorted, err := sorter.Finish()
	if err == nil {
		s.used, s.runs[phase] = s.used+bytes, append(s.runs[phase], heldRuns{sorted, bytes})
	}
	return true, err
}

func (s *store) runsOf(phase string) (runs []*extsort.Sorted) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.runs[phase] {
		runs = append(runs, r.Sorted)
	}
	return runs
}

// dropRuns frees the runs of a phase, once the next one has read them.
func (s *store) dropRuns(phase string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.runs[phase] {
		s.used -= r.bytes
	}
	delete(s.runs, phase)
}

// allocate returns memory for a dealt file, or nil if the store is full. It cuts that from
// ever larger slabs, as huge pages take the kernel far less time to hand out.
func (s *store) allocate(size int) (content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.slab) < size {
		grow := min(max(int64(size), s.used/4), s.room-s.used)
		if grow < int64(size) {
			return nil
		}
		s.used, s.slab = s.used+grow, kernel.Aligned[byte](int(grow))
	}
	content, s.slab = s.slab[:size:size], s.slab[size:]
	return content
}

func (s *store) holdDealt(phase string, file extsort.DealtFile) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dealt[phase] = append(s.dealt[phase], file)
}

func (s *store) dealtOf(phase string) []extsort.DealtFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dealt[phase]
}
