package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/quantised"
)

type exportFlags struct {
	model, out, format, dataset string
	qa, qb                      int
	force                       bool
}

func newExportCommand(a *app) *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export --model FILE --out FILE",
		Short: "Write a network for an engine, or as an ONNX model",
		Long: `Write a network for an engine, or as an ONNX model.

A name that ends in .bin or .nnue gets bullet's quantised.bin, with its constants
in a .json file beside it. That needs a network trained with --arch perspective.

Any other name gets ONNX. Its input "board" is a batch of flat float32 boards in
the network's encoding. Its output "value" is the expected score: the mover's, or
White's if the network was trained with --view white. In the mover's view, it
takes boards that are flipped where Black is to move.`,
		Example: `  chessmill export --model runs/001/best.safetensors --out net.bin
  chessmill export --model runs/001/best.safetensors --out net.onnx`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.export(f, cmd.Flags().Changed) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "", "checkpoint `file` to export")
	flags.StringVar(&f.out, "out", "net.onnx", "`file` to write; net.bin with --format bullet")
	choiceFlag(cmd, &f.format, "format", "what to write (default bullet for .bin and .nnue, otherwise onnx)", "onnx", "bullet")
	flags.IntVar(&f.qa, "qa", 255, "multiply the first layer by `N`; an imported network has its own")
	flags.IntVar(&f.qb, "qb", 64, "multiply the output weights by `N`; an imported network has its own")
	flags.StringVar(&f.dataset, "dataset", "", "`folder` of the positions on which quantising is measured (default the built-in sample)")
	flags.BoolVar(&f.force, "force", false, "replace the files if they exist")
	_ = cmd.MarkFlagRequired("model")
	return cmd
}

func (a *app) export(f exportFlags, given func(flag string) bool) error {
	ending := output.Format(f.out)
	forEngine := ending == ".bin" || ending == ".nnue"
	bullet := f.format == "bullet" || (f.format == "" && forEngine)
	for _, flag := range []string{"qa", "qb", "dataset"} {
		if given(flag) && !bullet {
			return usagef("--%s is for --format bullet: ONNX is not quantised", flag)
		}
	}
	if min(f.qa, f.qb) < 1 {
		return usagef("--qa and --qb must be at least 1")
	}
	net, err := builtin.Load(f.model)
	if err != nil {
		return err
	}
	if net.Move != nil {
		return fmt.Errorf("%s has a move head, whose inputs come from chessmill's own analysis of each move, so neither ONNX nor an engine's file can hold it: use it through predict or uci", f.model)
	}
	if !bullet {
		if !forEngine {
			ending = ".onnx"
		}
		return a.exportONNX(net, a.target(f.out, ending, f.force))
	}

	if _, ok := net.Perspective(); !ok {
		return fmt.Errorf("%s is %v, but engines read a perspective network: train one with --arch perspective, or export this one with --format onnx", f.model, net)
	}
	if given("qa") {
		net.QA = f.qa
	}
	if given("qb") {
		net.QB = f.qb
	}
	if !given("out") && f.out == "net.onnx" {
		f.out = "net.bin"
	}
	if !forEngine {
		ending = ".bin"
	}
	return a.exportQuantised(net, a.target(f.out, ending, f.force, f.dataset), f.dataset)
}

func (a *app) exportONNX(net *model.Network, target output.Target) error {
	if err := target.Write(net.WriteONNX); err != nil {
		return err
	}
	input, boards, view := net.Input, "", "White"
	if _, ok := net.Perspective(); ok {
		input.Flip = true
	}
	if input.Flip {
		view, boards = "the mover", ", flipped where Black is to move"
	}
	summary := map[string]any{"out": target.Path, "format": "onnx", "shape": net.String(), "input": input, "inputs": input.Size()}
	return a.result(summary, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %s (%v): board is batch × %d%s, and value is the score for %s.\n", target.Path, net, input.Size(), boards, view)
	})
}

func (a *app) exportQuantised(net *model.Network, weights output.Target, dir string) error {
	if slices.Contains([]string{"/dev", "/dev/fd"}, filepath.Dir(weights.Path)) {
		return usagef("--format bullet writes two files, so --out must name a file, not %s", weights.Path)
	}
	q, deviation, err := quantised.Export(net, weights, dir)
	if err != nil {
		return err
	}
	if risk := q.CheckHeadroom(); risk != nil {
		a.warnf("%v", risk)
	}
	constants := quantised.ShapePath(weights.Path)
	summary := map[string]any{
		"out": weights.Path, "format": "bullet", "shape": net.String(),
		"shape_file": constants, "constants": q.Shape(), "error_centipawns": deviation,
	}
	return a.result(summary, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %s and %s: %s.\n", weights.Path, constants, describeQuantised(q))
		fmt.Fprintf(w, "Quantising adds an error of %.1f centipawns on average and %.1f at most, on %s positions of %s.\n",
			deviation.Mean, deviation.Max, thousands(deviation.Positions), cmp.Or(dir, "the "+sample.Name))
		if deviation.Harmless {
			fmt.Fprintf(w, "That is harmless: it is %.1f%% of a typical evaluation.\n", 100*deviation.Share)
		} else {
			fmt.Fprintf(w, "That may cost strength: it is %.0f%% of a typical evaluation. Raise --qb or --qa if your engine allows it, or train with a lower --weight-decay.\n", 100*deviation.Share)
		}
	})
}

func describeQuantised(q *quantised.Net) string {
	return fmt.Sprintf("%v, %s, QA %d, QB %d, SCALE %d", q.Network(), q.Shape().Activation, q.QA, q.QB, q.Scale)
}
