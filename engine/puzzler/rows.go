package puzzler

import (
	"context"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/dataset/splithash"
	"github.com/chessmill/chessmill/engine/puzzle"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/pgn"
)

func appendTo(ctx context.Context, dir string, engine *dataset.Labeller, progress stage.Progress) (*build.Writer, error) {
	options := build.Defaults()
	options.Append, options.Labeller, options.Progress = true, engine, progress
	return build.NewWriter(ctx, dir, options)
}

// appendRows adds the positions of every line to the dataset, and returns how
// many were new to it. Repeating it does no harm.
func (r results) appendRows() (added int64, err error) {
	writer, err := appendTo(r.ctx, r.Dataset, r.Labeller, r.Progress)
	if err != nil {
		return 0, err
	}
	defer writer.Abort()
	empty := true
	err = r.each(func(e *entry, p *puzzle.Puzzle) error {
		if p == nil {
			return nil
		}
		empty = false
		return addLine(writer, e.Game, e.Solution, p.Solver())
	})
	if err != nil || empty {
		return 0, err
	}
	summary, err := writer.Commit()
	if err != nil {
		return 0, err
	}
	for _, n := range summary.Rows {
		added += n
	}
	return added, nil
}

// addLine adds the positions of a solution. Those that occurred in the game become rows of that game.
// The others become rows of a new game without a result, in the same split.
func addLine(writer *build.Writer, g *game, s *solution, solver board.Color) error {
	var labels []build.Label
	reached := 1
	for i, m := range s.Line {
		labels = append(labels, build.Label{Index: s.Played + i, Eval: s.Scores[i].For(solver ^ board.Color(i%2)), Best: m})
		if at := s.Played + i; reached == i+1 && reached < len(s.Line) && at < len(g.Moves) && g.Moves[at] == m {
			reached++
		}
	}
	if err := writer.AddMined(g.File, &g.Game, labels[:reached]); err != nil || reached == len(labels) {
		return err
	}
	tags := append(slices.Clip(g.Tags), pgn.Tag{Name: formats.SplitTag, Value: splithash.GroupOf(&g.Game)})
	if g.Tag(formats.SplitTag) != "" {
		tags = g.Tags
	}
	variation := pgn.Game{Tags: tags, Start: g.Start, Moves: slices.Concat(g.Moves[:s.Played], s.Line), Line: g.Line}
	return writer.AddMined(g.File, &variation, labels[reached:])
}
