// Package extsort sorts byte records in bytewise order within a memory limit.
//
// Each Writer sorts a few megabytes at a time, which stay in the CPU's cache,
// and keeps them as a small run in memory. When memory is full, writers merge
// those runs into files. Reading merges whatever runs there are, over any range
// of keys, so several ranges can be read at once. Equal records are all kept.
//
// The parts also work across processes: Sorter.Save leaves the records in
// files, and Open reads any number of such files as one sorted whole.
//
// Records that begin with a hash need no merging: see Dealer.
package extsort

import (
	"context"
	"runtime"
	"sync"
)

// Options set the resources of a sort. The zero value works.
type Options struct {
	// Memory bounds all buffers together, in bytes; the default is 1 GiB. It
	// assumes at most Threads writers or iterators at a time, each of which
	// needs about 512 KiB at least. A longer record comes on top.
	Memory int64
	// Threads is how many writers or iterators work at once; the default is
	// the number of cores.
	Threads int
	// Dir is where a temporary folder is made if memory does not suffice; the
	// default is the system's place for temporary files.
	Dir string
}

func (o Options) withDefaults() Options {
	if o.Memory <= 0 {
		o.Memory = 1 << 30
	}
	if o.Threads <= 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	return o
}

// threadMemory is one writer's or iterator's share. Together they get a quarter
// of the memory, and the runs in memory get the rest.
func (o Options) threadMemory() int64 { return o.Memory / 4 / int64(o.Threads) }

const (
	minChunk = 64 << 10
	maxChunk = 2 << 20
)

// A Sorter collects records from any number of Writers.
type Sorter struct {
	opts      Options
	scratch   *scratch
	chunkSize int
	capacity  int64 // bytes that chunks may take

	mu        sync.Mutex
	spilled   sync.Cond // signalled when a spill ends
	allocated int64     // bytes in chunks, free or not
	free      [][]byte
	inMemory  []*memoryRun
	onDisk    []run
	spills    int // in progress
	err       error
}

// New returns an empty Sorter. Its Close must be called.
func New(opts Options) *Sorter {
	opts = opts.withDefaults()
	s := &Sorter{
		opts:      opts,
		scratch:   &scratch{parent: opts.Dir},
		chunkSize: int(min(max(opts.threadMemory()/4, minChunk), maxChunk)),
		capacity:  opts.Memory - opts.Memory/4,
	}
	s.spilled.L = &s.mu
	return s
}

// Finish returns the records of all writers, which must have been flushed. No
// record may be added afterwards. The result is valid until the Sorter's Close.
func (s *Sorter) Finish() (*Sorted, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return nil, s.err
	}
	runs := s.onDisk
	for _, r := range s.inMemory {
		runs = append(runs, r)
	}
	s.free, s.inMemory, s.onDisk = nil, nil, nil
	return &Sorted{opts: s.opts, runs: runs}, nil
}

// InMemory returns the bytes that the records take, and whether they are all in memory.
// If so, the result of Finish stays valid after Close.
func (s *Sorter) InMemory() (bytes int64, all bool) { return s.allocated, len(s.onDisk) == 0 }

// Close removes the temporary files. Writers and iterators must have stopped.
func (s *Sorter) Close() error {
	s.free, s.inMemory, s.onDisk = nil, nil, nil
	return s.scratch.remove()
}

// takeChunk returns an empty buffer for size bytes, spilling runs to make room.
// Chunks are reused because garbage would double the memory in use.
func (s *Sorter) takeChunk(ctx context.Context, size int) ([]byte, error) {
	size = max(size, s.chunkSize)
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil {
		switch last := len(s.free) - 1; {
		case last >= 0 && size == s.chunkSize:
			chunk := s.free[last]
			s.free[last], s.free = nil, s.free[:last]
			return chunk, nil
		case s.allocated+int64(size) <= s.capacity, last < 0 && len(s.inMemory) == 0 && s.spills == 0:
			s.allocated += int64(size)
			s.mu.Unlock()
			chunk := make([]byte, 0, size)
			s.mu.Lock()
			return chunk, nil
		case last >= 0: // give up a free chunk to make room for a long record
			s.allocated -= int64(s.chunkSize)
			s.free[last], s.free = nil, s.free[:last]
		case len(s.inMemory) > 0:
			s.spill(ctx)
		default:
			s.spilled.Wait()
		}
	}
	return nil, s.err
}

// spill merges one thread's share of the runs in memory into a file. It is
// called with s.mu held and releases it meanwhile, so that other writers can
// spill their shares too.
func (s *Sorter) spill(ctx context.Context) {
	var runs []run
	var chunks [][]byte
	for size := int64(0); len(s.inMemory) > 0 && size <= s.capacity/int64(s.opts.Threads); {
		last := len(s.inMemory) - 1
		r := s.inMemory[last]
		s.inMemory[last], s.inMemory = nil, s.inMemory[:last]
		runs, chunks = append(runs, r), append(chunks, r.data)
		size += int64(cap(r.data))
	}
	s.spills++
	s.mu.Unlock()
	file, err := s.scratch.writeRun(merge(ctx, runs, nil, nil, 0))
	s.mu.Lock()
	s.spills--
	s.spilled.Broadcast()
	if err != nil {
		if s.err == nil {
			s.err = err
		}
		return
	}
	s.onDisk = append(s.onDisk, file)
	for _, chunk := range chunks {
		if cap(chunk) == s.chunkSize {
			s.free = append(s.free, chunk[:0])
		} else {
			s.allocated -= int64(cap(chunk))
		}
	}
}

func (s *Sorter) keep(r *memoryRun) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inMemory = append(s.inMemory, r)
}
