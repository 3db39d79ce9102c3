package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/upload"
)

func newUploadCommand(a *app) *cobra.Command {
	var o upload.Options
	cmd := &cobra.Command{
		Use:   "upload DATASET s3://BUCKET/KEY",
		Short: "Copy a dataset to a bucket",
		Long: `Copies a dataset to an S3 bucket, from which train, evaluate, inspect, audit and
Python can read it. Typed again, it sends only what is missing. The server, region
and keys come from the usual AWS variables and files.`,
		Example: "  chessmill upload shards s3://my-bucket/lichess-2024-01",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !strings.HasPrefix(args[1], "s3://") {
				return usagef("the second argument must be an address of the form s3://BUCKET/KEY")
			}
			o.Progress = a.progress.report
			s, err := upload.Run(cmd.Context(), args[0], args[1], o)
			if err != nil {
				return err
			}
			return a.result(s, func(w io.Writer) {
				fmt.Fprintf(w, "%s holds the dataset: sent %d of its %d files, %.1f MB.\n", s.Out, s.Sent, s.Files, float64(s.Bytes)/1e6)
			})
		},
	}
	cmd.Flags().BoolVar(&o.Force, "force", false, "replace another dataset at that address")
	return cmd
}

// newServeShardsCommand is how the Python package reads a remote dataset.
func newServeShardsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "serve-shards DATASET", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := dataset.OpenContext(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return d.Serve(cmd.Context(), a.stdin, a.stdout)
		},
	}
}
