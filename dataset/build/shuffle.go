package build

import (
	"cmp"
	"context"
	"sync"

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

type emitter = func(record []byte) error

// An exchange is a phase that orders all records anew, a range of keys a task.
type exchange struct {
	*job
	name  string
	from  string // the phase that made the runs
	runs  []string
	keys  spill.Range
	rows  int64 // about how many come out
	tasks int
	// sorts says that the rows go on to be merged, so only games are dealt.
	sorts bool
	// start returns one thread's transformer, and the tally that it counts in.
	start func(*output) (transformer, *spill.Tally)
	// hold says that the output goes to the store, as far as it fits.
	hold bool
}

// shufflePhase turns entries into rows, in the order of the shuffle or, for
// --dedupe, of their positions.
func (j *job) shufflePhase() (*stage.Phase, error) {
	read, err := j.total(phaseRead)
	if err != nil {
		return nil, err
	}
	f, err := filter.New(j.Filters, j.Seed)
	x := exchange{job: j, name: phaseShuffle, from: phaseRead, runs: read.Runs, keys: spill.AllEntries, rows: read.Expected, sorts: j.Form.Dedupe}
	x.start = func(out *output) (transformer, *spill.Tally) {
		e := &spill.Expander{Form: j.Form, Filter: f, Emit: out.addRow, EmitGame: out.dealer.Add, CheckOverlap: j.checkOverlap(), Tally: spill.NewTally()}
		if j.Remedy != "" {
			e.EmitOffer = out.sorted.Add // which rows need only with --dedupe, and that takes no appends
		}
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
	x := exchange{job: j, name: phaseDedupe, from: phaseShuffle, runs: in.Runs, keys: spill.AllPositions, rows: rows}
	x.start = func(out *output) (transformer, *spill.Tally) {
		m := &spill.Merger{Emit: out.addRow, Tally: spill.NewTally()}
		return m, &m.Tally
	}
	return x.phase("merging (rows)"), nil
}

func (x *exchange) phase(activity string) *stage.Phase {
	x.tasks = max(ceilDiv(x.rows, rowsPerExchange), 1)
	size := x.rows * spill.NewPacking(x.Form, x.Seed).RowSize()
	if x.sorts {
		size *= 4 // these rows are twice as long, and a sorter has half the memory for them
	}
	x.hold = size < x.store.free()
	return &stage.Phase{
		Name: x.name, Tasks: x.tasks, Activity: activity, Run: x.run,
		Size: func(int) int64 { return x.rows / int64(x.tasks) },
	}
}

func (x *exchange) run(ctx context.Context, task int, r stage.Resources) (any, error) {
	r = x.store.deduct(r)
	threads := sortThreads(r)
	in, err := x.openRuns(x.from, x.runs, threads, r)
	if err != nil {
		return nil, err
	}
	if x.hold {
		x.work.StopSaving()
	}
	sorter := x.newSorter(x.name, r, x.hold)
	defer sorter.Close()

	result := &receipt{Tally: spill.NewTally()}
	var mu sync.Mutex
	group, groupCtx := errgroup.WithContext(ctx)
	for i := range threads {
		group.Go(func() error {
			out := x.newOutput(groupCtx, sorter, in.Size(), r.Memory/int64(threads))
			defer out.dealer.Close()
			t, tally := x.start(out)
			keys := x.keys.Part(task, x.tasks).Part(i, threads)
			meter := keyMeter{keys: keys, size: x.rows / int64(x.tasks*threads), advance: r.Advance}
			if err := transform(groupCtx, in, &meter, t); err != nil {
				return err
			}
			dealt, err := x.saveDealt(x.name, out.dealer)
			err = cmp.Or(err, out.sorted.Flush())
			mu.Lock()
			defer mu.Unlock()
			result.Add(tally)
			result.Dealt = append(result.Dealt, dealt...)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	result.Runs, err = x.save(ctx, x.name, sorter, x.hold)
	return result, err
}

// An output takes the records of one thread.
type output struct {
	sorted *extsort.Writer
	dealer *extsort.Dealer
	addRow emitter
}

// newOutput is given the bytes of the phase's input, and the thread's memory.
func (x *exchange) newOutput(ctx context.Context, sorter *extsort.Sorter, input, memory int64) *output {
	out, dir := &output{sorted: sorter.NewWriter(ctx)}, x.work.Path(x.name)
	var keep func(size int) []byte
	if x.hold {
		keep, memory = x.store.allocate, memory/4 // the store may take the rest
	}
	if x.sorts {
		// The games are no larger than their entries, and get what the sorter leaves.
		out.dealer, out.addRow = extsort.NewDealer(dir, memory/8, input, keep), out.sorted.Add
		return out
	}
	packing := spill.NewPacking(x.Form, x.Seed)
	out.dealer = extsort.NewDealer(dir, memory*5/8, x.rows*packing.RowSize(), keep)
	out.addRow = func(record []byte) error { return out.dealer.Add(packing.Pack(record)) }
	return out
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
