package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/model/quantised"
)

func newImportCommand(a *app) *cobra.Command {
	var shape, out string
	var force bool
	cmd := &cobra.Command{
		Use:   "import NET.bin [--shape NET.json] --out FILE.safetensors",
		Short: "Read an engine's network as a checkpoint",
		Long: `Read an engine's network, in the layout of bullet's quantised.bin, as a checkpoint
to play, label, compare or train on from.

Such a file holds only weights. Its constants come from a JSON file:

  {"hidden": 256, "activation": "screlu", "qa": 255, "qb": 64, "scale": 400,
   "output_buckets": 1, "mirrored": false, "king_buckets": null}

The first two are needed, and the rest are as shown if left out. The other
activation is "crelu". "king_buckets" lists 32 numbers if mirrored, or else 64.`,
		Example: `  chessmill import net.bin --shape net.json --out net.safetensors`,
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.importNetwork(args[0], shape, out, force) },
	}
	cmd.Flags().StringVar(&shape, "shape", "", "JSON `file` of the network's constants (default NET.json)")
	cmd.Flags().StringVar(&out, "out", "net.safetensors", "checkpoint `file` to write")
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	return cmd
}

func (a *app) importNetwork(path, shapeFile, out string, force bool) error {
	file, err := output.Open(path) // as export writes it
	if err != nil {
		return err
	}
	defer file.Close()
	if shapeFile == "" {
		shapeFile = shapeBeside(path)
	}
	target := a.target(out, ".safetensors", force, path, shapeFile)
	if err := target.Check(); err != nil {
		return err
	}
	constants, err := text.ReadConfig(shapeFile)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; a network's file does not hold its shape, so name with --shape a file like %s", err, quantised.ExampleShape)
	}
	if err != nil {
		return err
	}
	shape, err := quantised.ParseShape(constants)
	if err != nil {
		return fmt.Errorf("%s: %w", shapeFile, err)
	}
	q, err := quantised.Read(file, shape)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	net := q.Network()
	if err := target.Write(net.Write); err != nil {
		return err
	}
	return a.result(map[string]any{"out": out, "shape": net.String(), "constants": q.Shape()}, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %s: %s.\n", out, describeQuantised(q))
	})
}

// shapeBeside also finds NET.json for NET.quantised.bin.
func shapeBeside(network string) string {
	path := quantised.ShapePath(network)
	stem, long := strings.CutSuffix(path, ".quantised.json")
	if _, err := os.Stat(path); err != nil && long {
		return stem + ".json"
	}
	return path
}
