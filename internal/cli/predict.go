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
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/internal/formats/uciposition"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/quantised"
)

func newPredictCommand(a *app) *cobra.Command {
	var checkpoint string
	var centipawns bool
	var elo ratingsFlag
	cmd := &cobra.Command{
		Use:   "predict --model FILE [FEN...]",
		Short: "Score positions with a network",
		Long: `Print White's expected score, from 0 to 1, for each FEN, or else for each line of
standard input. With --centipawns, print a whole number for the side to move: for
a perspective network, exactly what an engine computes from the exported file.

As in UCI, "startpos" is the usual first position, and "moves e2e4 e7e5" after a
position plays those moves first. A network that is fed history gets it that way.

A network with a move head also gives its likeliest moves, and with --json all of them.`,
		Example: `  chessmill predict --model runs/001/best.safetensors '4k3/8/8/8/8/8/4P3/4K3 w - - 0 1'
  chessmill predict --model runs/001/best.safetensors 'startpos moves e2e4 c7c5'
  chessmill predict --model runs/001/best.safetensors < positions.txt`,
		RunE: func(cmd *cobra.Command, fens []string) error {
			net, err := builtin.Load(checkpoint)
			if err != nil {
				return err
			}
			for i := 0; i < len(elo) && elo[i] > 0; i++ {
				if err := net.CheckRating(elo[i]); err != nil {
					return fmt.Errorf("%s: %w", checkpoint, err)
				}
			}
			p := predictor{net: net, ratings: encode.Ratings{int16(elo[0]), int16(elo[1])}, key: "scores", format: "%.6f"}
			if p.value = p.score; !centipawns {
				return a.predict(cmd.Context(), p, fens)
			} else if elo[0] > 0 {
				return usagef("--centipawns is what an engine computes, which knows no --elo")
			}
			p.key, p.format = "centipawns", "%.0f"
			p.value, err = quantised.Centipawns(net)
			if err != nil {
				return fmt.Errorf("%s: %w", checkpoint, err)
			}
			return a.predict(cmd.Context(), p, fens)
		},
	}
	cmd.Flags().StringVar(&checkpoint, "model", "", "checkpoint `file` of the network")
	cmd.Flags().BoolVar(&centipawns, "centipawns", false, "print centipawns for the side to move")
	cmd.Flags().Var(&elo, "elo", "for a network that is fed ratings: White's and Black's, or one for both (default unknown)")
	_ = cmd.MarkFlagRequired("model")
	return cmd
}

// A predictor gives a position's value, which is printed by format, or as JSON under key.
type predictor struct {
	net         *model.Network
	ratings     encode.Ratings
	key, format string
	value       func(...board.Position) float64
}

func (p predictor) score(game ...board.Position) float64 {
	return model.ExpectedScore(p.net.Heads, p.net.RatedOutputs(p.ratings, game...))
}

// addTo appends the value to its list, and the outputs of the other heads to theirs.
func (p predictor) addTo(result map[string][]any, game []board.Position) {
	result[p.key] = append(result[p.key], p.value(game...))
	outputs := p.net.RatedOutputs(p.ratings, game...)
	for _, h := range p.net.Heads {
		if h.Name != model.Value.Name {
			result[h.Name] = append(result[h.Name], outputs[:h.Size()])
		}
		outputs = outputs[h.Size():]
	}
	if p.net.Move != nil {
		moves := []map[string]any{}
		for _, c := range p.net.Moves(p.ratings, game...) {
			moves = append(moves, map[string]any{"move": c.Move.UCI(game[0].Chess960()), "p": c.P})
		}
		result["moves"] = append(result["moves"], moves)
	}
}

// line returns the value, and for a move head the outcomes and the likeliest moves too.
func (p predictor) line(game []board.Position) string {
	line := fmt.Sprintf(p.format, p.value(game...))
	if p.net.Move == nil {
		return line
	}
	if o := p.net.RatedOutputs(p.ratings, game...); len(o) >= 3 {
		o = o[len(o)-3:]
		line += fmt.Sprintf("  White %.0f%%, draw %.0f%%, Black %.0f%%", 100*o[0], 100*o[1], 100*o[2])
	}
	chances := p.net.Moves(p.ratings, game...)
	for _, c := range chances[:min(len(chances), 5)] {
		line += fmt.Sprintf("  %s %.0f%%", game[len(game)-1].SAN(c.Move), 100*c.P)
	}
	return line
}

func (a *app) predict(ctx context.Context, p predictor, fens []string) error {
	result := map[string][]any{p.key: {}}
	score := func(fen string) error {
		line, err := uciposition.Parse(strings.Fields(fen), false)
		switch {
		case err != nil:
		case a.json:
			p.addTo(result, line.Positions())
		default: // at once, for a program that waits for each answer
			_, err = fmt.Fprintln(a.stdout, p.line(line.Positions()))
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
