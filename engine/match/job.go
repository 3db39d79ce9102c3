package match

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// PhasePlay is the phase of a plan that plays. It is the only one if the openings have a Margin.
const PhasePlay = "play"

const (
	phaseOpenings = "openings"
	activity      = "playing (games)"
)

// A job is an event as tasks. Each task plays a range of the games into a journal,
// and the outputs and the summary are made from the journals. A local job has one
// task. On a cluster, openings that depend on one another are drawn by a task of their own.
type job struct {
	*event
	work     *stage.Work
	taskSize int // in games; 0 in a local job
}

func (j *job) local() bool { return j.taskSize == 0 }

func (j *job) tasks() int {
	if j.local() {
		return 1
	}
	return (j.Games-1)/j.taskSize + 1
}

// gamesOf returns the range of a task. That of an SPRT without a limit is empty.
func (j *job) gamesOf(task int) (from, to int) {
	size := cmp.Or(j.taskSize, j.Games)
	return task * size, min((task+1)*size, j.Games)
}

// drawsFirst reports whether the job has the phase of drawing openings.
func (j *job) drawsFirst() bool { return !j.local() && !j.Openings.independent() }

// run plays the games that earlier attempts have not, and writes the outputs.
func run(ctx context.Context, kind string, players []Player, o *Options) (summary Summary, err error) {
	e, err := newEvent(ctx, kind, players, o)
	if err != nil {
		return summary, err
	}
	defer e.close()
	if isPipe(o.Out.Path) {
		return e.stream(ctx)
	}
	j := &job{event: e}
	if err := j.begin(); err != nil {
		return summary, err
	}
	if e.Out.Path != "" {
		if err := e.target(j.games()).Check(); err != nil {
			j.work.Close()
			return summary, err
		}
	}
	err = j.work.RunAll(ctx, j, stage.Resources{}, e.Progress)
	if err == nil {
		summary, err = e.save(ctx, j.games())
	} else if j.work.Resumable() && e.To == "" && e.Dataset == "" {
		summary, _ = e.save(ctx, j.games()) // the journal has the games whether this fails or not
	}
	if err == nil || errors.Is(err, atomicfile.ErrAppeared) { // every game is in a file
		j.work.Abandon()
		return summary, err
	}
	if j.work.Resumable() {
		e.notef("the finished games are kept in %s; the same command goes on from there", j.work.Dir)
	}
	j.work.Close()
	return summary, err
}

// begin plans or resumes the job in a folder beside the file, or else the dataset.
func (j *job) begin() error {
	path, err := j.Out.Path, error(nil)
	if path == "" {
		if path, err = filepath.Abs(j.Dataset); err != nil {
			return err
		}
	}
	settings := j.identity()
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSymlink != 0 {
		target, _ := filepath.EvalSymlinks(path)
		path = cmp.Or(target, path)
	}
	dir, err := stage.ResumeDir(path+"."+j.kind, settings)
	if err == nil {
		j.work, err = stage.Local{Dir: dir, Kind: j.kind, Settings: settings, Journaled: true}.Begin()
	}
	return err
}

// identity lists all that decides the games. The number of workers is no part of it.
func (e *event) identity() []any {
	all := []any{e.Games, e.SPRT, e.Adjudicate, e.FreshOpenings, e.Openings.hash()}
	for _, p := range e.players {
		all = append(all, p.Name, p.Limits, p.Engine.Program, p.Engine.Args, p.Engine.Options)
		for _, path := range p.Files() {
			all = append(all, stage.Digest(path))
		}
	}
	return all
}

// Phase implements stage.Job.
func (j *job) Phase(n int) (*stage.Phase, error) {
	if !j.drawsFirst() {
		n++
	}
	switch n {
	case 0:
		return &stage.Phase{
			Name: phaseOpenings, Tasks: 1, Run: j.draw,
			Activity: "drawing (openings)", Size: func(int) int64 { return int64(j.Games) },
		}, nil
	case 1:
		return &stage.Phase{
			Name: PhasePlay, Tasks: j.tasks(), Run: j.play, Resumes: true,
			Activity: activity, Size: func(task int) int64 {
				from, to := j.gamesOf(task)
				return int64(to - from)
			},
		}, nil
	}
	return nil, nil
}

// chooseOpenings prepares the openings for a task.
func (j *job) chooseOpenings(ctx context.Context) error {
	if j.local() {
		earlierRows, err := stage.Remember(j.work, "rows", j.earlierRows()) // the dataset may grow before the job resumes
		if err != nil {
			return err
		}
		return j.startOpenings(earlierRows)
	}
	if err := j.loadOpenings(ctx); err != nil {
		return err
	}
	return j.Openings.choose(j.Games) // the plan has the salt
}

// draw writes a journal of openings for each task that plays.
func (j *job) draw(ctx context.Context, _ int, r stage.Resources) (any, error) {
	defer j.close()
	if err := j.chooseOpenings(ctx); err != nil {
		return nil, err
	}
	d := j.Openings.newDrawer()
	for task := range j.tasks() {
		journal, err := stage.OpenJournal[entry](j.work, phaseOpenings, task, nil)
		if err != nil {
			return nil, err
		}
		for n, to := j.gamesOf(task); n < to && err == nil; n++ {
			err = cmp.Or(journal.Add(newGame(n, d.draw(n)).entry()), ctx.Err())
			r.Advance(1)
		}
		if err := journal.Close(err); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// startTask returns a task's schedule. On a cluster it also starts the engines.
func (j *job) startTask(ctx context.Context, task, threads int) (*schedule, error) {
	if err := j.chooseOpenings(ctx); err != nil {
		return nil, err
	}
	s := j.newSchedule()
	if j.local() {
		return s, nil
	}
	s.next, s.end = j.gamesOf(task)
	if err := j.startEngines(ctx, min(cmp.Or(threads, runtime.GOMAXPROCS(0)), s.end-s.next)); err != nil || !j.drawsFirst() {
		return s, err
	}
	return s, j.journaled(j.work, phaseOpenings, task, task+1)(func(g *game) error {
		s.given = append(s.given, g.opening())
		return nil
	})
}

func (j *job) play(ctx context.Context, task int, r stage.Resources) (any, error) {
	defer j.close()
	rest, err := j.startTask(ctx, task, r.Threads)
	if err != nil {
		return nil, err
	}
	first, played := rest.next, j.newTally()
	journal, err := stage.OpenJournal(j.work, PhasePlay, task, j.decoding(func(g *game) error {
		return cmp.Or(played.count(g, ignore), rest.skip(g))
	}))
	if err != nil {
		return nil, err
	}
	if played.Games > 0 && j.Games > 0 {
		j.notef("resuming after %d of %d games", played.Games, j.Games)
	} else if played.Games > 0 {
		j.notef("resuming after %d games", played.Games)
	}
	r.Advance(int64(rest.next - first))
	return nil, journal.Close(j.playOn(ctx, rest, played, func(g *game) error {
		r.Advance(1)
		if g.number == 0 && !j.FreshOpenings && j.Dataset != "" && j.Warn != nil && j.datasetHas(ctx, g) {
			j.Warn(fmt.Sprintf("%s has this run's first game already, and takes no game twice: for new games, interrupt this and leave out --seed", j.Dataset))
		}
		return journal.Add(g.entry())
	}))
}

// Commit implements stage.Job.
func (j *job) Commit(ctx context.Context) (any, error) { return j.save(ctx, j.games()) }

func (j *job) games() games { return j.journaled(j.work, PhasePlay, 0, j.tasks()) }
