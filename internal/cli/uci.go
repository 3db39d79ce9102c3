package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/policy"
	"github.com/chessmill/chessmill/engine/server"
	"github.com/chessmill/chessmill/internal/sys/version"
)

// evaluationFlags say what scores positions for the built-in engine.
type evaluationFlags struct{ model, name string }

func (f *evaluationFlags) add(cmd *cobra.Command) {
	f.name = "network"
	cmd.Flags().StringVar(&f.model, "model", "", "checkpoint `file` of the network that scores positions")
	choiceFlag(cmd, &f.name, "eval", "what scores positions without --model; network is the built-in one", "network", "piece-square", "material")
}

func (f *evaluationFlags) options() server.Options {
	return server.Options{Name: builtinEngineName(), Evaluation: builtin.Evaluations[f.name], EvalFile: f.model}
}

func newUCICommand(a *app) *cobra.Command {
	var flags evaluationFlags
	var person personFlags
	cmd := &cobra.Command{
		Use:   "uci [bench]",
		Short: "Be a chess engine for any GUI that speaks UCI",
		Long: `Be a chess engine for any GUI that speaks UCI, on standard input and output.
A GUI that passes no arguments can start chessmill-uci, and choose another
network with the EvalFile option. With "bench" it does what chessmill bench does.`,
		Example: `  chessmill uci --model runs/001/best.safetensors
  echo 'go depth 12' | chessmill uci`,
		ValidArgs: []string{"bench"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return a.bench(flags.options(), server.BenchDepth)
			}
			player, err := person.solePlayer(flags.model)
			if err != nil {
				return err
			}
			options := flags.options()
			if options.Elo, options.Vary = player.Elo, true; person.temperature != policy.Auto {
				options.Temperature = fmt.Sprint(person.temperature)
			}
			return server.Serve(cmd.Context(), a.stdin, a.stdout, options)
		},
	}
	person.add(cmd.Flags(), "for a network with a move head: the `rating` at which it plays (default unknown)")
	flags.add(cmd)
	return cmd
}

func newBenchCommand(a *app) *cobra.Command {
	var flags evaluationFlags
	depth := server.BenchDepth
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Search fixed positions, and print the nodes and the speed",
		Long: `Searches fixed positions on one thread, and prints "N nodes M nps" as OpenBench
expects. N changes only when the search or the network does.`,
		Example: "  chessmill bench --model runs/001/best.safetensors",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.bench(flags.options(), depth) },
	}
	flags.add(cmd)
	cmd.Flags().Var((*positive)(&depth), "depth", "depth of each search")
	return cmd
}

func (a *app) bench(options server.Options, depth int) error {
	engine, err := server.NewEngine(options, nil)
	if err != nil {
		return err
	}
	defer engine.Close()
	if err := engine.CheckSearch(); err != nil {
		return err
	}
	result, err := engine.Bench(a.ctx, depth)
	if err != nil {
		return err
	}
	return a.result(result, func(w io.Writer) { fmt.Fprintln(w, result) })
}

func builtinEngineName() string { return "chessmill " + version.Name() }
