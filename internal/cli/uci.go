package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/server"
)

func init() { register(newUCICommand) }

func newUCICommand(a *app) *cobra.Command {
	var evaluation evaluationFlags
	cmd := &cobra.Command{
		Use:   "uci",
		Short: "Be a chess engine for any GUI that speaks UCI",
		Long: `Be a chess engine for any GUI that speaks UCI, on standard input and output.

A GUI that passes no arguments can choose the network with the EvalFile option.`,
		Example: `  chessmill uci --model runs/001/best.safetensors
  echo 'go depth 12' | chessmill uci`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return server.Serve(cmd.Context(), a.stdin, a.stdout, server.Options{
				Name: builtinEngineName(), EvalFile: evaluation.model, Evaluation: plainEvaluations[evaluation.plain],
			})
		},
	}
	evaluation.add(cmd)
	return cmd
}

var plainEvaluations = map[string]search.Evaluation{"piece-square": search.PieceSquare, "material": search.Material}

// evaluationFlags choose how the built-in engine scores positions.
type evaluationFlags struct{ model, plain string }

func (e *evaluationFlags) add(cmd *cobra.Command) {
	e.plain = "piece-square"
	cmd.Flags().StringVar(&e.model, "model", "", "checkpoint `file` of the network that scores positions")
	choiceFlag(cmd, &e.plain, "eval", "what scores positions without a network", "piece-square", "material")
}

func (e *evaluationFlags) load() (search.Evaluation, error) {
	if e.model != "" {
		return search.LoadNetwork(e.model)
	}
	return plainEvaluations[e.plain], nil
}

func builtinEngineName() string { return "chessmill " + versionName() }

// builtinEngine returns the built-in engine in the form of uci.Config.Serve.
func builtinEngine(evaluation search.Evaluation) func(context.Context, io.Reader, io.Writer) error {
	return func(ctx context.Context, in io.Reader, out io.Writer) error {
		return server.Serve(ctx, in, out, server.Options{Name: builtinEngineName(), Evaluation: evaluation})
	}
}
