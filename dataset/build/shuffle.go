package build

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/internal/sys/extsort"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// rowsPerExchange is about how many rows one task sorts. It does not affect
// the output, and keeps the number of files in proportion to the rows.
const rowsPerExchange = 8_000_000

// A transformer turns records that are sorted by one key into records with another.
type transformer interface {
	Add(record []byte) error
	Flush() error
}

// An exchange is a phase that sorts all records anew, a range of keys a task.
type exchange struct {
	*job
	name  string
	runs  []string
	keys  spill.Range
	rows  int64 // about how many come out
	tasks int
	// start returns one thread's transformer, which counts in tally.
	start func(tally spill.Tally, emit func([]byte) error) (transformer, *spill.Tally)
}

// shufflePhase turns entries into rows, in the order of the shuffle or, for
// --dedupe, of their positions.
func (j *job) shufflePhase() (*stage.Phase, error) {
	read, err := j.total(phaseRead)
	if err != nil {
		return nil, err
	}
	f, err := filter.New(j.Filters, j.Seed)
	x := exchange{job: j, name: phaseShuffle, runs: read.Runs, keys: spill.AllEntries, rows: read.Expected}
	x.start = func(tally spill.Tally, emit func([]byte) error) (transformer, *spill.Tally) {
		e := &spill.Expander{Form: j.Form, Seed: j.Seed, Filter: f, Emit: emit, Tally: tally}
		return e, &e.Tally
	}
	return x.phase("shuffling (rows)"), err
}

// dedupePhase merges the rows of each position, and shuffles what is left.
func (j *job) dedupePhase() (*stage.Phase, error) {
	in, err := j.total(phaseShuffle)
	if err != nil {
		return nil, err
	}
	rows := in.Rows[spill.Train] + in.Rows[spill.Val] + in.Rows[spill.Test]
	x := exchange{job: j, name: phaseDedupe, runs: in.Runs, keys: spill.AllPositions, rows: rows}
	x.start = func(tally spill.Tally, emit func([]byte) error) (transformer, *spill.Tally) {
		m := &spill.Merger{Seed: j.Seed, Emit: emit, Tally: tally}
		return m, &m.Tally
	}
	return x.phase("merging (rows)"), nil
}

func (x *exchange) phase(activity string) *stage.Phase {
	x.tasks = max(ceilDiv(x.rows, rowsPerExchange), 1)
	return &stage.Phase{
		Name: x.name, Tasks: x.tasks, Activity: activity, Run: x.run,
		Size: func(int) int64 { return x.rows / int64(x.tasks) },
	}
}

func (x *exchange) run(ctx context.Context, task int, r stage.Resources) (any, error) {
	threads := sortThreads(r)
	in, err := x.openRuns(x.runs, threads, r)
	if err != nil {
		return nil, err
	}
	sorter := x.newSorter(x.name, r)
	defer sorter.Close()

	tallies := make([]*spill.Tally, threads)
	group, groupCtx := errgroup.WithContext(ctx)
	for i := range threads {
		group.Go(func() error {
			out := sorter.NewWriter(groupCtx)
			var t transformer
			t, tallies[i] = x.start(spill.NewTally(), out.Add)
			keys := x.keys.Part(task, x.tasks).Part(i, threads)
			meter := keyMeter{keys: keys, size: x.rows / int64(x.tasks*threads), advance: r.Advance}
			if err := transform(groupCtx, in, &meter, t); err != nil {
				return err
			}
			return out.Flush()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	result := &receipt{Tally: spill.NewTally()}
	for _, tally := range tallies {
		result.Add(tally)
	}
	result.Runs, err = x.save(ctx, sorter)
	return result, err
}

func transform(ctx context.Context, in *extsort.Sorted, meter *keyMeter, t transformer) (err error) {
	low, high := meter.keys.Bounds()
	it := in.Range(ctx, low, high)
	for n := 1; err == nil && it.Next(); n++ {
		err = t.Add(it.Record())
		if n%1024 == 0 {
			meter.reach(meter.keys.Share(it.Record()))
		}
	}
	err = cmp.Or(err, it.Err(), it.Close())
	if err != nil {
		return err
	}
	meter.reach(1)
	return t.Flush()
}

// A keyMeter reports progress through a range of keys. As they are hashes, the
// share of the keys that is done is that of the work.
type keyMeter struct {
	keys       spill.Range
	size, done int64
	advance    func(int64)
}

func (m *keyMeter) reach(share float64) {
	done := int64(share * float64(m.size))
	m.advance(done - m.done)
	m.done = done
}
