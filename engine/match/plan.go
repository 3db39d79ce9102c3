package match

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

const phaseOpenings = "openings"

// A Plan is self-play as tasks for a cluster. It is a value for JSON, which leaves
// out the player's engine, and the list and the book of the openings.
type Plan struct {
	Options
	Name     string
	Labeller *dataset.Labeller
	TaskSize int // in games
	// EarlierRows is what the openings know of the dataset's size.
	EarlierRows int64
	Repeatable  bool
}

// NewPlan checks that the player starts and that the outputs can be written.
func NewPlan(ctx context.Context, work string, taskSize int, player Player, o Options) (*Plan, error) {
	const mostTasks = 1_000_000
	if taskSize < 1 || o.Games/taskSize > mostTasks {
		return nil, fmt.Errorf("a plan has at most %d tasks; raise --task-size", mostTasks)
	}
	if err := stage.CheckOutputs(work, o.Out.Path, o.Dataset); err != nil {
		return nil, err
	}
	if isPipe(o.Out.Path) {
		return nil, errors.New("a commit may be repeated, so it cannot write to a pipe or a device; name a file")
	}
	o.Workers = 1
	e, err := newEvent(ctx, kindSelfplay, []Player{player}, &o)
	if err != nil {
		return nil, err
	}
	defer e.close()
	if _, err := os.Stat(filepath.Join(work, phasePlay)); err != nil && o.Out.Path != "" { // else it may be this job's
		if err := o.Out.Check(); err != nil {
			return nil, err
		}
	}
	p := &Plan{Name: e.players[0].Name, Labeller: e.labeller, TaskSize: taskSize, EarlierRows: o.earlierRows(), Repeatable: e.repeatable}
	if w, err := stage.Open(work); err == nil { // planned again, perhaps after the commit
		var earlier struct{ EarlierRows int64 }
		if w.Load(&earlier) == nil {
			p.EarlierRows = earlier.EarlierRows
		}
	}
	if err := e.startOpenings(p.EarlierRows); err != nil {
		return nil, err
	}
	o.Limits, o.Out.Inputs = e.players[0].Limits, nil
	for _, path := range []*string{&o.Out.Path, &o.Dataset} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	p.Options = o
	return p, err
}

// Job returns the plan's job. load supplies what the plan leaves out, and is
// called only by the tasks that need it.
func (p *Plan) Job(w *stage.Work, load func(context.Context, *Variety) (Player, error)) stage.Job {
	players := []Player{{Name: p.Name, Limits: p.Limits}}
	e := &event{Options: &p.Options, kind: kindSelfplay, players: players, labeller: p.Labeller, repeatable: p.Repeatable}
	return &stagedJob{e, w, p.TaskSize, func(ctx context.Context) (Player, error) {
		player, err := load(ctx, &p.Openings)
		if err != nil {
			return player, err
		}
		return player, p.Openings.choose(p.Games)
	}}
}

// In a stagedJob each task plays a range of the games into a journal. Openings
// that depend on one another are drawn by a task before those.
type stagedJob struct {
	*event
	work     *stage.Work
	taskSize int
	load     func(context.Context) (Player, error)
}

func (j *stagedJob) tasks() int { return (j.Games-1)/j.taskSize + 1 }

func (j *stagedJob) gamesOf(task int) (from, to int) {
	return task * j.taskSize, min((task+1)*j.taskSize, j.Games)
}

// Phase implements stage.Job.
func (j *stagedJob) Phase(n int) (*stage.Phase, error) {
	phases := []*stage.Phase{
		{Name: phaseOpenings, Tasks: 1, Run: j.draw, Activity: "drawing (openings)", Size: func(int) int64 { return int64(j.Games) }},
		{Name: phasePlay, Tasks: j.tasks(), Run: j.play, Activity: activity, Size: func(task int) int64 {
			from, to := j.gamesOf(task)
			return int64(to - from)
		}},
	}
	if j.Openings.independent() {
		n++
	}
	if n >= len(phases) {
		return nil, nil
	}
	return phases[n], nil
}

func (j *stagedJob) draw(ctx context.Context, _ int, r stage.Resources) (any, error) {
	if _, err := j.load(ctx); err != nil {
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

func (j *stagedJob) play(ctx context.Context, task int, r stage.Resources) (any, error) {
	player, err := j.load(ctx)
	if err != nil {
		return nil, err
	}
	from, to := j.gamesOf(task)
	e := &event{Options: j.Options, kind: j.kind, players: slices.Clone(j.players), repeatable: j.repeatable}
	e.players[0].Engine = player.Engine
	if err := e.startEngines(ctx, min(cmp.Or(r.Threads, runtime.GOMAXPROCS(0)), to-from)); err != nil {
		return nil, err
	}
	defer e.close()

	s := e.newSchedule()
	s.next, s.end = from, to
	if !j.Openings.independent() {
		err = j.journaled(j.work, phaseOpenings, task, task+1)(func(g *game) error {
			s.given = append(s.given, g.opening())
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	journal, err := stage.OpenJournal[entry](j.work, phasePlay, task, nil)
	if err != nil {
		return nil, err
	}
	return nil, journal.Close(e.playOn(ctx, s, e.newTally(), func(g *game) error {
		r.Advance(1)
		return journal.Add(g.entry())
	}, ignore))
}

// Commit implements stage.Job.
func (j *stagedJob) Commit(ctx context.Context) (any, error) {
	return j.save(ctx, j.journaled(j.work, phasePlay, 0, j.tasks()))
}
