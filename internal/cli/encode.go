package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/uciposition"
)

type encodeCommand struct {
	*app
	opts                  build.Options
	out                   string
	force, batches, legal bool
}

func newEncodeCommand(a *app) *cobra.Command {
	c := &encodeCommand{app: a, opts: build.Defaults()}
	cmd := &cobra.Command{
		Use:   "encode [INPUT...]",
		Short: "Write positions as a dataset's tensors, in order",
		Long: `Writes an Arrow IPC stream with a row for each position of the inputs, or else of
standard input: in their order, with repeats, and encoded as in a dataset. The
first faulty game or line is an error, so that no row is displaced.`,
		Example: `  chessmill encode --flip --history 2 games.pgn --out games.arrows
  chessmill encode --spec 768 --layout sparse < fens.txt | python read_stream.py`,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	flags, o := cmd.Flags(), &c.opts
	flags.SortFlags = false
	addEncodingFlags(cmd, o)
	flags.BoolVar(&o.FEN, "fen", false, "add a column with each position's FEN")
	flags.BoolVar(&c.legal, "legal", false, "add a column with the indexes of each position's legal moves")
	flags.StringVar(&c.out, "out", "-", "`file` to write, or - for standard output")
	flags.BoolVar(&c.force, "force", false, "replace the file of --out")
	flags.BoolVar(&c.batches, "batches", false, "stay open on a pipe: read a count and that many positions, write their rows, and repeat")
	addReadingFlags(cmd, (*formats.Options)(&o.Reading))
	return cmd
}

func (c *encodeCommand) run(ctx context.Context, inputs []string) error {
	o := &c.opts
	switch err := o.Validate(); {
	case err != nil:
		return usageError{err}
	case c.json:
		return usagef("encode writes Arrow, and has no result for --json")
	case c.batches && (len(inputs) > 0 || c.out != "-"):
		return usagef("--batches reads standard input and writes standard output: name no file")
	case c.out == "-" && isTerminal(c.stdout):
		return usagef("the stream is binary, and standard output is a terminal: name a file with --out")
	}
	if len(inputs) == 0 {
		inputs = []string{"-"}
	}
	o.Stdin, o.Progress = c.stdin, c.progress.report
	o.Note, o.Warn = func(text string) { c.notef("%s", text) }, func(text string) { c.warnf("%s", text) }
	write := func(w io.Writer) error {
		stream, err := build.NewStream(w, *o, c.legal)
		if err != nil {
			return err
		}
		if c.batches {
			err = encodeBatches(c.stdin, stream)
		} else {
			err = stream.AddInputs(ctx, inputs...)
		}
		if err != nil {
			return err
		}
		return stream.Close()
	}
	if c.out == "-" {
		return write(c.dataOutput())
	}
	return c.target(c.out, ".arrows", c.force, inputs...).Write(write)
}

// encodeBatches reads a whole batch before it answers. Otherwise both programs could
// block on full pipes.
func encodeBatches(in io.Reader, stream *build.Stream) error {
	const largest = 1 << 16
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), 1<<20)
	var batch []string
	for lines.Scan() {
		count, err := strconv.Atoi(lines.Text())
		if err != nil || count < 1 || count > largest {
			return fmt.Errorf("a batch begins with its number of lines, from 1 to %d, not %.20q", largest, lines.Text())
		}
		for batch = batch[:0]; len(batch) < count; batch = append(batch, lines.Text()) {
			if !lines.Scan() {
				return fmt.Errorf("line %d of the batch: %w", len(batch)+1, cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
			}
		}
		for i, fen := range batch {
			line, err := uciposition.Parse(strings.Fields(fen), false)
			if err == nil {
				err = stream.Add(line.End, line.Positions()[:len(line.Moves)]...)
			}
			if err != nil {
				return fmt.Errorf("line %d of the batch: %w", i+1, err)
			}
		}
		if err := stream.Flush(); err != nil {
			return err
		}
	}
	return lines.Err()
}
