package cli

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/formats/collections"
	"github.com/chessmill/chessmill/internal/sys/extsort"
	"github.com/chessmill/chessmill/internal/sys/output"
)

// standardOutput is the OUTPUT argument that means standard output.
const standardOutput = "-"

// A lineJob holds the input and the outputs of one of the collection tools.
type lineJob struct {
	app   *app
	input collections.Input
	force bool
	out   io.Writer
	files []*output.File
	held  *strings.Builder // what --json keeps from standard output
}

// lineToolArgs checks arguments against a usage such as "INPUT [OUTPUT]".
func lineToolArgs(usage string) cobra.PositionalArgs {
	most := len(strings.Fields(usage))
	return func(_ *cobra.Command, args []string) error {
		if len(args) > most || len(args) < most-strings.Count(usage, "[") || slices.Contains(args, "") {
			return usagef("expected %s, but got %q", usage, args)
		}
		return nil
	}
}

func lineSortFlags(cmd *cobra.Command, in *lineFlags) {
	threadsFlag(cmd, &in.Threads)
	memoryFlag(cmd, &in.Memory)
	cmd.Flags().StringVar(&in.TempDir, "temp-dir", "", "`folder` for what does not fit in memory (default: the output's)")
}

// lineFlags are the flags that the collection tools share.
type lineFlags struct {
	collections.Input
	force bool
}

func lineForceFlag(cmd *cobra.Command, in *lineFlags) {
	cmd.Flags().BoolVar(&in.force, "force", false, "replace output files that hold something else")
}

// isFileOutput is false for standard output, a device or a pipe.
func isFileOutput(path string) bool {
	info, err := os.Stat(path)
	return path != standardOutput && (err != nil || info.Mode().IsRegular())
}

// startLineJob returns a job whose discard must be deferred.
func (a *app) startLineJob(in lineFlags, input, out, format string) (job *lineJob, err error) {
	in.Paths, in.Stdin = []string{input}, a.stdin
	in.Progress, in.Warn = a.progress.report, func(message string) { a.warnf("%s", message) }
	if in.TempDir == "" && isFileOutput(out) {
		in.TempDir = filepath.Dir(out) // the system's folder may itself be memory
	}
	extsort.RemoveAbandoned(in.TempDir)
	signal.Ignore(syscall.SIGPIPE) // SIGPIPE would end the program and leave its temporary files behind
	job = &lineJob{app: a, input: in.Input, force: in.force}
	switch {
	case out != standardOutput:
		job.out, err = job.create(out, format)
	case a.json:
		job.held = new(strings.Builder)
		job.out = job.held
	default:
		job.out = a.dataOutput()
	}
	return job, err
}

func (j *lineJob) create(path, format string) (io.Writer, error) {
	// Folders are left out: the tool knows which of their files it reads, and checks those
	// itself.
	inputs := slices.DeleteFunc(slices.Clone(j.input.Paths), isFolder)
	file, err := output.Target{Path: path, Format: format, Force: j.force, Inputs: j.app.used(inputs)}.Create()
	if err != nil {
		return nil, err
	}
	j.files, j.input.Outputs = append(j.files, file), append(j.input.Outputs, path)
	return file, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (j *lineJob) discard() {
	for _, file := range j.files {
		file.Discard()
	}
}

// finish ends a job whose tool returned err. It puts the files in place, the
// main one last. With --json it prints counts, and as "lines" what would have
// gone to standard output.
func (j *lineJob) finish(err error, counts map[string]any) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil // the reader, such as head, has had enough
	}
	if err == nil {
		slices.Reverse(j.files)
		err = output.Commit(j.files...)
	}
	if err != nil || !j.app.json {
		return err
	}
	if j.held != nil {
		all := strings.Split(j.held.String(), "\n")
		counts["lines"] = all[:len(all)-1]
	}
	return j.app.result(counts, nil)
}

// lineOutput returns the OUTPUT of the arguments INPUT [OUTPUT].
func lineOutput(args []string) string {
	if len(args) > 1 {
		return args[1]
	}
	return standardOutput
}

// runLineTool runs a tool on the arguments INPUT [OUTPUT]. What the tool counts
// is called unit, and format is the usual ending of what it writes.
func (a *app) runLineTool(in lineFlags, args []string, unit, format string, tool func(io.Writer, collections.Input) (int64, error)) error {
	job, err := a.startLineJob(in, args[0], lineOutput(args), format)
	if err != nil {
		return err
	}
	defer job.discard()
	count, err := tool(job.out, job.input)
	return job.finish(err, map[string]any{unit: count})
}
