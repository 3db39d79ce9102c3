package games

import (
	"cmp"
	"context"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/pgn"
)

// Screen gives an entry of a games table the filters that its input would get. It
// returns the name of the one that turns it down, or "".
func Screen(f *filter.Filter, g *dataset.Game) (reason string) {
	if g.Source == dataset.SourceList {
		return f.Sample(g.Start.Hash())
	}
	return ScreenGame(f, &g.Game)
}

// ScreenGame is Screen for a game that was played.
func ScreenGame(f *filter.Filter, g *pgn.Game) (reason string) {
	if reason = f.Game(g); reason == "" && f.Options().SampleGames > 0 {
		return f.Sample(feed.SampleHash(g))
	}
	return reason
}

// readDataset takes the games of all splits, in the order of the games table, which has no scores or clocks.
func (w *worker) readDataset(ctx context.Context, piece int, dir string, read *feed.Summary) error {
	d, err := dataset.OpenContext(ctx, dir)
	if err != nil {
		return err
	}
	chunks, err := d.Chunks(dataset.Games)
	if err != nil {
		return err
	}
	most := int64(w.Filter.Options().MaxGames)
	for _, chunk := range chunks {
		games, err := d.ReadGames(chunk)
		for i := 0; i < len(games) && err == nil && (most == 0 || read.Kept < most); i++ {
			reason := "listed_position"
			if games[i].Source != dataset.SourceList {
				reason = Screen(w.Filter, &games[i])
			}
			if read.Read++; reason != "" {
				read.Skipped[reason]++
				continue
			}
			read.Kept++
			err = w.game(piece, &games[i].Game)
		}
		if err == nil {
			err = cmp.Or(w.flush(), ctx.Err())
		}
		if err != nil || most > 0 && read.Kept == most {
			return err
		}
	}
	return nil
}
