package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/internal/sys/stage"
)

// A stagedCommand is a command whose work can be split into tasks. Its name is
// also the kind of its plans in package stage.
type stagedCommand struct {
	// plan returns the command with its usual flags, but with a RunE that only
	// makes a plan in work.
	plan func(a *app, work string) *cobra.Command
	// report prints the result of the job's Commit, as the usual command would.
	report func(a *app, result json.RawMessage) error
}

var stagedCommands = map[string]stagedCommand{
	"build-dataset": {plan: newBuildPlanner, report: reportStaged((*app).showStagedBuild)},
	"label":         {plan: newLabelPlanner, report: reportStaged((*app).showLabelled)},
	"mine":          {plan: newMinePlanner, report: reportStaged((*app).showMined)},
	"puzzles":       {plan: newPuzzlesPlanner, report: reportStaged((*app).showPuzzles)},
	"run":           {plan: newRunPlanner, report: reportStaged((*app).printGenerations)},
	"selfplay":      {plan: newSelfplayPlanner, report: reportStaged((*app).printSelfplay)},
}

// reportStaged turns a function that shows a summary into a stagedCommand's report.
func reportStaged[Summary any](show func(*app, Summary) error) func(*app, json.RawMessage) error {
	return func(a *app, result json.RawMessage) error {
		var summary Summary
		if err := json.Unmarshal(result, &summary); err != nil {
			return err
		}
		return show(a, summary)
	}
}

func stagedNames() string { return strings.Join(slices.Sorted(maps.Keys(stagedCommands)), "|") }

func newStageCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stage",
		Short: "Run a long job as separate tasks, on any number of machines",
		Long: `Splits a job into stages of tasks, whose state is the folder WORK. All machines
must see WORK, the inputs and the output under the same paths, and run the same
binary. The tasks of one stage can run in any order and at once. A task may be
killed or repeated; the output is the same as that of the ordinary command.`,
		Example: `  chessmill stage plan work build-dataset --flip --out shards games/
  chessmill stage status work
  chessmill stage run work read 0
  chessmill stage commit work`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("choose one of plan, status, run and commit") },
	}
	cmd.AddCommand(newStagePlan(a), newStageStatus(a), newStageRun(a), newStageCommit(a))
	return cmd
}

func newStagePlan(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan WORK " + stagedNames() + " [ARG...]",
		Short: "Plan a command, given with its usual flags; typed again, it keeps finished tasks",
		Args:  cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			work, name := args[0], args[1]
			if name == "--help" || name == "-h" { // after WORK, or after a command in its place
				if _, ok := stagedCommands[work]; !ok {
					return cmd.Help()
				}
				name, args = work, []string{work, work, name}
			}
			staged, ok := stagedCommands[name]
			if !ok {
				return usagef("%q cannot be staged; choose %s", name, stagedNames())
			}
			planner := staged.plan(a, work)
			planner.SetContext(cmd.Context())
			planner.Flags().AddFlagSet(cmd.Root().PersistentFlags())
			if err := a.parseStaged(planner, args[2:]); errors.Is(err, pflag.ErrHelp) {
				planner.SetOut(a.stdout)
				return planner.Help()
			} else if err != nil {
				return usageError{err}
			}
			if err := planner.RunE(planner, planner.Flags().Args()); err != nil {
				return err
			}
			return a.printStages(work)
		},
	}
	cmd.Flags().SetInterspersed(false) // the flags after WORK are the planned command's
	return cmd
}

// parseStaged does for a command within a command what cobra and execute do for others.
func (a *app) parseStaged(cmd *cobra.Command, args []string) error {
	if err := cmd.ParseFlags(args); errors.Is(err, pflag.ErrHelp) {
		return err
	} else if err != nil {
		return suggestFlag(cmd, err)
	}
	if err := refuseRepeatedPaths(cmd, args); err != nil {
		return err
	}
	if err := a.config.apply(cmd.Name(), cmd.Flags()); err != nil {
		return err
	}
	a.named = namedFiles(cmd.Flags())
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func openStagedJob(dir string) (*stage.Work, stage.Job, error) {
	work, err := stage.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	job, err := work.Job()
	return work, job, err
}

func newStageStatus(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "status WORK",
		Short: "List the stages up to the first with unfinished tasks",
		Args:  cobra.ExactArgs(1),
		RunE:  func(_ *cobra.Command, args []string) error { return a.printStages(args[0]) },
	}
}

func (a *app) printStages(dir string) error {
	work, job, err := openStagedJob(dir)
	if err != nil {
		return err
	}
	stages, err := work.Status(job)
	if err != nil {
		return err
	}
	committed := work.Committed()
	return a.result(map[string]any{"stages": stages, "committed": committed}, func(w io.Writer) {
		pending := 0
		for _, s := range stages {
			pending = len(s.Pending)
			fmt.Fprintf(w, "%s: %d of %d tasks finished\n", s.Name, s.Tasks-pending, s.Tasks)
		}
		if committed {
			fmt.Fprintln(w, "committed")
		} else if pending == 0 {
			fmt.Fprintln(w, "ready to commit")
		}
	})
}

func newStageRun(a *app) *cobra.Command {
	var resources stage.Resources
	cmd := &cobra.Command{
		Use:   "run WORK STAGE TASK",
		Short: "Run one task, counted from 0, unless it is finished",
		Args:  cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			task, err := strconv.Atoi(args[2])
			if err != nil {
				return usagef("the task is a number from 0, not %q", args[2])
			}
			return a.runStagedTask(cmd.Context(), args[0], args[1], task, resources)
		},
	}
	threadsFlag(cmd, &resources.Threads)
	memoryFlag(cmd, &resources.Memory)
	return cmd
}

func (a *app) runStagedTask(ctx context.Context, dir, name string, task int, r stage.Resources) error {
	work, job, err := openStagedJob(dir)
	if err != nil {
		return err
	}
	defer limitResources(r.Threads, r.Memory)()
	if err := work.RunTask(ctx, job, name, task, r, a.progress.report); err != nil {
		return err
	}
	return a.result(map[string]any{"stage": name, "task": task}, func(io.Writer) {})
}

func newStageCommit(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "commit WORK",
		Short: "Put the output in place and print the command's summary; WORK can then be deleted",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			work, job, err := openStagedJob(args[0])
			if err != nil {
				return err
			}
			result, err := work.Commit(cmd.Context(), job)
			if err != nil {
				return err
			}
			return stagedCommands[work.Kind].report(a, result)
		},
	}
}
