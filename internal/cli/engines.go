package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/engine/uci"
)

// What the commands that have an engine analyse positions have in common.

type engineFlags struct {
	engines searchjob.Config
	options []string
	nodes   int
}

func (f *engineFlags) add(cmd *cobra.Command) {
	f.addSearch(cmd)
	cmd.Flags().Var((*threadCount)(&f.engines.Workers), "workers", "engines at work side by side (default: the cores, divided by an engine's threads)")
}

func (f *engineFlags) addSearch(cmd *cobra.Command) {
	e, flags := &f.engines, cmd.Flags()
	e.Timeout, e.BuiltInName = uci.DefaultTimeout, builtinEngineName()
	flags.StringVarP(&e.Program, "engine", "e", "", "UCI `program` (default: the built-in engine)")
	flags.Var((*positive)(&f.nodes), "nodes", "search this many nodes a position, with repeatable results")
	flags.Var((*positive)(&e.Limits.Depth), "depth", "search to this depth, with repeatable results")
	flags.StringArrayVar(&f.options, "option", nil, "any UCI option, as `Name=Value`; may be repeated")
	flags.Var((*engineSeconds)(&e.Timeout), "engine-timeout", "how long an answer may be overdue before the engine is restarted; it gets twice that to start")
}

// addTuning adds flags for the most common UCI options.
func (f *engineFlags) addTuning(cmd *cobra.Command) {
	e, flags := &f.engines, cmd.Flags()
	e.Threads = 1
	flags.VarP((*threadCount)(&e.Threads), "threads", "t", "threads of each engine; always 1 with --nodes or --depth")
	flags.VarP((*positive)(&e.HashMB), "hash", "a", "megabytes of each engine's hash (default 128, less for a small --nodes or --depth)")
	flags.StringVarP(&e.Weights, "weight", "w", "", "network `file` of the engine: Lc0's weights, or a checkpoint for the built-in engine")
}

// resolve returns the engines. They search for moveTime unless --nodes or --depth is given.
func (f *engineFlags) resolve(a *app, moveTime time.Duration) (searchjob.Config, error) {
	e := f.engines
	if e.Program == builtin.Name {
		e.Program = ""
	}
	e.Limits.Nodes = int64(f.nodes)
	if f.nodes == 0 && e.Limits.Depth == 0 {
		e.Limits.MoveTime = moveTime
	} else if e.Threads > 1 {
		a.warnf("--threads %d is ignored: with --nodes or --depth each engine has one; --workers uses more cores", e.Threads)
	}
	e.Warn = func(text string) { a.warnf("%s", text) }
	var err error
	e.Options, err = parseEngineOptions(f.options)
	return e, err
}

func parseEngineOptions(texts []string) (options []uci.Option, err error) {
	for _, text := range texts {
		option, err := uci.ParseOption(text)
		if err != nil {
			return nil, usageError{err}
		}
		options = append(options, option)
	}
	return options, nil
}

func (a *app) noteResumable(ctx context.Context) {
	if ctx.Err() != nil {
		a.notef("what was finished is kept; the same command goes on from there")
	}
}

func addTaskSizeFlag(cmd *cobra.Command) *int {
	size := new(int)
	cmd.Flags().Var((*positive)(size), "task-size", "positions in a task (default: about half a minute's worth)")
	return size
}

func printEngineUse(w io.Writer, use searchjob.Use) {
	if use.Searches == 0 {
		return
	}
	fmt.Fprintf(w, "engine:     %s × %d, %s searches in %.1f s, busy %.0f%% of the time",
		use.Name, use.Workers, thousands(use.Searches), use.Seconds, 100*use.BusyShare)
	if use.Restarts > 0 {
		fmt.Fprintf(w, ", %s restarts", thousands(use.Restarts))
	}
	fmt.Fprintln(w)
}
