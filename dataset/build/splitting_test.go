package build_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/pgn"
)

// clubGames are among 60 players, over the months of 2020. One in ten has no date.
func clubGames(seed uint64, n int) []*pgn.Game {
	r, games := rand.New(rand.NewPCG(seed, 1)), randomGames(seed, n)
	for i, g := range games {
		g.SetTag("White", fmt.Sprint("Member ", r.IntN(60)))
		g.SetTag("Black", fmt.Sprint("MEMBER ", r.IntN(60)))
		if i%10 > 0 {
			g.SetTag("Date", fmt.Sprintf("2020.%02d.15", 1+r.IntN(12)))
		}
	}
	return games
}

func byPlayer(o *build.Options) { o.SplitBy, o.Val, o.Test = "player", 0.15, 0.15 }

func checkPlayersAreHeldOut(t *testing.T, d *dataset.Dataset) {
	t.Helper()
	games, trained, counts := readGames(d), map[string]bool{}, map[dataset.Split]int{}
	name := func(g dataset.Game, side string) string { return strings.ToLower(g.Tag(side)) }
	for _, g := range games {
		counts[g.Split]++
		if g.Split == dataset.Train {
			trained[name(g, "White")], trained[name(g, "Black")] = true, true
		}
	}
	for _, g := range games {
		if g.Split != dataset.Train && trained[name(g, "White")] && trained[name(g, "Black")] {
			t.Fatalf("training saw both players of a %s game: %v", g.Split, g.Tags)
		}
	}
	if len(counts) != 3 {
		t.Errorf("games by split: %v", counts)
	}
}

func TestASplitByPlayerIsKeptThroughAppendsAndMerges(t *testing.T) {
	first := run(t, t.TempDir(), options(byPlayer), writeGames(t, clubGames(1, 200)...))
	checkPlayersAreHeldOut(t, first)
	checkPlayersAreHeldOut(t, run(t, first.Dir, options(appending), writeGames(t, clubGames(2, 200)...)))

	plain := run(t, t.TempDir(), options(nil), writeGames(t, clubGames(3, 200)...))
	merged := run(t, t.TempDir(), build.Defaults(), plain.Dir, first.Dir)
	checkPlayersAreHeldOut(t, merged)
	if merged.Splitting != first.Splitting || merged.Test != first.Test || merged.Format != 2 {
		t.Errorf("the merge is split by %+v with --test %v", merged.Splitting, merged.Test)
	}
	anew := run(t, t.TempDir(), options(func(o *build.Options) { o.SplitBy = "game" }), first.Dir)
	if anew.Splitting != (dataset.Splitting{}) {
		t.Errorf("--split-by game gave %+v", anew.Splitting)
	}
}

func TestGamesNeverChangeSplitsUnasked(t *testing.T) {
	games := writeGames(t, clubGames(1, 50)...)
	players := run(t, t.TempDir(), options(byPlayer), games).Dir
	dated := run(t, t.TempDir(), options(func(o *build.Options) { o.TestSince = "2020-10" }), games).Dir
	plain := run(t, t.TempDir(), build.Defaults(), games).Dir
	for name, c := range map[string]struct {
		dir    string
		change func(*build.Options)
		inputs []string
	}{
		"two rules":    {t.TempDir(), func(*build.Options) {}, []string{players, dated}},
		"other shares": {t.TempDir(), func(o *build.Options) { o.Val = 0.3 }, []string{players}},
		"an append":    {plain, appending, []string{players}},
	} {
		o := build.Defaults()
		c.change(&o)
		if _, err := build.Run(t.Context(), c.dir, c.inputs, o); err == nil || !strings.Contains(err.Error(), "--split-by") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSplitByDate(t *testing.T) {
	o := options(func(o *build.Options) { o.ValSince, o.TestSince = "2020-07", "2020-10-15" })
	for _, g := range readGames(run(t, t.TempDir(), o, writeGames(t, clubGames(1, 200)...))) {
		want := dataset.Train
		if date := g.Tag("Date"); strings.HasPrefix(date, "2020") && date >= "2020.10" {
			want = dataset.Test
		} else if strings.HasPrefix(date, "2020") && date >= "2020.07" {
			want = dataset.Val
		}
		if g.Split != want {
			t.Errorf("a game of %q is in %s, want %s", g.Tag("Date"), g.Split, want)
		}
	}
	o.TestSince = "2021"
	summary := must(build.Run(t.Context(), t.TempDir(), []string{writeGames(t, clubGames(1, 20)...)}, o))
	if len(summary.Warnings) != 1 || !strings.Contains(summary.Warnings[0], "--test-since 2021") {
		t.Errorf("with no test game: %q", summary.Warnings)
	}
	for _, bad := range []dataset.Splitting{{SplitBy: "event"}, {TestSince: "March"}, {ValSince: "2021", TestSince: "2020"}} {
		if o.Splitting = bad; o.Validate() == nil {
			t.Errorf("%+v is taken", bad)
		}
	}
}

func TestRowsOfRatedMoversWithAMove(t *testing.T) {
	games, want := randomGames(1, 40), int64(0)
	for i, g := range games { // White is rated 1000 + i, and Black not at all
		for ply, p := range g.Positions() {
			if i >= 10 && i <= 29 && p.Turn() == board.White && ply < len(g.Moves) {
				want++
			}
		}
	}
	d := run(t, t.TempDir(), options(func(o *build.Options) {
		o.Val, o.Test, o.Filters = 0, 0, filter.Options{MinMoverElo: 1010, MaxMoverElo: 1029, HasMove: true}
	}), writeGames(t, games...))
	if got := d.Rows[dataset.Train]; got != want {
		t.Errorf("%d rows, want %d", got, want)
	}
}
