package loop

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/dirlock"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// A run is a job of one task, whose journal lists the steps that are finished.
// Within a step, the build, the miner and the trainer each resume in their own way.
const (
	kind       = "run"
	phaseSteps = "steps"
	runsFolder = "runs"
)

// begin locks the run's folder, and plans or resumes the job there. Without
// Dir, that is the latest of the numbered folders in which this run waits, or a new one.
func (r *run) begin(ctx context.Context) (unlock func(), err error) {
	job, err := r.options.job(ctx)
	if err != nil {
		return nil, err
	}
	if r.options.Dir != "" {
		return r.beginIn(Folder(r.options.Dir), job, r.options.Force)
	}
	for _, f := range numberedFolders() {
		if stage.Sweep(f.unfinished()...); !f.hasUnfinished(job) {
			continue
		}
		unlock, err := r.beginIn(f, job, false)
		if !errors.Is(err, dirlock.ErrBusy) && !errors.Is(err, stage.ErrOtherPlan) {
			return unlock, err
		}
	}
	dir, err := atomicfile.MkdirNumbered(runsFolder)
	if err != nil {
		return nil, err
	}
	return r.beginIn(Folder(dir), job, false)
}

// numberedFolders lists runs/001, runs/002 and so on, the latest first.
func numberedFolders() (folders []Folder) {
	entries, _ := os.ReadDir(runsFolder)
	for _, entry := range slices.Backward(entries) {
		if name := entry.Name(); name[0] >= '0' && name[0] <= '9' {
			folders = append(folders, Folder(filepath.Join(runsFolder, name)))
		}
	}
	return folders
}

// hasUnfinished reports whether f holds an unfinished attempt at the job.
func (f Folder) hasUnfinished(job stage.Local) bool {
	return !job.Once && stage.Planned(f.path(job.Dir))
}

func (r *run) beginIn(f Folder, job stage.Local, force bool) (unlock func(), err error) {
	unlock, err = dirlock.Lock(string(f))
	if err != nil {
		return nil, err
	}
	stage.Sweep(f.unfinished()...)
	atomicfile.RemoveStale(string(f), func(name string) bool { return slices.Contains(f.files(), f.path(name)) })
	r.result.Folder = f
	r.work, err = f.openWork(job, force)
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// openWork resumes the job, or else starts it. With force it may replace an earlier run.
func (f Folder) openWork(job stage.Local, force bool) (*stage.Work, error) {
	resumes := f.hasUnfinished(job)
	job.Dir = f.path(job.Dir)
	if resumes {
		if work, err := job.Begin(); err == nil || !force {
			return work, err
		}
	} else if err := stage.Remove(job.Dir); err != nil { // of a run that cannot resume
		return nil, err
	}
	if err := f.checkFree(force); err != nil {
		return nil, err
	}
	if err := stage.Remove(job.Dir); err != nil {
		return nil, err
	}
	return job.Begin()
}

// job identifies the run by all the settings that decide its results. Its Dir lies within the run's
// folder.
func (o *Options) job(ctx context.Context) (job stage.Local, err error) {
	building, mining := o.Build, o.Mine
	building.Force, mining.Engines.Workers, mining.Engines.Timeout = false, 0, 0
	labelling := o.Label
	labelling.Engines.Workers, labelling.Engines.Timeout = 0, 0
	training, err := toml.Marshal(o.Train)
	if err != nil {
		return job, err
	}
	settings := []any{
		o.Rounds, o.Games, o.MinedWeight, building, mining, string(training),
		stage.Digest(o.Train.Init), stage.Digest(mining.Engines.Weights),
		o.Labels, labelling, stage.Digest(labelling.Engines.Weights),
	}
	job = stage.Local{Kind: kind, Journaled: true}
	for _, path := range o.Inputs {
		info, err := os.Stat(path)
		if path == input.Stdin || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			job.Once = true
			continue
		}
		sources, _ := feed.List(ctx, []string{path}, nil, nil) // the build reports a failure
		for _, source := range sources {
			settings = append(settings, stamp(source))
			job.Once = job.Once || !source.ShowsChange()
		}
	}
	job.Settings = settings
	job.Dir, err = stage.ResumeDir(kind, settings)
	return job, err
}

// stamp changes when a file, a URL's file or a dataset does.
func stamp(source input.Source) []any {
	path := source.Path
	if source.Remote != nil {
		return []any{path, source.Remote.Version, source.Size}
	}
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return []any{path, stage.Digest(filepath.Join(path, dataset.ManifestName))}
	}
	return []any{path, info.Size(), info.ModTime().UnixNano()}
}

// Phase implements stage.Job.
func (r *run) Phase(n int) (*stage.Phase, error) {
	if n > 0 {
		return nil, nil
	}
	return &stage.Phase{Name: phaseSteps, Tasks: 1, Run: r.resume}, nil
}

func (r *run) resume(ctx context.Context, task int, _ stage.Resources) (_ any, err error) {
	r.journal, err = stage.OpenJournal(r.work, phaseSteps, task, r.apply)
	if err != nil {
		return nil, err
	}
	if r.done.begun != nil {
		r.notef("resuming the run in %s", r.result.Folder)
	}
	return nil, r.journal.Close(r.steps(ctx))
}

// Commit implements stage.Job. Each step has put its own output in place.
func (r *run) Commit(context.Context) (any, error) { return &r.result, nil }
