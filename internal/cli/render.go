package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/pages/diagram"
	"github.com/chessmill/chessmill/internal/sys/output"
)

var renderFormats = map[string]func(*diagram.Picture, io.Writer) error{
	".png": (*diagram.Picture).WritePNG,
	".svg": (*diagram.Picture).WriteSVG,
}

func newRenderCommand(a *app) *cobra.Command {
	var outs []string
	var pieces string
	var force bool
	cmd := &cobra.Command{
		Use:   "render [FEN]",
		Short: "Draw a position as PNG or SVG",
		Long:  "Draw a position as PNG or SVG. Without a FEN it is the start position.",
		Example: `  chessmill render '4k3/8/8/8/8/8/4P3/4K3 w - - 0 1' --out board.png
  chessmill render 4k3/8/8/8/8/8/4P3/4K3 --out ending.png --out ending.svg`,
		RunE: func(cmd *cobra.Command, args []string) error {
			position, err := typedPosition(strings.Join(args, " "))
			if err != nil {
				return err
			}
			picture := &diagram.Picture{Position: &position}
			if found, err := picture.LoadImages(pieces); err != nil {
				return err
			} else if found == 0 && cmd.Flags().Changed("pieces") {
				return fmt.Errorf("%s holds no pieces; expected files such as white/king.png", pieces)
			}
			if err := a.renderFiles(picture, outs, force, pieces); err != nil {
				return err
			}
			return a.result(map[string]any{"fen": position.FEN(), "files": outs}, func(w io.Writer) {
				fmt.Fprintln(w, strings.Join(outs, "\n"))
			})
		},
	}
	cmd.Flags().StringArrayVar(&outs, "out", []string{"board.png"}, "`file` to write, .png or .svg; may be repeated")
	cmd.Flags().StringVar(&pieces, "pieces", "media/images", "`folder` of images such as white/king.png; missing pieces are drawn")
	cmd.Flags().BoolVar(&force, "force", false, "replace a file that exists")
	return cmd
}

func (a *app) renderFiles(picture *diagram.Picture, paths []string, force bool, pieces string) error {
	var targets []output.Target
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		target := a.target(path, output.Format(path), force, filepath.Join(pieces, "white"), filepath.Join(pieces, "black"))
		if renderFormats[target.Format] == nil {
			return usagef("--out %s: the name must end in .png or .svg", path)
		}
		if err := target.Check(); err != nil {
			return err
		}
		targets = append(targets, target)
	}
	for _, target := range targets {
		if err := target.Write(func(w io.Writer) error { return renderFormats[target.Format](picture, w) }); err != nil {
			return err
		}
	}
	return nil
}

// typedPosition reads a FEN from the command line. None is the start position.
// With the pieces alone, White is to move unless Black is in check.
func typedPosition(fen string) (position board.Position, err error) {
	switch fields := strings.Fields(fen); len(fields) {
	case 0:
		return board.Start(), nil
	case 1:
		if position, err = board.ParseFEN(fields[0] + " w"); err != nil {
			position, err = board.ParseFEN(fields[0] + " b")
		}
	default:
		position, err = board.ParseFEN(fen)
	}
	if err != nil {
		return position, usagef("%.100q: %w", fen, err)
	}
	return position, nil
}
