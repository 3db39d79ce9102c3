package mine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/model"
)

const miningLines = 2

var errInputChanged = errors.New("the games have changed since the job was interrupted")

// Mine mines the games. Records are appended to the files as they are found, and
// rows to the dataset at the end, all or none. If Run fails or is killed, a
// call with the same options goes on where it stopped.
func Mine(ctx context.Context, options Options) (Summary, error) {
	e, err := newExaminer(&options)
	if err != nil {
		return Summary{}, err
	}
	games, err := newReader(&options, e.filter)
	if err != nil {
		return Summary{}, err
	}
	if err := options.checkOutputs(ctx); err != nil {
		return Summary{}, err
	}
	pool, err := e.startEngines(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer pool.Close()
	r := &run{examiner: e, engine: pool[0].Name()}
	if r.total, err = games.countPositions(ctx); err != nil {
		return Summary{}, err
	}
	err = r.complete(ctx, pool, games)
	if r.journal != nil {
		err = cmp.Or(err, r.journal.close(err != nil && r.last.Number > 0))
	}
	if errors.Is(err, errInputChanged) {
		err = fmt.Errorf("%w: put them back, or delete %s to start afresh", errInputChanged, r.journalPath())
	}
	if err != nil {
		return Summary{}, err
	}
	return r.out.summary, nil
}

func newExaminer(o *Options) (e *examiner, err error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	e = &examiner{Options: o, log: orSilent(o.Log)}
	if e.filter, err = filter.New(o.Filters, o.Seed); err == nil && o.Model != "" {
		e.network, err = model.Load(o.Model)
	}
	return e, err
}

func (e *examiner) startEngines(ctx context.Context) (uci.Pool, error) {
	pool, err := e.Engines.start(ctx, miningLines, e.log)
	if err != nil {
		return nil, err
	}
	name := pool[0].Name()
	e.log.Info("settings", "engine", name, "workers", len(pool), "limits", e.Engines.Limits,
		"options", e.Engines.settings(name, miningLines), "mintime", e.MinTime,
		"rules", fmt.Sprintf("%+v", e.Rules), "screen", fmt.Sprintf("%+v", e.Screen))
	return pool, nil
}

// key names the job. The number of workers is no part of it.
func (e *examiner) key(engine string) string {
	var paths []string
	for _, path := range slices.Concat(e.Inputs, []string{e.Files.EPD, e.Files.Puzzles, e.Files.Dull, e.Dataset}) {
		paths = append(paths, absolute(path))
	}
	network := xxh3.New()
	if e.network != nil {
		_ = e.network.Write(network) // fails only for a network that Predict could not use either
	}
	return jobKey(paths, e.Filters, e.Seed, e.SkipDraws, e.SkipGames, engine, e.Engines.Limits, e.Engines.identity(engine, miningLines),
		e.MinTime, e.Rules, e.Screen, network.Sum64(), e.Disagree, e.LeadIn, e.KeepAll)
}

// run is a job on one machine: entries go to a journal, and from there to the output.
type run struct {
	*examiner
	engine  string
	total   int64
	journal *journal[entry]
	out     *output
	last    cursor
}

func (r *run) journalPath() string {
	return filepath.Join(r.WorkDir, "mine-"+r.key(r.engine)+".resume")
}

func (r *run) complete(ctx context.Context, pool uci.Pool, games *reader) error {
	if err := r.resume(); err != nil {
		return err
	}
	defer r.out.close()
	summary := &r.out.summary
	summary.Resumed = summary.Positions
	r.report()
	began := time.Now()
	err := r.searchGames(ctx, pool, games.each, r.last, r.journal.due, r.add)
	if err := cmp.Or(err, r.flush(), r.out.close()); err != nil {
		return err
	}
	summary.Games, summary.Engine = games.counts, closePool(pool, time.Since(began).Seconds())
	summary.Rows, err = r.appendRows(ctx, r.Engines.labeller(pool[0]), r.journal.each)
	return err
}

// resume opens the journal, and brings the output up to date with it.
func (r *run) resume() (err error) {
	if r.journal, err = openJournal(r.journalPath(), r.publish); err != nil {
		return err
	}
	if r.out == nil {
		return r.add(&entry{Began: r.Files.sizes()})
	}
	return r.flush()
}

func (r *run) add(e *entry) error {
	if err := cmp.Or(r.journal.add(e), r.publish(e)); err != nil {
		return err
	}
	if r.report(); r.journal.due() {
		return r.flush()
	}
	return nil
}

func (r *run) publish(e *entry) (err error) {
	if r.out == nil {
		r.out, err = openOutput(r.Options, r.engine, cmp.Or(e.Began, new([3]int64)))
	}
	if err == nil {
		r.out.add(e)
		r.last = e.cursor
	}
	return err
}

// flush writes the journal first: a record is never in a file without it.
func (r *run) flush() error {
	if err := r.journal.flush(); err != nil {
		return err
	}
	return r.out.flush()
}

func (r *run) report() {
	if r.Progress != nil {
		r.Progress("mining (positions)", r.out.summary.Positions, r.total)
	}
}
