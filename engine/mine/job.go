package mine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

const (
	kind        = "mine"
	miningLines = 2
	phaseRead   = "read"
)

func (o *Options) engines() searchjob.Engines {
	return searchjob.Engines{Config: &o.Engines, Lines: miningLines}
}

func init() { searchjob.Register(kind, planTasks, openJob) }

type plan struct {
	Options
	searchjob.Plan
	// Sources have absolute paths. Names are what the games table gets of them.
	Sources []input.Source
	Names   []string
}

// job is mining as tasks. A search task writes a journal of entries, and
// the output is made from those.
//
// On a cluster, a first task cuts the games that pass the filters into pieces,
// one for each search task. That costs next to nothing beside searching them,
// and works for compressed input too. A local job has a single search task,
// which reads the input itself and writes the records as they are found.
type job struct {
	*Options
	searchjob.Job
	games    *reader
	examiner *examiner // nil until a task needs it

	// Only a local job has these.
	positions int64 // in the input, or 0 if that is unknown
	out       *output
}

func openJob(w *stage.Work) (stage.Job, error) {
	p := plan{Options: Options{Log: searchjob.TaskLog()}}
	err := w.Load(&p)
	return &job{
		Options: &p.Options, Job: searchjob.Job{Plan: p.Plan, Work: w},
		games: &reader{options: &p.Options, sources: p.Sources, names: p.Names},
	}, err
}

// loadExaminer is left to the tasks, as "stage status" has no use for the network.
func (j *job) loadExaminer() (err error) {
	if j.examiner != nil {
		return nil
	}
	e, err := newExaminer(j.Options)
	if err == nil {
		j.examiner, j.games.filter = e, e.filter
	}
	return err
}

// pieces says how the games are shared among the search tasks.
type pieces struct {
	Games     dataset.Counts
	Positions []int64 // of each piece
}

func (j *job) pieces() (pieces, error) {
	if j.Local() {
		return pieces{Positions: []int64{j.positions}}, nil
	}
	receipts, err := stage.Receipts[pieces](j.Work, phaseRead)
	if err != nil {
		return pieces{}, err
	}
	return receipts[0], nil
}

// Phase implements stage.Job.
func (j *job) Phase(n int) (*stage.Phase, error) {
	if j.Local() {
		n++
	}
	switch n {
	case 0:
		return &stage.Phase{Name: phaseRead, Tasks: 1, Run: j.cut}, nil
	case 1:
		all, err := j.pieces()
		return &stage.Phase{
			Name: searchjob.PhaseSearch, Tasks: len(all.Positions), Run: j.search, Resumes: true,
			Activity: "mining (positions)", Size: func(task int) int64 { return all.Positions[task] },
		}, err
	}
	return nil, nil
}

// cut writes each piece's games to a journal.
func (j *job) cut(ctx context.Context, _ int, _ stage.Resources) (any, error) {
	if err := j.loadExaminer(); err != nil {
		return nil, err
	}
	var all pieces
	var open *stage.Journal[game]
	closePiece := func(err error) error {
		if open != nil {
			err = open.Close(err)
			open = nil
		}
		return err
	}
	err := j.games.each(ctx, func(g *game) error {
		n := g.examined(j.Rules.StartMove)
		if n == 0 {
			return nil
		}
		if open == nil {
			piece, err := stage.OpenJournal[game](j.Work, phaseRead, len(all.Positions), nil)
			if err != nil {
				return err
			}
			open, all.Positions = piece, append(all.Positions, 0)
		}
		positions := &all.Positions[len(all.Positions)-1]
		*positions += n
		if err := open.Add(g); err != nil || *positions < j.TaskSize {
			return err
		}
		return closePiece(nil)
	})
	all.Games = j.games.counts
	return all, closePiece(err)
}

func (j *job) search(ctx context.Context, task int, r stage.Resources) (_ any, err error) {
	if err := j.loadExaminer(); err != nil {
		return nil, err
	}
	games := func(_ context.Context, take func(*game) error) error {
		return stage.ReadJournal(j.Work, phaseRead, task, take)
	}
	publish, flush := func(*entry) {}, func() error { return nil }
	if j.Local() {
		if j.out, err = openOutput(j.Options, j.Labeller.Engine); err != nil {
			return nil, err
		}
		defer func() { err = cmp.Or(err, j.out.close()) }()
		games, publish, flush = j.games.each, j.out.add, j.out.flush
	}

	var receipt searchjob.Receipt
	var last cursor
	journal, err := stage.OpenJournal(j.Work, searchjob.PhaseSearch, task, func(e *entry) error {
		publish(e)
		last = e.cursor
		receipt.Resumed += e.positions()
		return flush()
	})
	if err != nil {
		return nil, err
	}
	if j.Local() {
		j.out.epd.known = 0 // the records replayed so far were written by this job
	}
	journal.Flushed = flush // a record is never in a file before it is in the journal
	r.Advance(receipt.Resumed)
	receipt.Engine, err = j.WithEngines(ctx, j.engines(), r, func(pool searcher.Pool) error {
		stop, err := j.examiner.startModel(ctx, len(pool))
		if err != nil {
			return err
		}
		defer stop()
		if j.examiner.hasModel() {
			if err := j.examiner.fitScales(ctx); err != nil {
				return err
			}
		}
		return j.examiner.searchGames(ctx, pool, games, last, journal.Due, func(e *entry) error {
			publish(e)
			r.Advance(e.positions())
			return journal.Add(e)
		})
	})
	if errors.Is(err, errInputChanged) {
		err = fmt.Errorf("%w: put them back, or delete %s to start afresh", errInputChanged, j.Work.Dir)
	}
	receipt.Games = j.games.counts
	return receipt, journal.Close(err)
}

// Commit implements stage.Job.
func (j *job) Commit(ctx context.Context) (any, error) {
	all, err := j.pieces()
	if err != nil {
		return nil, err
	}
	entries := func(visit func(*entry) error) (err error) {
		for task := 0; task < len(all.Positions) && err == nil; task++ {
			err = cmp.Or(ctx.Err(), stage.ReadJournal(j.Work, searchjob.PhaseSearch, task, visit))
		}
		return err
	}
	total, err := j.Total()
	if err != nil {
		return nil, err
	}
	out := j.out
	if !j.Local() {
		total.Games = all.Games
		if out, err = j.writeRecords(entries); err != nil {
			return nil, err
		}
	}
	summary := out.summary
	summary.Known = out.epd.known
	summary.Games, summary.Engine, summary.Resumed = total.Games, total.Engine, total.Resumed
	summary.Rows, err = j.appendRows(ctx, j.Labeller, entries)
	return summary, err
}

func (j *job) writeRecords(entries func(visit func(*entry) error) error) (*output, error) {
	out, err := openOutput(j.Options, j.Labeller.Engine)
	if err != nil {
		return nil, err
	}
	err = entries(func(e *entry) error {
		out.add(e)
		return out.flush()
	})
	return out, cmp.Or(err, out.close())
}
