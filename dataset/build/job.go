package build

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/internal/sys/extsort"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// The phases of a build, in order. Only --dedupe has the third, and only some
// appends the fourth.
const (
	phaseRead    = "read"
	phaseShuffle = "shuffle"
	phaseDedupe  = "dedupe"
	phaseScores  = "scores"
	phaseWrite   = "write"
)

// A job runs a plan.
type job struct {
	*plan
	work   *stage.Work
	folder *folder // set while this process holds the dataset's lock
	hooks  hooks
	store  store

	datasets sync.Map // those that are read, by hash and path
}

// Phase implements stage.Job.
func (j *job) Phase(n int) (*stage.Phase, error) {
	switch n {
	case 0:
		return j.readPhase(), nil
	case 1:
		return j.shufflePhase()
	}
	j.store.dropRuns(phaseRead)
	if n > 2 {
		j.store.dropRuns(phaseShuffle)
	}
	third := j.scoresPhase
	if j.Form.Dedupe {
		third = j.dedupePhase
	}
	switch extra, err := third(); {
	case err != nil || n == 2 && extra != nil:
		return extra, err
	case n == 2 || n == 3 && extra != nil:
		return j.writePhase()
	}
	return nil, nil
}

// A receipt is the stored result of a task of the first three phases.
type receipt struct {
	// The task's files, within the work folder.
	Runs  []string            // sorted entries, rows that wait to be merged, or offers of scores
	Dealt []extsort.DealtFile // packed rows and games that wait for their shards
	spill.Tally

	// Only reading has the rest.
	Read     int64
	Expected int64          // the rows that the runs will give, at most
	Faults   int64          // the lines of the task's file of faults
	Hashes   map[int]string `json:",omitempty"` // by input
	Warnings []string       `json:",omitempty"`
}

// total adds up the receipts of a phase. Its dealt files are ready to be read, and
// include those in the store.
func (j *job) total(phase string) (*receipt, error) {
	receipts, err := stage.Receipts[receipt](j.work, phase)
	sum := &receipt{Tally: spill.NewTally(), Hashes: map[int]string{}}
	for _, r := range receipts {
		sum.Runs, sum.Warnings = append(sum.Runs, r.Runs...), append(sum.Warnings, r.Warnings...)
		sum.Dealt = append(sum.Dealt, r.Dealt...)
		sum.Read, sum.Expected, sum.Faults = sum.Read+r.Read, sum.Expected+r.Expected, sum.Faults+r.Faults
		sum.Add(&r.Tally)
		for in, hash := range r.Hashes {
			sum.Hashes[in] = hash
		}
	}
	for i := range sum.Dealt {
		sum.Dealt[i].Path = j.work.Path(sum.Dealt[i].Path)
	}
	sum.Dealt = append(sum.Dealt, j.store.dealtOf(phase)...)
	return sum, err
}

const (
	// minThreadMemory is what a thread needs to read or sort at a fair speed.
	minThreadMemory = 4 << 20
	// maxSortMemory is the most that a thread sorts in, if the result goes to a file.
	// More would not save any comparisons, and fresh memory costs as much as writing a file.
	maxSortMemory = 96 << 20
)

// sortThreads is how many threads the memory has room for.
func sortThreads(r stage.Resources) int {
	return int(max(min(int64(r.Threads), r.Memory/minThreadMemory), 1))
}

// newSorter returns a sorter for a task's output, in most of the task's memory.
// hold says that the output is meant for the store.
func (j *job) newSorter(phase string, r stage.Resources, hold bool) *extsort.Sorter {
	threads, memory := sortThreads(r), r.Memory*5/8
	if !hold {
		memory = min(memory, int64(threads)*maxSortMemory)
	}
	return extsort.New(extsort.Options{Memory: memory, Threads: threads, Dir: j.work.Path(phase)})
}

// save puts a sorter's records in the store, if hold is set and they fit. Otherwise it
// writes them out, and returns the files for a receipt.
func (j *job) save(ctx context.Context, phase string, sorter *extsort.Sorter, hold bool) ([]string, error) {
	if hold {
		if held, err := j.store.holdRuns(phase, sorter); held {
			j.work.StopSaving()
			return nil, err
		}
	}
	runs, err := sorter.Save(ctx)
	for i := 0; i < len(runs) && err == nil; i++ {
		runs[i], err = filepath.Rel(j.work.Dir, runs[i])
	}
	return runs, err
}

// saveDealt is save for a dealer.
func (j *job) saveDealt(phase string, dealer *extsort.Dealer) (written []extsort.DealtFile, err error) {
	files, err := dealer.Save()
	for _, file := range files {
		if file.Path == "" {
			j.store.holdDealt(phase, file)
			continue
		}
		if file.Path, err = filepath.Rel(j.work.Dir, file.Path); err != nil {
			break
		}
		written = append(written, file)
	}
	return written, err
}

// openRuns returns the records of a phase for so many readers, in the quarter
// of a task's memory that its output leaves.
func (j *job) openRuns(phase string, runs []string, readers int, r stage.Resources) (*extsort.Sorted, error) {
	paths := make([]string, len(runs))
	for i, run := range runs {
		paths[i] = j.work.Path(run)
	}
	return extsort.Open(paths, extsort.Options{Memory: r.Memory / 4, Threads: readers, Dir: j.work.Dir}, j.store.runsOf(phase)...)
}

func ceilDiv(n, d int64) int { return int((n + d - 1) / d) }
