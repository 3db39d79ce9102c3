package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/model"
)

func newExportCommand(a *app) *cobra.Command {
	var checkpoint, out string
	var force bool
	cmd := &cobra.Command{
		Use:   "export --model FILE --out FILE.onnx",
		Short: "Write a network as an ONNX model",
		Long: `Write a network as an ONNX model.

Its input "board" is a batch of flat float32 boards in the network's encoding.
Its output "value" is the expected score: the mover's if the network was trained
with --flip, otherwise White's.`,
		Example: `  chessmill export --model runs/001/best.safetensors --out net.onnx`,
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.export(checkpoint, out, force) },
	}
	cmd.Flags().StringVar(&checkpoint, "model", "", "checkpoint `file` to export")
	cmd.Flags().StringVar(&out, "out", "net.onnx", "ONNX `file` to write")
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	_ = cmd.MarkFlagRequired("model")
	return cmd
}

func (a *app) export(checkpoint, out string, force bool) error {
	net, err := model.Load(checkpoint)
	if err != nil {
		return err
	}
	if err := a.target(out, ".onnx", force).Write(net.WriteONNX); err != nil {
		return err
	}
	view := "White"
	if net.Input.Flip {
		view = "the mover"
	}
	summary := map[string]any{"out": out, "shape": net.String(), "input": net.Input, "inputs": net.Input.Size()}
	return a.result(summary, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %s (%v): board is batch × %d, and value is the score for %s.\n", out, net, net.Input.Size(), view)
	})
}
