package build_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/formats"
)

// Ids, splits and the order of rows are part of the dataset format. If one of their
// hashes changed, an append would repeat stored games and train on held-out ones.
// Never change these values.
func TestIDsSplitsAndOrderArePinned(t *testing.T) {
	var games, list, named, chains bytes.Buffer
	named.WriteString("fen,result,game\n")
	for n, g := range fixture.Games(t, 0, 60) {
		fmt.Fprintf(&games, "[White \"Player %d\"]\n[Black \"Player %d\"]\n[Date \"2020.01.02\"]\n[Result \"%s\"]\n\n", n, n+1, g.Result)
		for i, r := range formats.RecordsOf(g, new(formats.Record)) {
			fmt.Fprintf(&list, "%s,%s\n", r.Position.FEN(), g.Result)
			fmt.Fprintf(&named, "%s,%s,game %d\n", r.Position.FEN(), g.Result, n)
			if i == len(g.Moves) {
				break
			}
			move := r.Move.UCI(false)
			fmt.Fprint(&games, move, " ")
			if i%10 != 9 { // a gap begins a new chain
				fmt.Fprintf(&chains, "fen %s\nmove %s\nscore 0\nply %d\nresult 0\ne\n", r.Position.FEN(), move, i)
			}
		}
		fmt.Fprintf(&games, "%s\n\n", g.Result)
	}
	for _, c := range []struct {
		file, splitBy string
		content       *bytes.Buffer
		want          string
	}{
		{"games.pgn", "game", &games, "14941d49f24dd574"},
		{"players.pgn", "player", &games, "9ea1b834f2332667"},
		{"list.csv", "game", &list, "97a9ad17664df4f9"},
		{"named.csv", "game", &named, "298e0243bec09f79"},
		{"chains.plain", "game", &chains, "b3e754d9793c34ee"},
	} {
		input, dir, opts := filepath.Join(t.TempDir(), c.file), t.TempDir(), fixture.Options()
		fixture.Check(t, os.WriteFile(input, c.content.Bytes(), 0o666))
		opts.SplitBy = c.splitBy
		_, err := build.Run(t.Context(), dir, []string{input}, opts)
		fixture.Check(t, err)
		hash := sha256.New()
		for _, split := range []dataset.Split{dataset.Train, dataset.Val, dataset.Test} {
			fixture.Rows(t, dir, func(rows *dataset.Batch, i int) { fmt.Fprintln(hash, split, rows.GameID[i], rows.Ply[i]) }, split)
		}
		if got := fmt.Sprintf("%.8x", hash.Sum(nil)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.file, got, c.want)
		}
	}
}
