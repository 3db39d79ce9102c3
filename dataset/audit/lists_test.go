package audit_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/audit"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/pgn"
)

// A generator writes games as lists of positions. A line's score is its game's
// number from 1, so that each row tells where it is from.
type generator struct {
	every                        int // 0 leaves out checks and captures instead
	noCounters, turned, shuffled bool
}

func (g generator) lines(games []*pgn.Game) (lines []string) {
	for number, game := range games {
		p := game.Start
		for ply, move := range game.Moves {
			keep := !p.InCheck() && !strings.Contains(p.SAN(move), "x")
			if g.every > 0 {
				keep = (ply+number)%g.every == 0
			}
			if keep && ply >= 16 {
				lines = append(lines, g.line(&p, number+1, game.Result))
			}
			p.Play(move)
		}
	}
	if g.shuffled {
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	}
	return lines
}

func (g generator) line(p *board.Position, number int, result board.Result) string {
	fields, value := strings.Fields(p.FEN()), map[board.Result]float64{board.WhiteWins: 1, board.Draw: 0.5}[result]
	if g.turned && p.Turn() == board.Black {
		ranks := strings.Split(strings.Map(swapCase, fields[0]), "/")
		slices.Reverse(ranks)
		fields[0], value = strings.Join(ranks, "/"), 1-value
	}
	if g.turned {
		fields = []string{fields[0], "w", "-", "-"}
	}
	if g.noCounters {
		fields = fields[:4]
	}
	return fmt.Sprintf("%s | %d | %.1f\n", strings.Join(fields, " "), number, value)
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

func writeList(t *testing.T, lines []string) string {
	path := filepath.Join(t.TempDir(), "list.txt")
	fixture.Check(t, os.WriteFile(path, []byte(strings.Join(lines, "")), 0o666))
	return path
}

func buildFrom(t *testing.T, dir string, threads int, inputs ...string) string {
	opts := fixture.Options()
	opts.Append, opts.Threads, opts.Val, opts.Test = true, threads, 0.1, 0
	_, err := build.Run(t.Context(), dir, inputs, opts)
	fixture.Check(t, err)
	return dir
}

// flattery returns the share of val rows whose game is in train too, and the share of val in all.
func flattery(t *testing.T, dir string) (leaked, size float64) {
	train := map[board.Score]bool{}
	var all, val float64
	fixture.Rows(t, dir, func(rows *dataset.Batch, i int) {
		train[max(rows.Eval[i], -rows.Eval[i])] = true
		all++
	}, dataset.Train)
	fixture.Rows(t, dir, func(rows *dataset.Batch, i int) {
		if train[max(rows.Eval[i], -rows.Eval[i])] {
			leaked++
		}
		val++
	}, dataset.Val)
	return leaked / val, val / (all + val)
}

func warnsOfNeighbours(r *audit.Report) bool {
	return slices.ContainsFunc(r.Findings, func(f audit.Finding) bool {
		return f.Level == audit.Warning && strings.Contains(f.Text, "near neighbour")
	})
}

func TestListsDoNotFlatterUnnoticed(t *testing.T) {
	games := fixture.Games(t, 0, 400)
	for _, g := range []generator{
		{}, {noCounters: true}, {turned: true},
		{every: 4}, {every: 5, turned: true}, {every: 10, noCounters: true}, {every: 15, turned: true}, {every: 20},
		{shuffled: true}, {shuffled: true, turned: true}, {shuffled: true, every: 4},
	} {
		dir := buildFrom(t, t.TempDir(), 2, writeList(t, g.lines(games)))
		leaked, size := flattery(t, dir)
		r := run(t, dir)
		t.Logf("%+v: val is %.1f%%, of which %.1f%% from games in train; audit: %.1f%% near, %.1f%% together",
			g, 100*size, 100*leaked, 100*r.NearLeakShare, 100*r.TogetherShare)
		if !g.shuffled && leaked >= 0.1 || size < 0.06 || size > 0.14 || warnsOfNeighbours(r) != g.shuffled {
			t.Errorf("%+v is split or judged wrongly: %+v", g, r.Findings)
		}
	}
	if r := run(t, fixture.Dataset(t, games)); r.NearLeakRows > 0 || warnsOfNeighbours(r) {
		t.Errorf("games: got %+v", r.Findings)
	}
}

func TestGamesOfListsStayTogether(t *testing.T) {
	lines := generator{noCounters: true}.lines(fixture.Games(t, 0, 300))
	whole, first, second := writeList(t, lines), writeList(t, lines[:len(lines)/2]), writeList(t, lines[len(lines)/2:])
	alone := buildFrom(t, t.TempDir(), 1, whole)
	if !slices.Equal(fixture.Open(t, alone).Shards, fixture.Open(t, buildFrom(t, t.TempDir(), 4, whole)).Shards) {
		t.Error("the threads change the shards")
	}
	for name, dir := range map[string]string{
		"appended":       buildFrom(t, buildFrom(t, t.TempDir(), 2, first), 2, second),
		"appended again": buildFrom(t, buildFrom(t, t.TempDir(), 2, first), 2, whole),
		"merged":         buildFrom(t, t.TempDir(), 2, buildFrom(t, t.TempDir(), 2, first), buildFrom(t, t.TempDir(), 2, second)),
	} {
		if leaked, size := flattery(t, dir); leaked >= 0.1 || size < 0.05 {
			t.Errorf("%s: val is %.3f, of which %.3f from games in train", name, size, leaked)
		}
	}
}
