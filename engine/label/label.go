// Package label has an engine score the rows of a dataset.
package label

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// Options say which dataset to label, and how.
type Options struct {
	Dataset string
	// Out is the folder of the labelled copy. Force replaces a dataset there.
	Out   string
	Force bool
	// All labels every row, not only those without an eval.
	All bool
	// Except names a split that is left as it is, and is not counted in the Summary.
	Except dataset.Split
	// MultiPV also stores so many of the best moves with their scores, up to
	// [dataset.AllLines]. WDL also stores the chances of a win, a draw and a loss.
	MultiPV int
	WDL     bool

	Engines Engines
	// KeepHash clears the engine's hash once for each 64 rows instead of each
	// row. That is as repeatable, and much faster for the very shortest searches.
	KeepHash bool

	Log      *slog.Logger                          `json:"-"`
	Progress func(stage string, done, total int64) `json:"-"`
}

// Engines says which engine searches, how hard, and how many work at once.
type Engines = searchjob.Config

// Validate reports options that cannot work, without looking at any file.
func (o *Options) Validate() error {
	if o.Out == "" {
		return errors.New("name the folder of the labelled copy with --out")
	}
	return cmp.Or(o.engines().Check(), o.checkLines())
}

// Summary counts a whole job, earlier attempts included.
type Summary struct {
	Out string `json:"out"`
	// Rows is Labelled + Settled + all of Skipped.
	Rows     int64 `json:"rows"`
	Labelled int64 `json:"labelled"` // by the engine
	Settled  int64 `json:"settled"`  // mates and stalemates
	// Skipped counts the rows that were copied as they were, by reason.
	Skipped map[string]int64 `json:"skipped"`
	// Resumed is how many of the rows an earlier attempt had done.
	Resumed int64         `json:"resumed"`
	Engine  searchjob.Use `json:"engine"`
}

func (o *Options) newSummary() Summary {
	return Summary{Out: o.Out, Skipped: map[string]int64{}}
}

func (s *Summary) add(counts map[verdict]int64) {
	for v, n := range counts {
		s.Rows += n
		switch v {
		case labelled:
			s.Labelled += n
		case settled:
			s.Settled += n
		default:
			s.Skipped[string(v)] += n
		}
	}
}

// Run writes a copy of a dataset with the engine's score and move in each
// row, and all else as it was. The copy appears at the end, whole. If Run
// fails or is killed, a call with the same options goes on where it stopped.
func Run(ctx context.Context, options Options) (Summary, error) {
	if err := build.Recover(options.Out); err != nil {
		return Summary{}, err
	}
	l, err := newLabeller(&options)
	if err != nil {
		return Summary{}, err
	}
	if err := l.checkEngine(ctx); err != nil {
		return Summary{}, err
	}
	j := &job{labeller: l}
	if err := j.StartLocal(ctx, l.engines(), l.log); err != nil {
		return Summary{}, err
	}
	defer j.Pool.Close()
	j.divide()
	name, prefix := j.Labeller.Engine, input.Absolute(l.Out)+".label"
	stage.Sweep(stage.ResumeDirs(prefix)...)
	err = j.Begin(kind, prefix,
		l.sourceHash(prefix), l.All, l.Except, l.MultiPV, l.KeepHash, l.Engines.Static, name, l.Engines.Limits, l.engines().Identity(name))
	if err != nil {
		return Summary{}, err
	}
	if !j.Work.Committing() {
		if err := l.checkOut(j.Labeller, j.Work.Dir); err != nil {
			j.Work.Close()
			return Summary{}, err
		}
	}
	if err := l.recordOut(j.Work.Dir); err != nil {
		j.Work.Close()
		return Summary{}, err
	}
	summary, err := searchjob.Finish[Summary](ctx, j.Work, j, l.Progress)
	if n := summary.Skipped[string(hasEval)]; n > 0 && l.wantsDetails() && !l.sourceHasColumns() {
		l.warn(fmt.Sprintf("%d rows have an eval already, so their new columns are null; --all labels them too", n))
	}
	return summary, err
}

// sourceHash returns the hash of the dataset to label. If a job that labels in place was killed just
// after its commit, it returns the hash from before, so that the same job resumes.
func (l *labeller) sourceHash(prefix string) string {
	hash := l.data.Hash()
	for _, work := range stage.ResumeDirs(prefix) {
		if from := build.RewrittenFrom(l.Dataset, work); from != "" {
			hash = from
		}
	}
	return hash
}

// planTasks is [Run] for [searchjob.PlanTasks].
func planTasks(ctx context.Context, work string, taskSize int64, options Options) error {
	if err := stage.CheckOutputs(work, options.Out); err != nil {
		return err
	}
	if err := build.Recover(options.Out); err != nil {
		return err
	}
	p := plan{Options: options}
	p.Dataset, p.Out = input.Absolute(p.Dataset), input.Absolute(p.Out)
	l, err := newLabeller(&p.Options)
	if err != nil {
		return err
	}
	var rows int64
	for _, n := range l.data.Rows {
		rows += n
	}
	if err := l.checkEngine(ctx); err != nil {
		return err
	}
	if p.Plan, err = p.engines().Plan(ctx, taskSize, rows); err != nil {
		return err
	}
	// If the job is planned already, a copy in Out may be its own.
	if _, err := stage.Open(work); err != nil {
		if err := l.checkOut(p.Labeller, work); err != nil {
			return err
		}
	}
	_, err = stage.Plan(work, kind, append(p.engines().Files(), filepath.Join(p.Dataset, dataset.ManifestName)), p)
	if err != nil {
		return err
	}
	return l.recordOut(work)
}
