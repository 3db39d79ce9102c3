package filter

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn"
)

func newFilter(t *testing.T, opts Options, seed uint64) *Filter {
	t.Helper()
	f, err := New(opts, seed)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// gameWith reads "Name=value&Name=value".
func gameWith(tags string) *pgn.Game {
	g := new(pgn.Game)
	for pair := range strings.SplitSeq(tags, "&") {
		name, value, _ := strings.Cut(pair, "=")
		g.SetTag(name, value)
	}
	return g
}

func TestGameFilters(t *testing.T) {
	type list = []string
	for _, c := range []struct {
		reason     string
		opts       Options
		pass, fail list
	}{
		{"min_elo", Options{MinElo: 2000}, list{"WhiteElo=2000&BlackElo=2100?"}, list{"WhiteElo=2500&BlackElo=1999", "WhiteElo=2500&BlackElo=?"}},
		{"max_elo", Options{MaxElo: 2000}, list{"WhiteElo=2000&BlackElo=900"}, list{"WhiteElo=2001&BlackElo=900", "WhiteElo=900"}},
		{"since", Options{Since: "2020-03"}, list{"Date=2020.03.01", "Date=2020.03.??", "Date=2021", "Date=????.??.??&UTCDate=2020.04.01"},
			list{"Date=2020.02.29", "Date=2020.??.??", "Date=20??.05.05", "Date=05.05.2021", ""}},
		{"until", Options{Until: "2020"}, list{"Date=2020.12.31", "Date=2020.??.??", "Date=1999-1-2"}, list{"Date=2021.01.01", "Date=????.??.??"}},
		{"player", Options{Players: list{"player", "Other, B"}}, list{"White=Player, A", "Black=OTHER, b"}, list{"White=Player2", "Black=Other, C"}},
		{"skip_bots", Options{SkipBots: true}, list{"WhiteTitle=GM", ""}, list{"BlackTitle=BOT", "WhiteType=program", "BlackIsComp=Yes"}},
		{"eco", Options{ECO: list{"b20-B33", "C4", "E"}}, list{"ECO=B20", "ECO=B33", "ECO=C49", "ECO=E04b"}, list{"ECO=B34", "ECO=C50", "ECO=?", ""}},
		{"termination", Options{Terminations: list{"normal"}}, list{"Termination=Normal", "Termination=A won by resignation", ""},
			list{"Termination=Time forfeit", "Termination=A won on time", "Termination=Game drawn by timeout vs insufficient material"}},
		{"termination", Options{Terminations: list{"time-forfeit"}}, list{"Termination=Time forfeit", "Termination=A won on time"}, list{""}},
		{"time_control", Options{TimeControls: list{"Blitz", "rapid"}}, list{"TimeControl=180+0", "TimeControl=900+10"}, list{"TimeControl=120+1", ""}},
	} {
		f := newFilter(t, c.opts, 0)
		for want, games := range map[string]list{"": c.pass, c.reason: c.fail} {
			for _, tags := range games {
				if got := f.Game(gameWith(tags)); got != want {
					t.Errorf("%s on %q: got %q, want %q", c.reason, tags, got, want)
				}
			}
		}
	}
}

func TestSpeedOf(t *testing.T) {
	for want, controls := range map[string][]string{
		"bullet":         {"15+0", "179", "10.0+0.1", "0.5/move", "40/60"},
		"blitz":          {"60+3", "479", "*180", "40/240:40/240", "3 min + 2 sec"},
		"rapid":          {"480+0", "1499", "15 min. + 10 s. per move", "15 minutes + 10 seconds increment per move"},
		"classical":      {"1500", "5400+30", "40/7200:3600", "90min/40moves+30min+30sec", "2 hours", "1h 5min", "40/2h, 20/1h", "90 min + 30 s, d5"},
		"correspondence": {"-", "1/86400", "1/259200", "3 days per move", "1 day per move", "14 Days/move", "10/50d", "10 moves in 50 days", "1 week", "12 hours per move", "Daily"},
		"":               {"", "?", "soon", "5+x"},
	} {
		for _, control := range controls {
			if got := speedOf(control); got != want {
				t.Errorf("speedOf(%q) = %q, want %q", control, got, want)
			}
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, opts := range map[string]Options{
		"--since \"03/2020\"":  {Since: "03/2020"},
		"--until \"2020-13\"":  {Until: "2020-13"},
		"is after":             {Since: "2021", Until: "2020-12"},
		"--eco \"F00\"":        {ECO: []string{"F00"}},
		"--eco \"B99-B20\"":    {ECO: []string{"B99-B20"}},
		"choose from bullet":   {TimeControls: []string{"fast"}},
		"above --max-elo":      {MinElo: 2, MaxElo: 1},
		"above --max-ply":      {MinPly: 2, MaxPly: 1},
		"negative":             {MinPly: -1},
		"infinite":             {MinClock: math.Inf(1)},
		"NaN":                  {MinClock: math.NaN()},
		"10 is not a fraction": {SampleGames: 10},
	} {
		if _, err := New(opts, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPositionFilters(t *testing.T) {
	const text = `[White "Player, A"] [Black "Other, B"] [WhiteElo "1500"] 1. e4 {[%eval 0.3] [%clk 0:00:40]} d5 {[%eval -2.0] [%clk 0:00:09]}
		2. Bb5+ {[%eval #9] [%clk 0:00:10]} c6 3. exd5 *`
	var game *pgn.Game
	for game = range pgn.Games(strings.NewReader(text)) {
	}
	for _, c := range []struct {
		reason string
		opts   Options
		want   string
	}{
		{"min_ply", Options{MinPly: 2}, "--++++"},
		{"max_ply", Options{MaxPly: 2}, "+++---"},
		{"min_clock", Options{MinClock: 10}, "+++-++"},
		{"has_eval", Options{HasEval: true}, "-+++--"},
		{"max_eval", Options{MaxEval: 199}, "++--++"},
		{"skip_checks", Options{SkipChecks: true}, "+++-++"},
		{"skip_captures", Options{SkipCaptures: true}, "++++-+"},
		{"mover", Options{Movers: []string{"other"}}, "-+-+-+"},
		{"min_mover_elo", Options{MinMoverElo: 1500}, "+-+-+-"},
		{"min_mover_elo", Options{MinMoverElo: 1501}, "------"},
		{"max_mover_elo", Options{MaxMoverElo: 1500}, "+-+-+-"},
		{"max_mover_elo", Options{MaxMoverElo: 1499}, "------"},
		{"has_move", Options{HasMove: true}, "+++++-"},
	} {
		f, removed, got := newFilter(t, c.opts, 0), map[string]int64{}, ""
		for _, keep := range f.Select(game, 0, nil, removed) {
			got += map[bool]string{true: "+", false: "-"}[keep]
		}
		counts := map[string]int64{c.reason: int64(strings.Count(c.want, "-"))}
		if got != c.want || !maps.Equal(removed, counts) || !f.ChecksPositions() {
			t.Errorf("%s: got %s and %v, want %s", c.reason, got, removed, c.want)
		}
	}
}

func TestBestMoveOutranksTheMovePlayed(t *testing.T) {
	position, _ := board.ParseFEN("7k/P7/8/8/8/8/8/K7 w")
	quiet, _ := position.ParseUCI("a1a2")
	promotion, _ := position.ParseUCI("a7a8q")
	f := newFilter(t, Options{SkipCaptures: true}, 0)
	if f.Position(&Row{Position: &position, Move: quiet, Best: promotion}) == "" ||
		f.Position(&Row{Position: &position, Move: promotion, Best: quiet}) != "" {
		t.Error("the best move did not decide")
	}
}

func TestThinIsUniformAndSeeded(t *testing.T) {
	const games = 6000
	marks := []bool{true, false, true, true, true, true, true}
	f, other := newFilter(t, Options{PerGame: 2}, 1), newFilter(t, Options{PerGame: 2}, 2)
	chosen, differ := make([]float64, len(marks)), 0
	for id := range uint64(games) {
		keep, again, reseeded := slices.Clone(marks), slices.Clone(marks), slices.Clone(marks)
		if f.Thin(id, keep) != 4 || f.Thin(id, again) != 4 || other.Thin(id, reseeded) != 4 || !slices.Equal(keep, again) {
			t.Fatalf("game %d: got %v, then %v", id, keep, again)
		}
		if !slices.Equal(keep, reseeded) {
			differ++
		}
		for i, kept := range keep {
			if kept {
				chosen[i]++
			}
		}
	}
	for i, n := range chosen {
		if marks[i] && math.Abs(n/games-1.0/3) > 0.03 || !marks[i] && n > 0 || differ < games*8/10 {
			t.Fatalf("chosen %v times; the seed mattered %d times", chosen, differ)
		}
	}
}

func TestSampleNeedsNoWellMixedHash(t *testing.T) {
	f, kept := newFilter(t, Options{SampleGames: 0.25}, 0), 0
	for id := range uint64(4000) {
		if f.Sample(id) == "" {
			kept++
		}
	}
	if kept < 900 || kept > 1100 {
		t.Errorf("a quarter of 4000 came to %d", kept)
	}
}

func Example() {
	f, err := New(Options{MinElo: 2000, TimeControls: []string{"blitz", "rapid"}}, 1)
	if err != nil {
		panic(err)
	}
	const text = `[WhiteElo "2100"] [BlackElo "2050"] [TimeControl "60+0"] 1. e4 *`
	for game := range pgn.Games(strings.NewReader(text)) {
		fmt.Println("turned down by", f.Game(game))
	}
	// Output: turned down by time_control
}
