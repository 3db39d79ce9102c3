package convert_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/dataset/convert"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
)

// buildSplits builds a flipped dataset of the files, and returns each split as lines of CSV.
func buildSplits(t *testing.T, files ...[]byte) (splits [][]string) {
	in, opts := t.TempDir(), fixture.Options()
	for i, data := range files {
		fixture.Check(t, os.WriteFile(filepath.Join(in, string(rune('a'+i))), data, 0o666))
	}
	opts.Flip, opts.Val, opts.Test = true, 0.5, 0
	dir := filepath.Join(t.TempDir(), "shards")
	_, err := build.Run(t.Context(), dir, []string{in}, opts)
	fixture.Check(t, err)
	sources, err := feed.List(t.Context(), []string{dir}, nil, nil)
	fixture.Check(t, err)
	for _, split := range []dataset.Split{dataset.Train, dataset.Val} {
		var out bytes.Buffer
		_, err := convert.Run(t.Context(), sources, &out, convert.Options{To: feed.OutputOf("csv"), Splits: []dataset.Split{split}})
		fixture.Check(t, err)
		splits = append(splits, csvRows(out.Bytes()))
	}
	return splits
}

func csvRows(text []byte) []string { return slices.Collect(strings.Lines(string(text)))[1:] }

// The games have gaps, all begin with the same lone record, and are given twice.
func TestADatasetHasEachRecordOnceAndEachGameInOneSplit(t *testing.T) {
	games := randomGames(40)
	for i, game := range games {
		first := games[0][0]
		first.Result, first.Value = game[0].Result, game[0].Value
		games[i] = []formats.Record{first}
		for ply, r := range game[:min(len(game), 60)] {
			if ply > 3 && ply%7 != 0 && ply%7 != 2 {
				games[i] = append(games[i], r)
			}
		}
	}
	splits := buildSplits(t, write(t, "binpack", games...), write(t, "viri", games...))
	got, want := slices.Concat(splits...), csvRows(write(t, "csv", games...))
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the %d rows are not the %d records", len(got), len(want))
	}
	if len(splits[0]) == 0 || len(splits[1]) == 0 {
		t.Fatal("a split is empty")
	}
	for i, game := range games {
		rows := csvRows(write(t, "csv", game[1:]))
		for _, row := range rows {
			if slices.Contains(splits[0], row) != slices.Contains(splits[0], rows[0]) {
				t.Fatalf("game %d is in both splits", i)
			}
		}
	}
}
