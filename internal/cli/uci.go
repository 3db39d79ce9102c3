package cli

import (
	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/internal/engine/server"
)

func newUCICommand(a *app) *cobra.Command {
	model, plain := "", "piece-square"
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
				Name: builtinEngineName(), EvalFile: model, Evaluation: plainEvaluations[plain],
			})
		},
	}
	cmd.Flags().StringVar(&model, "model", "", "checkpoint `file` of the network that scores positions")
	choiceFlag(cmd, &plain, "eval", "what scores positions without a network", "piece-square", "material")
	return cmd
}

var plainEvaluations = map[string]search.Evaluation{"piece-square": search.PieceSquare, "material": search.Material}

func builtinEngineName() string { return "chessmill " + versionName() }

func builtinEngine(evaluation search.Evaluation) server.Options {
	return server.Options{Name: builtinEngineName(), Evaluation: evaluation}
}
