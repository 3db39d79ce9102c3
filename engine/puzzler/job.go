package puzzler

import (
	"context"
	"errors"
	"fmt"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

const (
	kind        = "puzzles"
	phaseRead   = "read"
	phaseSearch = searchjob.PhaseSearch
)

// gamesAhead is how far each engine may run ahead of the oldest unfinished game.
const gamesAhead = 16

// The reasons for which an engine leaves a game out.
const (
	EngineFault = "engine_fault"
	NoChess960  = "no_chess960"
)

func init() {
	searchjob.Register(kind, planTasks, func(w *stage.Work) (stage.Job, error) {
		var p plan
		err := w.Load(&p)
		return &job{Options: p.Options, Job: searchjob.Job{Plan: p.Plan, Work: w}, sources: p.Sources, names: p.Names}, err
	})
}

type plan struct {
	Options
	searchjob.Plan
	Sources []input.Source
	Names   []string
}

// A job writes an entry for each game to the journals of its search tasks, and
// makes every output from those. On a cluster, a first task deals the games to
// the search tasks. A local job has one search task, which reads the input itself.
type job struct {
	Options
	searchjob.Job
	sources []input.Source
	names   []string // of the sources, as they were typed
	games   int64    // in the input of a local job, or 0 if that is unknown
}

// An entry is what came of one game.
type entry struct {
	Chain      uint64    // of the task's games up to this one
	Candidates int64     `json:",omitempty"`
	Skipped    string    `json:",omitempty"`
	Solution   *solution `json:",omitempty"`
	Game       *game     `json:",omitempty"` // if there is a solution
}

func (o *Options) engines() searchjob.Engines {
	return searchjob.Engines{Config: &o.Engines, Lines: lines}
}

// Phase implements stage.Job.
func (j *job) Phase(n int) (*stage.Phase, error) {
	search := &stage.Phase{
		Name: phaseSearch, Tasks: 1, Run: j.search, Resumes: true,
		Activity: "finding puzzles (games)", Size: func(int) int64 { return j.games },
	}
	switch {
	case n == 0 && j.Local():
		return search, nil
	case n == 0:
		return &stage.Phase{Name: phaseRead, Tasks: 1, Run: j.deal}, nil
	case n > 1 || j.Local():
		return nil, nil
	}
	dealt, err := stage.Receipts[dataset.Counts](j.Work, phaseRead)
	if err != nil {
		return nil, err
	}
	games := dealt[0].Kept
	search.Tasks = int((games + j.TaskSize - 1) / j.TaskSize)
	search.Size = func(task int) int64 { return min(j.TaskSize, games-int64(task)*j.TaskSize) }
	return search, nil
}

// deal writes each search task's games to a journal.
func (j *job) deal(ctx context.Context, _ int, _ stage.Resources) (any, error) {
	var hand *stage.Journal[game]
	var dealt int64
	counts, err := j.read(ctx, nil, func(g *game) (err error) {
		if hand == nil {
			if hand, err = stage.OpenJournal[game](j.Work, phaseRead, int(dealt/j.TaskSize), nil); err != nil {
				hand = nil
				return err
			}
		}
		dealt++
		if err = hand.Add(g); dealt%j.TaskSize == 0 {
			err, hand = hand.Close(err), nil
		}
		return err
	})
	if hand != nil {
		err = hand.Close(err)
	}
	return counts, err
}

func (j *job) search(ctx context.Context, task int, r stage.Resources) (any, error) {
	var receipt searchjob.Receipt
	var reached uint64
	journal, err := stage.OpenJournal(j.Work, phaseSearch, task, func(e *entry) error {
		receipt.Resumed, reached = receipt.Resumed+1, e.Chain
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.Advance(receipt.Resumed)
	produce := func(ctx context.Context, send func(*entry) error) (err error) {
		receipt.Games, err = j.sendGames(ctx, task, receipt.Resumed, reached, send)
		return err
	}
	receipt.Engine, err = j.WithEngines(ctx, j.engines(), r, func(pool searcher.Pool) error {
		return searchjob.InOrder(ctx, pool, gamesAhead, produce, j.examine, func(e *entry) error {
			r.Advance(1)
			return journal.Add(e)
		})
	})
	return receipt, journal.Close(err)
}

// sendGames sends the games of a task that an earlier attempt has not searched. It fails if the hash
// of those that it has searched has changed.
func (j *job) sendGames(ctx context.Context, task int, resumed int64, reached uint64, send func(*entry) error) (counts dataset.Counts, err error) {
	changed := fmt.Errorf("the games have changed since the job was interrupted: put them back, or delete %s to start afresh", j.Work.Dir)
	var number int64
	var chain uint64
	take := func(g *game) error {
		number, chain = number+1, g.chain(chain)
		if number == resumed && chain != reached {
			return changed
		} else if number <= resumed {
			return nil
		}
		return send(&entry{Chain: chain, Game: g})
	}
	if !j.Local() {
		return counts, stage.ReadJournal(j.Work, phaseRead, task, take)
	}
	if counts, err = j.read(ctx, j.Fault, take); err == nil && number < resumed {
		err = changed
	}
	return counts, err
}

// examine fills in the entry of a game. One at which the engine fails twice is left out.
func (j *job) examine(ctx context.Context, engine searcher.Searcher, e *entry) error {
	filter, err := j.filter()
	if err != nil {
		return err
	}
	err = uci.Retry(func() (err error) {
		f := finder{analyst: analyst{engine: engine, limits: j.Engines.Limits}, scale: j.Scale, minMoves: j.MinMoves, filter: filter, game: &e.Game.Game}
		e.Solution, err = f.find(ctx)
		e.Candidates = f.candidates
		return err
	})
	if e.Solution == nil {
		e.Game = nil
	}
	if errors.Is(err, uci.ErrNoChess960) {
		e.Skipped, err = NoChess960, nil
	} else if _, faulty := errors.AsType[*uci.Fault](err); faulty {
		// Skip the game only if the engine can still search ordinary positions. Otherwise the engine is
		// broken.
		e.Skipped = EngineFault
		_, err = measureScale(ctx, engine, screening.of(j.Engines.Limits))
	}
	return err
}
