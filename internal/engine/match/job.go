package match

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

const (
	phasePlay = "play"
	activity  = "playing (games)"
)

// An entry is a finished game in the journal.
type entry struct {
	outcome
	PGN string
}

// A job is an event that outlasts its process. One task plays the games into a
// journal, and the PGN file and the summary are made from that.
type job struct {
	*event
	work *stage.Work
}

// playIntoFile plays the games that earlier attempts have not, and writes Out.
func (e *event) playIntoFile(ctx context.Context) (Summary, error) {
	if info, err := os.Stat(e.Out.Path); err == nil && !info.Mode().IsRegular() {
		return e.playIntoPipe(ctx)
	}
	j := &job{event: e}
	if err := j.begin(); err != nil {
		return Summary{}, err
	}
	if err := j.target().Check(); err != nil {
		j.work.Close()
		return Summary{}, err
	}
	var summary Summary
	err := j.work.RunAll(ctx, j, stage.Resources{}, e.Progress)
	if err == nil {
		summary, err = j.save()
	} else if j.work.Resumable() {
		summary, _ = j.save() // the journal has the games whether this fails or not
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
	file, err := e.Out.Create()
	if err != nil {
		return Summary{}, err
	}
	defer file.Discard()
	summary := e.newSummary()
	err = e.playOn(ctx, &summary, func(g *game) error {
		if e.Progress != nil {
			e.Progress(activity, int64(summary.Games), int64(e.Games))
		}
		if _, err := file.Write(e.pgnOf(g)); err != nil {
			return err
		}
		return file.Flush()
	})
	return summary, cmp.Or(err, file.Commit())
}

// begin plans or resumes the job in a folder beside the file.
func (j *job) begin() error {
	path, settings := j.Out.Path, j.identity()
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
	all := []any{e.Games, e.SPRT, e.Adjudicate, e.OpeningsID}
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
	played := j.newSummary()
	journal, err := stage.OpenJournal(j.work, phasePlay, task, func(e *entry) error {
		played.add(e.outcome)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if played.Games > 0 && j.Games > 0 {
		j.notef("resuming after %d of %d games", played.Games, j.Games)
	} else if played.Games > 0 {
		j.notef("resuming after %d games", played.Games)
	}
	r.Advance(int64(played.Games))
	return nil, journal.Close(j.playOn(ctx, &played, func(g *game) error {
		r.Advance(1)
		return journal.Add(&entry{j.outcomeOf(g), string(j.pgnOf(g))})
	}))
}

// Commit implements stage.Job.
func (j *job) Commit(context.Context) (any, error) { return j.save() }

// save writes the games so far to the file, and sums them up. It fails if the
// journal ends in half a game, as on a full disk.
func (j *job) save() (Summary, error) {
	summary, target := j.newSummary(), j.target()
	target.Checked = true
	err := target.Write(func(w io.Writer) error {
		return stage.ReadJournal(j.work, phasePlay, 0, func(e *entry) error {
			summary.add(e.outcome)
			_, err := io.WriteString(w, e.PGN)
			return err
		})
	})
	if err != nil {
		return Summary{}, err
	}
	return summary, nil
}

// target needs no --force to replace what an earlier attempt saved.
func (j *job) target() output.Target {
	target := j.Out
	target.Force = target.Force || j.holdsFirstGames()
	return target
}

// holdsFirstGames reports whether the file has the journal's first games and nothing else.
func (j *job) holdsFirstGames() bool {
	if !j.work.Resumable() {
		return false
	}
	file, err := output.Open(j.Out.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	saved := bufio.NewReader(file)
	errSame, errOther := errors.New("same"), errors.New("other")
	err = stage.ReadJournal(j.work, phasePlay, 0, func(e *entry) error {
		game := make([]byte, len(e.PGN))
		if _, err := io.ReadFull(saved, game); err != nil || string(game) != e.PGN {
			return errOther
		}
		if _, err := saved.Peek(1); errors.Is(err, io.EOF) {
			return errSame
		}
		return nil
	})
	return errors.Is(err, errSame)
}
