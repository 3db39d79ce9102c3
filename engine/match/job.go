package match

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

const (
	phasePlay = "play"
	activity  = "playing (games)"
)

// A job is an event that outlasts its process. One task plays the games into a
// journal, and the outputs and the summary are made from that.
type job struct {
	*event
	work *stage.Work
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// playIntoFiles plays the games that earlier attempts have not, and writes the outputs.
func (e *event) playIntoFiles(ctx context.Context) (Summary, error) {
	j := &job{event: e}
	if err := j.begin(); err != nil {
		return Summary{}, err
	}
	if e.Out.Path != "" {
		if err := e.target(j.games()).Check(); err != nil {
			j.work.Close()
			return Summary{}, err
		}
	}
	var summary Summary
	err := j.work.RunAll(ctx, j, stage.Resources{}, e.Progress)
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

// playIntoPipe cannot resume, as what has been sent cannot be taken back.
func (e *event) playIntoPipe(ctx context.Context) (Summary, error) {
	if e.Dataset != "" {
		return Summary{}, errors.New("games for a dataset cannot go to a pipe or a device as well; name a file")
	}
	if err := e.startOpenings(0); err != nil {
		return Summary{}, err
	}
	file, err := e.Out.Create()
	if err != nil {
		return Summary{}, err
	}
	defer file.Discard()
	t := e.newTally()
	progress := func(g *game) error {
		if e.Progress != nil {
			e.Progress(activity, int64(g.number+1), int64(e.Games))
		}
		return nil
	}
	written, err := e.write(file, func(visit func(*game) error) error {
		return e.playOn(ctx, e.newSchedule(), t, progress, func(g *game) error { return cmp.Or(visit(g), file.Flush()) })
	})
	t.InFile = written
	return t.Summary, cmp.Or(err, file.Commit())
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
	if n > 0 {
		return nil, nil
	}
	return &stage.Phase{
		Name: phasePlay, Tasks: 1, Run: j.play, Resumes: true,
		Activity: activity, Size: func(int) int64 { return int64(j.Games) },
	}, nil
}

func (j *job) play(ctx context.Context, task int, r stage.Resources) (any, error) {
	earlierRows, err := stage.Remember(j.work, "rows", j.earlierRows()) // the dataset may grow before the job resumes
	if err == nil {
		err = j.startOpenings(earlierRows)
	}
	if err != nil {
		return nil, err
	}
	played, rest := j.newTally(), j.newSchedule()
	journal, err := stage.OpenJournal(j.work, phasePlay, task, j.decoding(func(g *game) error {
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
	r.Advance(int64(rest.next))
	return nil, journal.Close(j.playOn(ctx, rest, played, func(g *game) error {
		r.Advance(1)
		if g.number == 0 && !j.FreshOpenings && j.Dataset != "" && j.Warn != nil && j.datasetHas(ctx, g) {
			j.Warn(fmt.Sprintf("%s has this run's first game already, and takes no game twice: for new games, interrupt this and leave out --seed", j.Dataset))
		}
		return journal.Add(g.entry())
	}, ignore))
}

// Commit implements stage.Job.
func (j *job) Commit(ctx context.Context) (any, error) { return j.save(ctx, j.games()) }

func (j *job) games() games { return j.journaled(j.work, phasePlay, 0, 1) }
