package puzzler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/engine/crew"
	"github.com/chessmill/chessmill/internal/engine/searcher"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/ordered"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

const (
	kind        = "puzzles"
	phaseRead   = "read"
	phaseSearch = "search"
)

// gamesAhead is how far each engine may run ahead of the oldest unfinished game.
const gamesAhead = 16

// The reasons for which an engine leaves a game out.
const (
	EngineFault = "engine_fault"
	NoChess960  = "no_chess960"
)

func init() {
	stage.Register(kind, func(w *stage.Work) (stage.Job, error) {
		j := &job{work: w}
		return j, w.Load(&j.plan)
	})
}

type plan struct {
	Options
	Sources  []input.Source
	Names    []string // of the sources, as they were typed
	Labeller *dataset.Labeller
	// TaskSize is the games in a search task, or 0 in a local job.
	TaskSize int64
}

// A job writes an entry for each game to the journals of its search tasks, and
// makes every output from those. On a cluster, a first task deals the games to
// the search tasks. A local job has one search task, which reads the input itself.
type job struct {
	plan
	work *stage.Work

	// Only a local job has these.
	pool  searcher.Pool
	games int64 // in the input, or 0 if that is unknown
}

// An entry is what came of one game.
type entry struct {
	Chain      uint64    // of the task's games up to this one
	Candidates int64     `json:",omitempty"`
	Skipped    string    `json:",omitempty"`
	Solution   *solution `json:",omitempty"`
	Game       *game     `json:",omitempty"` // if there is a solution
}

// A receipt is what a task leaves beside its journal.
type receipt struct {
	Games   dataset.Counts // if the task read the input
	Resumed int64
	Engine  uci.Stats
	Workers int
	Elapsed time.Duration
}

func (j *job) local() bool { return j.TaskSize == 0 }

// Phase implements stage.Job.
func (j *job) Phase(n int) (*stage.Phase, error) {
	search := &stage.Phase{
		Name: phaseSearch, Tasks: 1, Run: j.search, Resumes: true,
		Activity: "finding puzzles (games)", Size: func(int) int64 { return j.games },
	}
	switch {
	case n == 0 && j.local():
		return search, nil
	case n == 0:
		return &stage.Phase{Name: phaseRead, Tasks: 1, Run: j.deal}, nil
	case n > 1 || j.local():
		return nil, nil
	}
	dealt, err := stage.Receipts[receipt](j.work, phaseRead)
	if err != nil {
		return nil, err
	}
	games := dealt[0].Games.Kept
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
			if hand, err = stage.OpenJournal[game](j.work, phaseRead, int(dealt/j.TaskSize), nil); err != nil {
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
	return receipt{Games: counts}, err
}

func (j *job) search(ctx context.Context, task int, r stage.Resources) (any, error) {
	pool, err := j.engines(ctx, r)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	var done receipt
	var reached uint64
	journal, err := stage.OpenJournal(j.work, phaseSearch, task, func(e *entry) error {
		done.Resumed, reached = done.Resumed+1, e.Chain
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.Advance(done.Resumed)
	began, entries := time.Now(), make(chan *entry)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		defer close(entries)
		done.Games, err = j.sendGames(ctx, task, done.Resumed, reached, entries)
		return err
	})
	group.Go(func() error {
		return ordered.Pool[*entry]{
			Workers: len(pool), Ahead: gamesAhead,
			Next: func() (*entry, error) {
				if e, more := <-entries; more {
					return e, nil
				}
				return nil, io.EOF
			},
			Work: func(ctx context.Context, worker int, e *entry) error { return j.examine(ctx, pool[worker], e) },
			Emit: func(e *entry) error {
				r.Advance(1)
				return journal.Add(e)
			},
		}.Run(ctx)
	})
	err = group.Wait()
	done.Workers, done.Elapsed = len(pool), time.Since(began)
	pool.Close() // which completes the processor time
	done.Engine = pool.Stats()
	return done, journal.Close(err)
}

func (j *job) engines(ctx context.Context, r stage.Resources) (searcher.Pool, error) {
	if j.local() {
		return j.pool, nil
	}
	engines := j.Engines
	if engines.Workers == 0 {
		engines.Workers = max(r.Threads, 1)
	}
	pool, here, err := crew.Of(&engines).Start(ctx, lines)
	if err == nil && here.Engine != j.Labeller.Engine {
		pool.Close()
		err = fmt.Errorf("the plan was made with %s, but this machine has %s; install the same engine everywhere", j.Labeller.Engine, here.Engine)
	}
	return pool, err
}

// sendGames sends a task's games, but for those of an earlier attempt, whose chain must be as it was.
func (j *job) sendGames(ctx context.Context, task int, resumed int64, reached uint64, entries chan<- *entry) (counts dataset.Counts, err error) {
	changed := fmt.Errorf("the games have changed since the job was interrupted: put them back, or delete %s to start afresh", j.work.Dir)
	var number int64
	var chain uint64
	send := func(g *game) error {
		number, chain = number+1, g.chain(chain)
		if number == resumed && chain != reached {
			return changed
		} else if number <= resumed {
			return nil
		}
		select {
		case entries <- &entry{Chain: chain, Game: g}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if !j.local() {
		return counts, stage.ReadJournal(j.work, phaseRead, task, func(g *game) error {
			if err := g.restore(); err != nil {
				return err
			}
			return send(g)
		})
	}
	if counts, err = j.read(ctx, j.Fault, send); err == nil && number < resumed {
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
		// The game is to blame only if the engine can still search ordinary positions.
		e.Skipped = EngineFault
		_, err = measureScale(ctx, engine, glance.of(j.Engines.Limits))
	}
	return err
}
