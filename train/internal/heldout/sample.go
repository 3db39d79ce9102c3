package heldout

import (
	"bytes"
	"context"
	"os"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// SamplePawn is what a pawn is worth in the evals of the built-in sample.
const SamplePawn = 110

// Sample returns rows of the built-in sample's games, to judge by when a dataset's
// own cannot. They lie in a temporary folder until remove is called.
func Sample(ctx context.Context, history, threads int, training Training) (s *Set, remove func(), err error) {
	dir, err := os.MkdirTemp("", "chessmill-sample-")
	if err != nil {
		return nil, nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) }
	o := build.Defaults()
	o.Flip, o.History, o.Layout, o.Val, o.Test, o.Filters.PerGame = true, history, dataset.Packed, 0, 1, 30
	o.Stdin, o.StdinName, o.Threads = bytes.NewReader(sample.PGN), sample.Name, threads
	selection := rows.Selection{Split: dataset.Test, Threads: threads}
	if _, err = build.Run(ctx, dir, []string{input.Stdin}, o); err == nil {
		selection.Data, err = dataset.Open(dir)
	}
	if err == nil {
		s, err = Choose(ctx, selection, training)
	}
	if err != nil {
		remove()
		return nil, nil, err
	}
	return s, remove, nil
}
