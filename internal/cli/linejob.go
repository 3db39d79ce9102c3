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

	"github.com/chessmill/chessmill/internal/collections"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
)

// standardOutput is the OUTPUT that stands for it.
const standardOutput = "-"

// A lineJob holds the input and the outputs of one of the collection tools.
// Unlike other commands, these replace their output without --force, as the
// programs that they are modelled on do.
type lineJob struct {
	app   *app
	input collections.Input
	out   io.Writer
	files []*atomicfile.File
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

func lineSortFlags(cmd *cobra.Command, in *collections.Input) {
	threadsFlag(cmd, &in.Threads)
	memoryFlag(cmd, &in.Memory)
	cmd.Flags().StringVar(&in.TempDir, "temp-dir", "", "`folder` for what does not fit in memory (default: the output's)")
}

// isFileOutput is false for standard output, a device or a pipe.
func isFileOutput(path string) bool {
	info, err := os.Stat(path)
	return path != standardOutput && (err != nil || info.Mode().IsRegular())
}

// startLineJob returns a job whose discard must be deferred.
func (a *app) startLineJob(in collections.Input, input, output string) (job *lineJob, err error) {
	if input == output && input != standardOutput {
		return nil, usagef("%s is both input and output; choose another name for the output", input)
	}
	in.Paths, in.Stdin = []string{input}, a.stdin
	in.Progress, in.Warn = a.progress.report, func(message string) { a.warnf("%s", message) }
	if in.TempDir == "" && isFileOutput(output) {
		in.TempDir = filepath.Dir(output) // the system's folder may itself be memory
	}
	signal.Ignore(syscall.SIGPIPE) // it would end the program with temporary files in place
	job = &lineJob{app: a, input: in}
	switch {
	case output != standardOutput:
		job.out, err = job.create(output)
	case a.json:
		job.held = new(strings.Builder)
		job.out = job.held
	default:
		job.out = belowProgress{a}
	}
	return job, err
}

// belowProgress writes to standard output without breaking into the bar.
type belowProgress struct{ *app }

func (w belowProgress) Write(text []byte) (int, error) {
	w.progress.clear()
	return w.stdout.Write(text)
}

func (j *lineJob) create(path string) (io.Writer, error) {
	file, err := atomicfile.Create(path)
	if err != nil {
		return nil, err
	}
	j.files, j.input.Outputs = append(j.files, file), append(j.input.Outputs, path)
	return file, nil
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
	for _, file := range slices.Backward(j.files) {
		if err == nil {
			err = file.Commit()
		}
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

// runLineTool runs a tool on the arguments INPUT [OUTPUT]. What the tool counts
// is called unit.
func (a *app) runLineTool(in collections.Input, args []string, unit string, tool func(io.Writer, collections.Input) (int64, error)) error {
	output := standardOutput
	if len(args) > 1 {
		output = args[1]
	}
	job, err := a.startLineJob(in, args[0], output)
	if err != nil {
		return err
	}
	defer job.discard()
	count, err := tool(job.out, job.input)
	return job.finish(err, map[string]any{unit: count})
}
