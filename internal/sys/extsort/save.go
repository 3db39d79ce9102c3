package extsort

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Save is Finish for records that another process will read: it writes what is
// in memory to disk, on every thread, and returns the paths of all run files,
// for Open. They lie in a new folder within Options.Dir, which Close then leaves
// alone.
func (s *Sorter) Save(ctx context.Context) ([]string, error) {
	if s.err != nil {
		return nil, s.err
	}
	var group errgroup.Group
	share := len(s.inMemory)/s.opts.Threads + 1
	for part := range slices.Chunk(s.inMemory, share) {
		group.Go(func() error {
			runs := make([]run, len(part))
			for i, r := range part {
				runs[i] = r
			}
			file, err := s.scratch.writeRun(merge(ctx, runs, nil, nil, 0))
			s.mu.Lock()
			defer s.mu.Unlock()
			s.onDisk = append(s.onDisk, file)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	paths := make([]string, len(s.onDisk))
	for i, r := range s.onDisk {
		paths[i] = r.(*fileRun).path
	}
	s.scratch = &scratch{parent: s.opts.Dir}
	return paths, nil
}
