package match

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/input"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

func init() { stage.Register(kindSelfplay, openJob) }

// A plan is self-play as tasks for a cluster.
type plan struct {
	Options
	TaskSize int // in games
	// EarlierRows is the size of the dataset when the openings were chosen.
	EarlierRows int64
	Labeller    *dataset.Labeller

	// The player.
	Name, Network, Program, BuiltInName string
	EngineOptions                       []uci.Option
}

// PlanSelfplay prepares the folder work so that "chessmill stage" can do what
// [Selfplay] would, in tasks of taskSize games. The openings must come from files, and
// the player must be a program, a checkpoint or an evaluation that is chosen by name.
func PlanSelfplay(ctx context.Context, work string, taskSize int, player Player, o Options) error {
	if err := o.checkPlannable(work, taskSize); err != nil {
		return err
	}
	o.Workers = 1
	e, err := newEvent(ctx, kindSelfplay, []Player{player}, &o)
	if err != nil {
		return err
	}
	defer e.close()
	if _, err := os.Stat(filepath.Join(work, PhasePlay)); err != nil && o.Out.Path != "" { // else the file may be this job's
		if err := o.Out.Check(); err != nil {
			return err
		}
	}
	earlierRows := o.earlierRows()
	if w, err := stage.Open(work); err == nil { // planned again, perhaps after the commit
		var earlier struct{ EarlierRows int64 }
		if w.Load(&earlier) == nil {
			earlierRows = earlier.EarlierRows
		}
	}
	if err := e.startOpenings(earlierRows); err != nil {
		return err
	}

	player = e.players[0]
	p := plan{
		Options: o, TaskSize: taskSize, EarlierRows: earlierRows, Labeller: e.labeller,
		Name: player.Name, Network: input.Absolute(player.Network), Program: absoluteIfFile(player.Engine.Program), BuiltInName: player.Engine.BuiltIn.Name,
	}
	for _, option := range player.Engine.Options {
		p.EngineOptions = append(p.EngineOptions, uci.Option{Name: option.Name, Value: absoluteIfFile(option.Value)})
	}
	p.Limits, p.Out.Inputs, p.Out.Path, p.Dataset = player.Limits, nil, input.Absolute(o.Out.Path), input.Absolute(o.Dataset)
	p.Openings.File, p.Openings.BookFile = absoluteIfFile(o.Openings.File), absoluteIfFile(o.Openings.BookFile)
	inputs := []string{p.Network, p.Openings.File, p.Openings.BookFile}
	_, err = stage.Plan(work, kindSelfplay, slices.DeleteFunc(inputs, func(path string) bool { return !filepath.IsAbs(path) }), p)
	return err
}

func (o *Options) checkPlannable(work string, taskSize int) error {
	const mostTasks = 1_000_000
	switch {
	case taskSize < 1 || o.Games/taskSize > mostTasks:
		return fmt.Errorf("a plan has at most %d tasks; raise --task-size", mostTasks)
	case o.Openings.File == input.Stdin || isPipe(o.Openings.File):
		return errors.New("tasks read --openings again and again, so it must be a file")
	}
	if err := stage.CheckOutputs(work, o.Out.Path, o.Dataset); err != nil || !isPipe(o.Out.Path) {
		return err
	}
	return errors.New("a commit may be repeated, so it cannot write to a pipe or a device; name a file")
}

// absoluteIfFile returns the absolute path of a file, and any other name as it is.
func absoluteIfFile(name string) string {
	path, _ := filepath.Abs(name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return name
	}
	return path
}

func openJob(w *stage.Work) (stage.Job, error) {
	var p plan
	if err := w.Load(&p); err != nil {
		return nil, err
	}
	player := Player{Name: p.Name, Network: p.Network, Limits: p.Limits}
	player.Engine.Program, player.Engine.Options, player.Engine.BuiltIn.Name = p.Program, p.EngineOptions, p.BuiltInName
	e := &event{Options: &p.Options, kind: kindSelfplay, players: []Player{player}, labeller: p.Labeller, repeatable: player.repeatable()}
	return &job{event: e, work: w, taskSize: p.TaskSize}, nil
}
