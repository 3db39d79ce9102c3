package feed

import (
	"context"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

// The scores are White's, in a form that is usually the mover's. Only the first game shows it.
const (
	decisiveMoves = "e4 {0.31/9} e5 {0.28/9} Nf3 {0.35/9} Qg5 {8.42/9} Nxg5 {8.51/9} h6 {8.68/9} Nf3 {8.74/9} Nc6 {8.80/9} 1-0"
	quietMoves    = "e4 {0.31/9} e5 {0.28/9} 1/2-1/2"
)

func TestTheHeadOfAnInputDecidesForAllOfIt(t *testing.T) {
	const games = 12_000 // several chunks
	var text, moves, cells strings.Builder
	byMoves, byCell := csv.NewWriter(&moves), csv.NewWriter(&cells)
	must(0, byMoves.Write([]string{"white", "moves"}))
	must(0, byCell.Write([]string{"id", "pgn"}))
	for i := range games {
		movetext := map[bool]string{true: decisiveMoves, false: quietMoves}[i == 0]
		game := fmt.Sprintf("[White \"p%d\"]\n\n%s\n\n", i, movetext)
		text.WriteString(game)
		must(0, byMoves.Write([]string{"p", movetext}))
		must(0, byCell.Write([]string{"p", game}))
	}
	byMoves.Flush()
	byCell.Flush()
	whole := func(text string) []Piece { return Whole(must(List(t.Context(), []string{write(t, text)}, nil, nil))) }
	ranges, _, err := Split(t.Context(), whole(text.String())[0].Source, 100_000)
	if err != nil || len(ranges) < 3 {
		t.Fatalf("%d ranges, %v", len(ranges), err)
	}
	for name, pieces := range map[string][]Piece{
		"a file": whole(text.String()), "its last range": ranges[len(ranges)-1:], "its first range": ranges[:1],
		"a pipe": Whole(must(List(t.Context(), []string{"-"}, strings.NewReader(text.String()), nil))),
		"moves":  whole(moves.String()), "cells of PGN": whole(cells.String()),
	} {
		summary, err := Games(t.Context(), pieces, Options{Threads: 3}, func(_ int, g *pgn.Game) error {
			if g.EvalAt(2) != 28 {
				return fmt.Errorf("line %d has the scores %v", g.Line, g.Evals)
			}
			return nil
		})
		if err != nil || summary.Kept == 0 {
			t.Errorf("%s: %d games, %v", name, summary.Kept, err)
		}
	}
}

func TestUnclearScoresStopOnlyThoseWhoNeedThem(t *testing.T) {
	sources := must(List(t.Context(), []string{write(t, "[White \"a\"]\n\n"+strings.ReplaceAll(decisiveMoves, "{", "{q=+"))}, nil, nil))
	read := func(opts Options) (evals int, err error) {
		_, err = Games(context.Background(), Whole(sources), opts, func(_ int, g *pgn.Game) error {
			evals = len(g.Evals)
			return nil
		})
		return evals, err
	}
	if _, err := read(Options{}); err == nil || !strings.Contains(err.Error(), ":1: comments such as {q=+0.31/9}") {
		t.Errorf("got %v", err)
	}
	for want, all := range map[int][]Options{
		0: {{NoLabels: true}, {Scores: formats.Options{Columns: "eval="}}},
		8: {{Scores: formats.Options{ScoreView: formats.White, ScoreUnit: formats.Pawns}}, {Scores: formats.Options{Columns: "eval=q"}}},
	} {
		for _, opts := range all {
			if evals, err := read(opts); evals != want || err != nil {
				t.Errorf("%+v: %d scores, %v", opts, evals, err)
			}
		}
	}
}
