package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/internal/formats/uciposition"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/quantised"
)

func newPredictCommand(a *app) *cobra.Command {
	var checkpoint string
	var centipawns bool
	cmd := &cobra.Command{
		Use:   "predict --model FILE [FEN...]",
		Short: "Score positions with a network",
		Long: `Print White's expected score, from 0 to 1, for each FEN, or else for each line of
standard input. With --centipawns, print a whole number for the side to move: for
a perspective network, exactly what an engine computes from the exported file.

As in UCI, "startpos" is the usual first position, and "moves e2e4 e7e5" after a
position plays those moves first. A network that is fed history gets it that way.`,
		Example: `  chessmill predict --model runs/001/best.safetensors '4k3/8/8/8/8/8/4P3/4K3 w - - 0 1'
  chessmill predict --model runs/001/best.safetensors 'startpos moves e2e4 c7c5'
  chessmill predict --model runs/001/best.safetensors < positions.txt`,
		RunE: func(cmd *cobra.Command, fens []string) error {
			net, err := builtin.Load(checkpoint)
			if err != nil {
				return err
			}
			if !centipawns {
				return a.predict(cmd.Context(), net, fens, "scores", "%.6f\n", net.Predict)
			}
			evaluate, err := quantised.Centipawns(net)
			if err != nil {
				return fmt.Errorf("%s: %w", checkpoint, err)
			}
			return a.predict(cmd.Context(), net, fens, "centipawns", "%.0f\n", evaluate)
		},
	}
	cmd.Flags().StringVar(&checkpoint, "model", "", "checkpoint `file` of the network")
	cmd.Flags().BoolVar(&centipawns, "centipawns", false, "print centipawns for the side to move")
	_ = cmd.MarkFlagRequired("model")
	return cmd
}

// predict prints each position's value by format, or all of them as JSON under
// key, with the outputs of the network's other heads under their names.
func (a *app) predict(ctx context.Context, net *model.Network, fens []string, key, format string, value func(...board.Position) float64) error {
	result := map[string][]any{key: {}}
	score := func(fen string) error {
		line, err := uciposition.Parse(strings.Fields(fen), false)
		switch {
		case err != nil:
		case a.json:
			result[key] = append(result[key], value(line.Positions()...))
			outputs := net.Outputs(line.Positions()...)
			for _, h := range net.Heads {
				if h.Name != model.Value.Name {
					result[h.Name] = append(result[h.Name], outputs[:h.Size()])
				}
				outputs = outputs[h.Size():]
			}
		default: // at once, for a program that waits for each answer
			_, err = fmt.Fprintf(a.stdout, format, value(line.Positions()...))
		}
		return err
	}
	if len(fens) == 0 || slices.Equal(fens, []string{"-"}) {
		if err := predictLines(ctx, a.stdin, score); err != nil {
			return err
		}
		fens = nil
	}
	for i, fen := range fens {
		if err := score(fen); err != nil {
			if len(strings.Fields(fen)) == 1 {
				err = fmt.Errorf("%w; put each FEN in quotes, and give a file as standard input with <", err)
			}
			return fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return a.result(result, func(io.Writer) {})
}

// predictLines calls score for each line that is not blank.
func predictLines(ctx context.Context, in io.Reader, score func(string) error) error {
	const longest = 1 << 20
	lines := bufio.NewScanner(text.NewReader(in))
	lines.Buffer(nil, longest)
	lines.Split(scanAnyLines())
	number := 1
	for ; lines.Scan() && ctx.Err() == nil; number++ {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		if err := score(lines.Text()); err != nil {
			return fmt.Errorf("standard input, line %d: %w", number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("standard input, line %d: longer than 1 MiB; give one FEN a line", number)
	}
	return errors.Join(lines.Err(), ctx.Err())
}

// scanAnyLines splits at LF, CRLF or a lone CR, without waiting to see which.
func scanAnyLines() bufio.SplitFunc {
	afterCR := false
	return func(data []byte, atEOF bool) (int, []byte, error) {
		start := 0
		if afterCR && bytes.HasPrefix(data, []byte{'\n'}) {
			start = 1
		}
		if length := bytes.IndexAny(data[start:], "\r\n"); length >= 0 {
			afterCR = data[start+length] == '\r'
			return start + length + 1, data[start : start+length], nil
		}
		if atEOF && len(data) > start {
			return len(data), data[start:], nil
		}
		return 0, nil, nil
	}
}
