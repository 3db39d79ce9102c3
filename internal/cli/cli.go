// Package cli is chessmill's command line: flags, config files, progress and
// printing. The work itself is done by the packages that it calls.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/internal/sys/version"
)

// Exit codes.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// app is what every command shares.
type app struct {
	ctx            context.Context // ends with Ctrl-C
	stdin          io.Reader
	stdout, stderr io.Writer
	json           bool
	config         configFile
	progress       *progress
	// named are the files that the command's flags name.
	named []string
}

// addCommands lists every command, in the order of the help.
func (a *app) addCommands(root *cobra.Command) {
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Start here:", newRunCommand(a), newBuildCommand(a).Command, newTrainCommand(a).cmd)
	group("Datasets:", newGamesCommand(a), newConvertCommand(a), newEncodeCommand(a), newInspectCommand(a), newAuditCommand(a),
		newMineCommand(a).cmd, newPuzzlesCommand(a), newLabelCommand(a).cmd, newStageCommand(a), newUploadCommand(a), newServeShardsCommand(a))
	group("Networks:", newPredictCommand(a), newEvaluateCommand(a), newCompareCommand(a), newExportCommand(a), newImportCommand(a))
	group("Playing:", newUCICommand(a), newBenchCommand(a), newPlayCommand(a), newMatchCommand(a), newSelfplayCommand(a), newRenderCommand(a))
	group("Collections:", newPGN2LineCommand(a), newLine2PGNCommand(a), newTournamentsCommand(a),
		newPlayersCommand(a), newWordsearchCommand(a))
}

// Main runs chessmill with the process's arguments and returns its exit code.
// If command is not empty, the program is that subcommand alone.
func Main(command string) int {
	ctx := context.Background()
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		// SIGHUP stays caught until the program ends, since a terminal that closes may send it
		// twice.
		hungUp, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
		ctx = hungUp
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once

	a := &app{stdin: interruptible(ctx, os.Stdin), stdout: os.Stdout, progress: newProgress(os.Stderr)}
	a.stderr = a.progress
	args := os.Args[1:]
	if runtime.GOOS == "windows" {
		args = expandWildcards(args)
	}
	return a.execute(ctx, a.newRoot(command), args)
}

// expandWildcards does for *.pgn and runs/* what Windows leaves to each program.
func expandWildcards(args []string) (expanded []string) {
	for _, arg := range args {
		if paths, _ := filepath.Glob(arg); strings.ContainsAny(arg, "*?") && len(paths) > 0 {
			expanded = append(expanded, paths...)
		} else {
			expanded = append(expanded, arg)
		}
	}
	return expanded
}

func (a *app) newRoot(only string) *cobra.Command {
	root := &cobra.Command{
		Use:   "chessmill",
		Short: "From chess games to training data to a trained network",
		Example: `  chessmill run                    # the whole loop on the built-in sample
  chessmill build-dataset --spec 12x8x8 --flip games.pgn.zst
  chessmill train --epochs 10
  chessmill puzzles club.pgn --html puzzles.html`,
	}
	a.addCommands(root)
	a.config.commands = root.Commands()
	for _, cmd := range a.config.commands {
		if cmd.Name() == only {
			root.RemoveCommand(cmd)
			root = cmd
			break
		}
	}
	root.Version = version.Name()
	root.SetVersionTemplate("chessmill {{.Version}}\n")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as one JSON object")
	root.PersistentFlags().StringVar(&a.config.path, "config", "", "TOML `file` with flags, in a table named for the command")
	root.SetFlagErrorFunc(suggestFlag)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	return root
}

func (a *app) execute(ctx context.Context, root *cobra.Command, args []string) int {
	// Whatever fails before a command starts is a mistake in how it was called.
	started := false
	ctx = input.WithNotes(ctx, func(text string) { a.notef("%s", text) })
	a.ctx = ctx
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := refuseRepeatedPaths(cmd, args); err != nil {
			return err
		}
		if err := a.config.apply(cmd.Name(), cmd.Flags()); err != nil {
			return err
		}
		a.named = namedFiles(cmd.Flags())
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	a.progress.clear()

	_, misused := errors.AsType[usageError](err)
	_, misnamed := errors.AsType[output.NameError](err)
	switch {
	case err == nil:
		return exitDone
	case ctx.Err() != nil:
		fmt.Fprintf(a.stderr, "%s: interrupted\n", cmd.CommandPath())
		return exitInterrupted
	case misused || misnamed || !started:
		fmt.Fprintf(a.stderr, "%[1]s: %[2]v\nSee '%[1]s --help'.\n", cmd.CommandPath(), withoutCredentials(err, args))
		return exitUsage
	}
	fmt.Fprintf(a.stderr, "%s: %v\n", cmd.CommandPath(), withoutCredentials(err, args))
	return exitFailed
}

// usageError is a mistake in the command line or a config file.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
