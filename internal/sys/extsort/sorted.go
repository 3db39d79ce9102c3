package extsort

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	minReadBuffer = 2 * fileBlock
	maxReadBuffer = 256 << 10
	minFanIn      = 8
)

// Sorted is a sorted collection of records. Any number of goroutines may read
// it, any number of times.
type Sorted struct {
	opts Options
	runs []run
}

// Open returns the records of files that Sorter.Save wrote, and those of others, as one
// collection. It keeps no file open, so there is nothing to close.
func Open(paths []string, opts Options, others ...*Sorted) (*Sorted, error) {
	s := &Sorted{opts: opts.withDefaults()}
	for _, other := range others {
		s.runs = append(s.runs, other.runs...)
	}
	s.opts.Memory *= 4 // iterators get a quarter of Memory, and here nothing else needs any
	for _, path := range paths {
		r, err := openFileRun(path)
		if err != nil {
			return nil, err
		}
		s.runs = append(s.runs, r)
	}
	return s, nil
}

// Len returns the number of records.
func (s *Sorted) Len() int64 {
	var total int64
	for _, r := range s.runs {
		records, _ := r.size()
		total += records
	}
	return total
}

// Size returns about how many bytes the records take.
func (s *Sorted) Size() int64 {
	var total int64
	for _, r := range s.runs {
		_, size := r.size()
		total += size
	}
	return total
}

// Range returns the records from lo up to, but not including, hi. A nil bound is
// open. Any failure shows in the Iterator's Err, and its Close must be called.
func (s *Sorted) Range(ctx context.Context, lo, hi []byte) *Iterator {
	var inMemory, files []run
	for _, r := range s.runs {
		if _, ok := r.(*fileRun); ok {
			files = append(files, r)
		} else {
			inMemory = append(inMemory, r)
		}
	}
	memory := s.opts.threadMemory()
	bufferSize := func(files int) int {
		return int(min(max(memory/int64(max(files, 1)), minReadBuffer), maxReadBuffer))
	}

	// Where there are more files than buffers, merge groups of them first.
	fanIn := int(max(memory/minReadBuffer, minFanIn))
	passes := &scratch{parent: s.opts.Dir}
	for originals := len(files); len(files) > fanIn; {
		group := files[:min(fanIn, len(files)-fanIn+1)]
		merged, err := passes.writeRun(merge(ctx, group, lo, hi, bufferSize(len(group))))
		if err != nil {
			return &Iterator{err: err, scratch: passes}
		}
		for _, r := range group {
			originals--
			if originals < 0 {
				_ = os.Remove(r.(*fileRun).path) // only frees the disk early; Close removes what is left
			}
		}
		files = append(files[len(group):], merged)
	}
	it := merge(ctx, append(files, inMemory...), lo, hi, bufferSize(len(files)))
	it.scratch = passes
	return it
}

// Ranges calls read for each of the len(cuts)+1 ranges that the ascending cuts
// make, Options.Threads at a time and starting them in order. Range i runs from
// cuts[i-1] up to cuts[i]. Ranges checks and closes the iterators.
func (s *Sorted) Ranges(ctx context.Context, cuts [][]byte, read func(i int, it *Iterator) error) error {
	bounds := slices.Concat([][]byte{nil}, cuts, [][]byte{nil})
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(s.opts.Threads)
	for i := 0; i <= len(cuts) && groupCtx.Err() == nil; i++ {
		group.Go(func() error {
			it := s.Range(groupCtx, bounds[i], bounds[i+1])
			err := it.Err()
			if err == nil {
				err = read(i, it)
			}
			return cmp.Or(it.Err(), err, it.Close())
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// Cuts returns up to n-1 ascending keys that divide the records into ranges of
// about equal size. Records that agree in their first keyLen bytes fall in one
// range. Unlike the records, the cuts depend on memory and timing.
func (s *Sorted) Cuts(n, keyLen int) ([][]byte, error) {
	type sample struct {
		key   []byte
		bytes int64
	}
	const samplesPerRange = 32
	var samples []sample
	total := max(s.Size(), 1)
	for _, r := range s.runs {
		_, size := r.size()
		keys, err := r.sample(1 + int(float64(size)/float64(total)*float64(n*samplesPerRange)) + min(n, samplesPerRange))
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			samples = append(samples, sample{key[:min(len(key), keyLen)], size / int64(len(keys))})
		}
	}
	slices.SortFunc(samples, func(a, b sample) int { return bytes.Compare(a.key, b.key) })

	var cuts [][]byte
	var previous []byte
	var below int64
	for _, sample := range samples {
		if len(cuts) < n-1 && below >= total/int64(n)*int64(len(cuts)+1) && !bytes.Equal(sample.key, previous) {
			previous = bytes.Clone(sample.key)
			cuts = append(cuts, previous)
		}
		below += sample.bytes
	}
	return cuts, nil
}
