package puzzler

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// A game is one of the input, as a journal holds it.
type game struct {
	pgn.Game
	File string
	// A board.Position has no JSON form, so these store Start.
	FEN      string
	Chess960 bool `json:",omitempty"`
}

func (g *game) UnmarshalJSON(text []byte) (err error) {
	type fields game
	if err := json.Unmarshal(text, (*fields)(g)); err != nil {
		return err
	}
	if g.Chess960 {
		g.Start, err = board.ParseFEN960(g.FEN)
	} else {
		g.Start, err = board.ParseFEN(g.FEN)
	}
	return err
}

// chain hashes the game onto the hash of those before it.
func (g *game) chain(earlier uint64) uint64 { return xxh3.HashSeed(g.AppendPGN(nil, nil), earlier) }

// listSources finds the files of games. Files of positions within a folder are skipped.
func (j *job) listSources(ctx context.Context) error {
	if err := feed.Validate(j.Reading); err != nil {
		return err
	}
	found, err := feed.NewFinder(j.Reading, j.Stdin, nil).WithContext(ctx).List(j.Inputs)
	if err != nil {
		return err
	}
	shown := input.RedactAll(j.Inputs)
	for _, source := range found {
		if source.Holds != formats.Positions && source.Holds != formats.Dataset {
			j.sources, j.names = append(j.sources, source), append(j.names, source.StoredName())
		} else if source.Member == "" && slices.Contains(shown, source.Path) {
			return fmt.Errorf("%s holds positions, and puzzles are found in games; --tag reads a CSV of puzzles", source.Path)
		}
	}
	if len(j.sources) == 0 {
		return fmt.Errorf("there are no games in %s: name PGN files, or folders of them", strings.Join(shown, ", "))
	}
	return nil
}

// read hands take the games that pass the filters, in order.
func (j *job) read(ctx context.Context, fault func(*pgn.Fault) error, take func(*game) error) (dataset.Counts, error) {
	filter, err := j.filter()
	if err != nil {
		return dataset.Counts{}, err
	}
	options := feed.Options{Threads: 1, NoLabels: true, Filter: filter, Scores: j.Reading, Fault: fault, Warn: j.Warn}
	if fault == nil {
		options.Warn = nil
	}
	read, err := feed.Games(ctx, feed.Whole(j.sources), options, func(piece int, g *pgn.Game) error {
		return take(&game{*g, j.names[piece], g.Start.FEN(), g.Start.Chess960()})
	})
	return dataset.Counts{Read: read.Read, Kept: read.Kept, Skipped: read.Skipped}, err
}

// countGames is for the progress bar. It returns 0 where reading twice is impossible or slow.
func (j *job) countGames(ctx context.Context) (int64, error) {
	const maxBytes = 128 << 20
	local := !slices.ContainsFunc(j.sources, func(s input.Source) bool { return s.IsPipe() || !s.IsFile() })
	if !local || input.TotalSize(j.sources) > maxBytes && j.Filters.MaxGames == 0 {
		return 0, nil
	}
	counts, err := j.read(ctx, nil, func(*game) error { return nil })
	return counts.Kept, err
}
