package match

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

func intoDataset(t *testing.T, o Options) Options {
	o.Dataset, o.Rows = filepath.Join(t.TempDir(), "shards"), build.Defaults()
	o.Rows.Val, o.Rows.Test, o.Rows.FEN = 0, 0, true
	return o
}

func TestRowsAreTheSearchedPositions(t *testing.T) {
	type label struct {
		fen  string
		eval board.Score
		move int16
		won  bool
	}
	o := intoDataset(t, quick(t, 4, 2))
	o.Limits = Limits{SoftNodes: 100}
	s, err := Selfplay(t.Context(), searchWith("A", search.PieceSquare), o)
	fixture.Check(t, err)
	want, got := map[label]int{}, map[label]int{}
	for _, g := range saved(t, o) {
		for i, p := range g.Positions() {
			if i >= o.Openings.RandomPlies[0] && i < len(g.Moves) {
				want[label{p.FEN(), g.EvalAt(i), encode.MoveIndex(g.Moves[i], false, false), g.Result == board.WhiteWins}]++
			}
		}
	}
	d, err := dataset.Open(o.Dataset)
	fixture.Check(t, err)
	chunks, err := d.Chunks(dataset.Train)
	fixture.Check(t, err)
	for _, c := range chunks {
		var b dataset.Batch
		fixture.Check(t, d.Read(c, dataset.AllColumns, &b))
		for i := range b.Len {
			got[label{b.FEN[i], b.Eval[i], b.Move[i], b.Result[i] == 1}]++
			if b.EvalSource[i] != 1 || b.Source[i] != dataset.SourceGame || b.Best[i] != b.Move[i] {
				t.Fatalf("row %d has labeller %d and source %d", i, b.EvalSource[i], b.Source[i])
			}
		}
	}
	if !reflect.DeepEqual(got, want) || s.InDataset.Rows != int64(s.Positions) || d.Labellers[0].Limits["soft_nodes"] != 100 {
		t.Errorf("%d rows for %d positions, labelled by %v", len(got), len(want), d.Labellers)
	}
}

func TestAForfeitGivesNoRows(t *testing.T) {
	o := intoDataset(t, quick(t, 1, 1))
	o.Openings, o.To, o.Out.Path = Variety{}, "text", filepath.Join(t.TempDir(), "rows.txt")
	program := ucitest.Program(t, "on go\ninfo depth 1 score cp 5 pv e2e4\nbestmove e2e4") // illegal the second time
	player := Player{Engine: searcher.Config{Config: uci.Config{Program: program}}}
	if _, err := Selfplay(t.Context(), player, o); !errors.Is(err, build.ErrNoRows) {
		t.Errorf("into a dataset: %v", err)
	}
	o.Dataset = ""
	s, err := Selfplay(t.Context(), player, o)
	fixture.Check(t, err)
	if s.InFile.Rows != 0 || s.InFile.Removed["forfeit"] != 1 {
		t.Errorf("into a file: %+v", s.InFile)
	}
	o.To = ""
	s, err = Selfplay(t.Context(), player, o)
	if err != nil || saved(t, o)[0].Result != board.NoResult || s.Wins+s.Draws+s.Losses != 0 {
		t.Errorf("as PGN: %+v, %v", s, err)
	}
}

func TestRowsResume(t *testing.T) {
	for _, margin := range []int{0, 300} {
		var hashes [2]uint64
		for attempts := range hashes {
			o := intoDataset(t, quick(t, 8, 1+2*attempts))
			o.Out, o.Limits, o.Openings.Margin = output.Target{}, Limits{Depth: 1}, margin
			for range attempts {
				ctx, cancel := context.WithCancel(t.Context())
				o.Standing = func(*Summary) { cancel() }
				if _, err := Selfplay(ctx, searchWith("A", search.PieceSquare), o); err == nil {
					t.Fatal("the games were not interrupted")
				}
				cancel()
			}
			_, err := Selfplay(t.Context(), searchWith("A", search.PieceSquare), o)
			fixture.Check(t, err)
			hashes[attempts] = stage.Digest(filepath.Join(o.Dataset, dataset.ManifestName))
		}
		if hashes[0] != hashes[1] {
			t.Errorf("margin %d: another dataset from three workers after a break", margin)
		}
	}
}

func TestResumingDrawsOneBlockAtMost(t *testing.T) {
	const block = 3
	e := &event{Options: &Options{Games: 20, Openings: Variety{RandomPlies: []int{1}}}, players: make([]Player, 2)}
	for played := range e.Games {
		whole, resumed := e.newSchedule(), e.newSchedule()
		whole.drawer.block, resumed.drawer.block = block, block
		for range played {
			g, err := whole.nextGame()
			fixture.Check(t, err)
			fixture.Check(t, resumed.skip(g))
		}
		if resumed.drawer.engine != nil || played/2-resumed.drawn >= block {
			t.Errorf("after %d games, drawing goes on from opening %d", played, resumed.drawn)
		}
		for n := played; n < e.Games; n++ {
			want, _ := whole.nextGame()
			if got, _ := resumed.nextGame(); !reflect.DeepEqual(got, want) {
				t.Errorf("after %d games, game %d opens %v, want %v", played, n, got.moves, want.moves)
			}
		}
	}
}

func TestIndependentOpeningsAreNotLost(t *testing.T) {
	judge := search.New(search.Options{Evaluation: search.Material})
	lost := func(margin int) (n int) {
		d := (&Variety{RandomPlies: []int{10}, Margin: margin}).newDrawer()
		for i := range 200 {
			score := judge.Search(t.Context(), search.Request{Start: d.draw(i).Position(), Depth: 4}).Lines[0].Score
			if max(score, -score) >= 500 {
				n++
			}
		}
		return n
	}
	if checked, unchecked := lost(200), lost(30000); checked > 3 || unchecked < 7 {
		t.Errorf("%d of 200 openings lose a rook or more, and %d without a margin", checked, unchecked)
	}
}

func TestSoftLimitEndsAnIteration(t *testing.T) {
	check := func(t *testing.T, config searcher.Config) {
		engine, err := searcher.Start(t.Context(), config)
		fixture.Check(t, err)
		defer engine.Close()
		request := uci.Request{Start: board.Start(), NewGame: true}
		soft, err := searchToSoftLimit(t.Context(), engine, request, 3000)
		fixture.Check(t, err)
		request.Limits.Depth = soft.Depth - 1
		shallower, err := searchToSoftLimit(t.Context(), engine, request, 1e9)
		fixture.Check(t, err)
		request.Limits.Depth = soft.Depth
		whole, err := searchToSoftLimit(t.Context(), engine, request, 1e9)
		fixture.Check(t, err)
		if shallower.Nodes >= 3000 || soft.Nodes < 3000 || soft.Nodes != whole.Nodes || soft.Score != whole.Score {
			t.Errorf("%+v; by depth %+v, and before it %+v", soft, whole, shallower)
		}
		request.Limits = uci.Limits{Nodes: 4000}
		if hard, err := searchToSoftLimit(t.Context(), engine, request, 1e9); err != nil || hard.Nodes > 6000 {
			t.Errorf("the guard gave %+v, %v", hard, err)
		}
	}
	t.Run("built-in", func(t *testing.T) { check(t, searchWith("A", nil).Engine) })
	t.Run("stockfish", func(t *testing.T) {
		check(t, searcher.Config{Config: uci.Config{Program: testenv.Program(t, "stockfish")}})
	})
}
