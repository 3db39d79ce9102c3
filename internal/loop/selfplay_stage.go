package loop

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/chessmill/chessmill/engine/match"
	"github.com/chessmill/chessmill/internal/sys/dirlock"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/train"
)

// On a cluster, phases of two kinds take turns. The one task of "learn" finishes the generation
// whose games are played, and plans the next one's self-play. "play" runs that plan's tasks.

// WriteReport, if set, is the Report of runs that are planned, since a plan cannot hold a function.
var WriteReport func(*History) error

func init() {
	stage.Register(kind, func(w *stage.Work) (stage.Job, error) {
		j := &stagedRun{work: w}
		if err := w.Load(&j.plan); err != nil {
			return nil, err
		}
		j.Train, j.Report = train.DefaultConfig(), WriteReport
		err := toml.Unmarshal([]byte(j.Training), &j.Train)
		j.Train.AutoBatchSize = j.AutoBatchSize
		return j, err
	})
}

type plan struct {
	SelfplayOptions
	Training      string // Train, as TOML
	AutoBatchSize bool   // which TOML leaves out
	TaskSize      int
}

// PlanSelfplay prepares the folder work so that "chessmill stage" can do what [Selfplay] would,
// with each generation's games in tasks of taskSize.
func PlanSelfplay(ctx context.Context, work string, taskSize int, o SelfplayOptions) error {
	if o.Dir == "" {
		return errors.New("a planned run needs --out")
	}
	if err := stage.CheckOutputs(work, o.Dir); err != nil {
		return err
	}
	if !stage.Planned(work) {
		_, unlock, err := openSelfplay(ctx, o)
		if err != nil {
			return err
		}
		unlock()
	}
	training, err := toml.Marshal(o.Train)
	if err != nil {
		return err
	}
	o.Force, o.Workers, o.Dir = false, 0, input.Absolute(o.Dir)
	for _, path := range []*string{&o.Init, &o.Program, &o.Openings.File} {
		if exists(*path) {
			*path = input.Absolute(*path)
		}
	}
	_, err = stage.Plan(work, kind, nil, plan{o, string(training), o.Train.AutoBatchSize, taskSize})
	return err
}

type stagedRun struct {
	plan
	work *stage.Work
}

// learnt is the receipt of a learn task.
type learnt struct {
	Generation int // whose games are planned; 0 if the run is over
	Tasks      int
	Planned    time.Time
}

func (j *stagedRun) receipt(turn int) (learnt, error) {
	receipts, err := stage.Receipts[learnt](j.work, fmt.Sprint("learn-", turn))
	if err != nil {
		return learnt{}, err
	}
	return receipts[0], nil
}

// Phase implements stage.Job.
func (j *stagedRun) Phase(n int) (_ *stage.Phase, err error) {
	var last learnt
	if n > 0 {
		if last, err = j.receipt((n - 1) / 2); err != nil || last.Generation == 0 {
			return nil, err
		}
	}
	if n%2 == 0 {
		return &stage.Phase{Name: fmt.Sprint("learn-", n/2), Tasks: 1, Run: func(ctx context.Context, _ int, r stage.Resources) (any, error) {
			return j.learn(ctx, last, r.Threads)
		}}, nil
	}
	return &stage.Phase{Name: fmt.Sprint("play-", n/2+1), Tasks: last.Tasks, Run: func(ctx context.Context, task int, r stage.Resources) (any, error) {
		games, job, err := j.gamesOf(last.Generation)
		if err != nil {
			return nil, err
		}
		return nil, games.RunTask(ctx, job, match.PhasePlay, task, r, nil)
	}}, nil
}

func (j *stagedRun) gamesOf(generation int) (*stage.Work, stage.Job, error) {
	games, err := stage.Open(Folder(j.Dir).scratch(generation, "games"))
	if err != nil {
		return nil, nil, err
	}
	job, err := games.Job()
	return games, job, err
}

// open waits for the run's folder, as a task may run twice at once.
func (j *stagedRun) open(ctx context.Context, threads int) (*selfplay, func(), error) {
	o := j.SelfplayOptions
	if o.Workers = threads; threads == 0 {
		o.Workers = runtime.GOMAXPROCS(0)
	}
	for {
		s, unlock, err := openSelfplay(ctx, o)
		if !errors.Is(err, dirlock.ErrBusy) || ctx.Err() != nil {
			return s, unlock, err
		}
		time.Sleep(time.Second)
	}
}

func (j *stagedRun) learn(ctx context.Context, last learnt, threads int) (next learnt, err error) {
	s, unlock, err := j.open(ctx, threads)
	if err != nil {
		return next, err
	}
	defer unlock()
	if n := last.Generation; len(s.Generations) < n {
		if s.began = last.Planned; !s.played(n) {
			games, job, err := j.gamesOf(n)
			if err == nil {
				_, err = games.Commit(ctx, job)
			}
			if err != nil {
				return next, err
			}
		}
		if err := turn(ctx, s, n); err != nil {
			return next, err
		}
	}
	if s.over() {
		return next, nil
	}
	n := len(s.Generations) + 1
	games := s.selfplayOf(n)
	next = learnt{Generation: n, Tasks: (games.Games-1)/j.TaskSize + 1, Planned: time.Now()}
	return next, errors.Join(s.makeScratch(n), match.PlanSelfplay(ctx, s.scratch(n, "games"), j.TaskSize, s.player(s.Best()), games))
}

// Commit implements stage.Job.
func (j *stagedRun) Commit(ctx context.Context) (any, error) {
	s, unlock, err := j.open(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer unlock()
	err = s.finish(ctx)
	return s.Outcome(), err
}
