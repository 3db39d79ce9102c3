package feed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// transcribe describes all that is read from files, in order.
func transcribe(paths []string, opts Options) (lines []string, err error) {
	sources, err := NewFinder(opts.Scores, nil, nil).List(paths)
	if err != nil {
		return nil, err
	}
	opts.Fault = func(f *pgn.Fault) error {
		lines = append(lines, fmt.Sprintf("%s@%d", f.Reason, f.Line))
		return nil
	}
	var warnings []string
	opts.Warn = func(text string) { warnings = append(warnings, "warning:"+text[strings.Index(text, ": ")+1:]) }
	_, err = Run(context.Background(), Whole(sources), opts, func() Worker {
		var mine []string
		return Worker{
			Game: func(_ int, g *pgn.Game) error {
				mine = append(mine, strings.Join(strings.Fields(g.String()), " "))
				return nil
			},
			Record: func(_ int, r *formats.Record) error {
				mine = append(mine, fmt.Sprint(r.Position.Ply(), " ", r.Eval, " ", r.Result, " ", r.Best.UCI(false)))
				if r.Tags != nil || r.HasClock {
					mine[len(mine)-1] += fmt.Sprint(" ", r.Tags, " ", r.Seconds())
				}
				return nil
			},
			InOrder: func() error {
				lines, mine = append(lines, mine...), nil
				return nil
			},
		}
	})
	return append(lines, warnings...), err
}

func write(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "table")
	must(0, os.WriteFile(path, []byte(text), 0o666))
	return path
}

var abbreviations = strings.NewReplacer("$w", "4k3/8/8/8/8/8/8/R3K3 w - - 0 1", "$b", "4k3/8/8/8/8/8/8/R3K3 b - - 0 1")

var scoresOfLastMover = "start_fen,moves,evals\n" + strings.Repeat("$w,Ra2 Ke7 Ra3 Ke6,900 -910 920 -930\n", 9)

var tables = []struct {
	name, text string
	opts       formats.Options
	want       string // each part between dots, in turn
}{
	{name: "Lichess export", text: `{"createdAt":1514505150384,"speed":"blitz","status":"outoftime","clock":{"initial":180,"increment":2},
		"players":{"white":{"user":{"name":"a","title":"BOT"},"rating":1500}},"opening":{"eco":"C20"},"moves":"e4 e5",
		"clocks":[18003,17950,17000],"analysis":[{"eval":20},{"mate":-3}]}`,
		want: `[White "a"] [Result "1/2-1/2"] [UTCDate "2017.12.28"]…[WhiteTitle "BOT"] [WhiteElo "1500"] [ECO "C20"]…` +
			`[Termination "Time forfeit"] [TimeControl "180+2"] 1. e4 {[%eval 0.20] [%clk 0:03:00.03]} 1... e5 {[%eval #-3] [%clk 0:02:59.5]} 1/2-1/2`},
	{name: "keys that come late", text: strings.Repeat(`{"moves":"e4","status":"draw","x":"`+strings.Repeat("x", 1000)+`"}`+"\n", 200) +
		`{"moves":"Ra2","winner":"white","initialFen":"$w"}` + "\n" + `{"moves":"e4","status":"aborted"}` + "\n" + `{"moves":"e4","variant":"atomic"}`,
		want: `unsupported_variant@203…1. Ra2 1-0…1. e4 *`},
	{name: "a late mate", text: strings.Repeat(`{"fen":"$w","cp":500}`+"\n", 3000) + `{"fen":"$b","mate":4,"sf_value":3}`,
		want: "1 #4 * 0000…--columns eval=sf_value"},
	{name: "a broken line", text: `{"fen":"$w","cp":5}` + "\r\n\r\n" + `{"fen":` + "\n\ufeff" + `{"fen":"$b","cp":null}`, want: "unreadable@3…0 0.05…1 none"},
	{name: "arrays as rows", text: `[["$w", 350, "1-0"], ["$b", 400, "0-1"]]`, want: "0 3.50 1-0…1 4.00 0-1"},
	{name: "an array of FENs", text: `["$w", "$b"]`, want: "0 none…1 none"},
	{name: "a cut-off array", text: `[{"fen":"$w"},{"fen":"$b"},{"fe`, want: "error…cut off"},
	{name: "JSON without chess", text: `{"a": 1}`, want: "error…--columns fen=COLUMN"},
	{name: "Kaggle's games", text: "Games of 2017\n\nid;winner;increment_code;created_at;white_id;white_rating;opening_eco;moves\nx;Black;15+2;1.50421E+12;a;1500.0;D10;d4 d5\n",
		want: `[White "a"] [Result "0-1"] [id "x"] [TimeControl "900+2"] [UTCDate "2017.08.31"] [WhiteElo "1500"] [ECO "D10"] 1. d4 d5 0-1`},
	{name: "padded titles", text: "My games,,\n,,\nPlayers,,Game\nwhite,winner,moves\na,,\nb,white,e4 e5", want: `[White "b"] [Result "1-0"] 1. e4 e5`},
	{name: "pasted JSON", text: "```json\r" + `{"fen":"$w","cp":5}` + "\r" + `{"fen":"$b"}` + "\r```", want: "0 0.05…1 none"},
	{name: "JSON below a remark", text: "// mine\n" + `[{"fen":"$w","cp":5}]`, want: "error…invalid character"},
	{name: "moves under any name", text: "Result,Text\n1-0,1. e4 e5\n0-1,\"['d4', 'd5']\"\n1-0,1. e4 0-1\n1-0\n1-0,\"e4", want: "result_conflict@4…unreadable@5…cut_off@6…e5 1-0…d5 0-1"},
	{name: "games without a header", text: "7,e2e4 e7e5,1\n8,d2d4,0", opts: formats.Options{Columns: "moves=2,result=3"}, want: "e5 1-0…d4 0-1"},
	{name: "the FEN in which a game ended", text: "fen,moves,result\n$w,e4 e5,1-0", want: `[Result "1-0"] 1. e4 e5 1-0`},
	{name: "the FEN in which it began", text: "fen,moves,result\n$w,Ra2 Ke7,1-0", want: "1. Ra2 Ke7 1-0"},
	{name: "a late −1", text: "fen,result\n" + strings.Repeat("$w,0\n$w,1\n", 3000) + "$w,-1", want: "error…:6002: …--result-scale signed"},
	{name: "a late 2", text: "fen,result\n" + strings.Repeat("$w,0\n$w,1\n", 3000) + "$w,2", want: "error…--result-scale 012"},
	{name: "a stated scale", text: "fen,result\n$w,1\n$w,2", opts: formats.Options{ResultScale: formats.Points}, want: "unreadable@3…0 none 1-0"},
	{name: "leading zeros", text: "fen,score\n" + strings.Repeat("$w,0\n", 5000) + "$w,35", want: "error…:5002: …--columns eval=score"},
	{name: "leading zeros, named", text: "fen,score\n$w,0\n$w,1", opts: formats.Options{Columns: "eval=Score"}, want: "0 0.00 *…0 0.01 *"},
	{name: "a label ignored", text: "fen,eval,result\n$w,35,1", opts: formats.Options{Columns: "eval="}, want: "0 none 1-0"},
	{name: "a label unknown", text: "fen,sf16\n$w,35", want: "error…--columns eval=sf16"},
	{name: "a column that fills late", text: "fen,sf16\n" + strings.Repeat("$w,\n", 5000) + "$w,35", want: "error…:5002: …--columns eval=sf16"},
	{name: "a column that is not there", text: "fen,a\n$w,35", opts: formats.Options{Columns: "eval=b"}, want: `error…"b"…["fen" "a"]`},
	{name: "a label left", text: "fen,sf16\n$w,-35", opts: formats.Options{Columns: "eval="}, want: "0 none * 0000 [{sf16 -35}]"},
	{name: "ratings, clock and tags", text: "fen,white_rating,BlackElo,clock,opening\n$w,\"1,500\",1612.0,0:01:05,Réti", want: "[{WhiteElo 1500} {BlackElo 1612} {Opening Réti}] 65"},
	{name: "ratings by the flag", text: "$w,1500,1600,9", opts: formats.Options{Columns: "white_elo=2,black_elo=3,clock=4"}, want: "0 none * 0000 [{WhiteElo 1500} {BlackElo 1600}] 9"},
	{name: "the mover's rating", text: "fen,active_elo,opponent_elo\n$b,1500,1600", want: "[{BlackElo 1500} {WhiteElo 1600}]"},
	{name: "a puzzle's tags", text: "00008,$b,e8d8 a1a8,1852,74,97,1444,short mate,url", want: "{PuzzleId 00008} {Rating 1852}…{Themes short mate}"},
	{name: "a puzzle in JSON", text: `{"PuzzleId":"a","FEN":"$b","Moves":["e8d8","a1a8"],"Rating":900,"Themes":["short","mate"]}`, want: "a1a8…{Themes short mate}"},
	{name: "a game's rating", text: "white_elo,moves\n\"1,500\",e4 e5", want: `[WhiteElo "1500"]`},
	{name: "no games", text: `{"games":[]}`},
	{name: "no games at first", text: `{"games":[]}` + "\n" + `{"games":[{"moves":"e4 e5"}]}`, want: "1. e4 e5"},
	{name: "columns as lists", text: `{"cp":[350,400],"fen":["$w","$b"]}`, want: "0 3.50…1 4.00"},
	{name: "columns past the head", text: `{"cp":{"0":350,"1":400},"note":{"1":"` + strings.Repeat("x", 200000) + `"},"fen":{"1":"$b","0":"$w"}}`, want: "0 3.50…1 4.00"},
	{name: "pandas' split", text: `{"columns":["fen","cp"],"index":[0,1],"data":[["$w",350],["$b",400]]}`, want: "0 3.50…1 4.00"},
	{name: "pandas' index", text: `{"0":{"fen":"$w","cp":350},"1":{"fen":"$b","cp":400}}`, want: "0 3.50…1 4.00"},
	{name: "FENs as keys", text: `{"$w":350,"$b":400}`, want: "0 3.50…1 4.00"},
	{name: "one game of lists", text: `{"moves":["e4","e5"],"evals":[30,null]}`, want: "1. e4 {[%eval 0.30]} 1... e5 *"},
	{name: "moves as objects", text: `{"moves":[{"san":"e4","cp":30,"clock":60},{"san":"e5","mate":4}]}`, want: "1. e4 {[%eval 0.30] [%clk 0:01:00]} 1... e5 {[%eval #4]}"},
	{name: "scores from the start", text: "moves,scores\ne4 e5,\"[10, 30, 25]\"\nd4 d5,\"[10, 40]\"", want: "e4 {[%eval 0.30]} 1... e5 {[%eval 0.25]}…d4 {[%eval 0.40]} 1... d5 *"},
	{name: "a list of pawns", text: "moves,evals\ne4 e5,0.3;0.25", want: "error…--score-unit pawns"},
	{name: "an unknown list", text: `{"moves":"e4 e5","sf":[30,-25]}`, want: "error…--columns eval=sf"},
	{name: "a result for each side", text: `{"moves":"e4 e5","white":{"result":"resigned"},"black":{"result":"win"}}`, want: "e5 0-1"},
	{name: "the winner by name", text: "white,black,winner,moves\nAl,Bo,Bo,e4 e5\nAl,Bo,draw,d4 d5", want: "e5 0-1…d5 1/2-1/2"},
	{name: "a draw without a winner", text: "winner,termination,moves\n,THREEFOLD_REPETITION,e4 e5\n,,d4 d5", want: "e5 1/2-1/2…d5 *"},
	{name: "months first", text: "date,moves\n3/4/21,e4 e5\n12/27/2020,d4 d5\n4 Mar 2021,c4 c5", want: "2021.03.04…2020.12.27…2021.03.04"},
	{name: "dates either way round", text: "date,moves\n3/4/21,e4 e5", want: "3/4/21…warning…day or the month"},
	{name: "Excel's days", text: "date,moves\n44265,e4 e5\n44265.75,d4 d5", want: "2021.03.10…2021.03.10"},
	{name: "the winner's colour", text: "winner_color,moves\nblack,e4 e5", want: "e5 0-1"},
	{name: "a game's score", text: "score,moves\n1,e4 e5\n0.5,d4 d5", want: "error…--columns result=score"},
	{name: "a game's class", text: "label,moves\n2,e4 e5\n1,d4 d5\n0,c4 c5", want: "error…--columns result=label"},
	{name: "a winner's number", text: "winner,moves\n2,e4 e5\n1,d4 d5", want: "error…--result-scale 012"},
	{name: "a result beside PGN without one", text: "pgn,res\n\"[White \"\"a\"\"]\n\n1. e4 e5\",1-0", want: "error…--columns result=res"},
	{name: "a list beside clocks", text: "moves,sf\ne4 {[%clk 0:01:00]} e5,30 -25", want: "error…--columns eval=sf"},
	{name: "one score for a game", text: "moves,eval\ne4 e5,30", want: "error…one for each half-move"},
	{name: "JSON in a cell", text: "moves,analysis\ne4 e5,\"[{'eval': 30}, {'eval': 25}]\"", want: "error…one for each half-move"},
	{name: "a score for each full move", text: "moves,evals\ne4 e5 Nf3 Nc6 Bb5 a6,30 25 35", want: "error…every other half-move"},
	{name: "a game's last position and score", text: "fen,final_eval,moves,result\n$w,35,e4 e5,1-0", want: "1. e4 e5 1-0"},
	{name: "losses of each move", text: "moves,cp_loss\ne4 e5,0 12", want: "1. e4 e5"},
	{name: "my results", text: "color,result,moves\nblack,1,e4 e5", want: `error…"color"…--result-view mover`},
	{name: "my results, stated", text: "color,result,moves\nblack,win,e4 e5\nwhite,win,d4 d5", opts: formats.Options{ResultView: formats.Mover}, want: "e5 0-1…d5 1-0"},
	{name: "scores for the side that moved", text: scoresOfLastMover, want: "{[%eval 9.00]}…{[%eval 9.10]}"},
	{name: "scores for the side that moved, stated", text: scoresOfLastMover, opts: formats.Options{ScoreView: formats.Mover}, want: "{[%eval 9.00]}…{[%eval 9.10]}"},
	{name: "a record with a list of objects", text: `{"notes":[{"by":"a"}],"FEN":"$w","cp":350}`, want: "0 3.50"},
	{name: "half-moves as objects", text: `{"plies":[{"san":"e4"},{"san":"e5"}]}`, want: "1. e4 e5"},
	{name: "a score with its type", text: `{"fen":"$w","evaluation":{"type":"mate","value":3}}`, want: "0 #3"},
	{name: "a position's unknown list", text: `{"fen":"$w","result":"1-0","sf":[350,-20]}`, want: `error…"sf"…one number`},
	{name: "scores with their types", text: `{"type":"blitz","moves":"e4 e5","evals":[{"type":"cp","value":30},{"type":"mate","value":-3}]}`, want: `[type "blitz"] 1. e4 {[%eval 0.30]} 1... e5 {[%eval #-3]}`},
	{name: "a board as a list", text: `{"fen":"$w","result":"1-0","squares":[6,0,-6,4]}`, want: "0 none 1-0"},
	{name: "a flipped shard", text: "fen,value,result,eval,eval_source,black_to_move\n$b,0,1,-35,0,True", want: "1 0.35 1-0"},
	{name: "a shard that shows no view", text: "fen,value,result,eval,eval_source,black_to_move\n$b,0.5,0,-35,0,True", want: "error…--score-view"},
	{name: "a side in the name", text: "fen,eval_stm,stm_result\n$b,35,win", want: "1 -0.35 0-1"},
	{name: "win without a side", text: "fen,result\n$b,win", want: "error…--result-view"},
	{name: "two FENs", text: "before,after,eval\n$w,$b,3", want: "error…--columns fen=after"},
	{name: "an engine's units", text: "$w | 416 | 1", opts: formats.Options{ScoreUnit: "208"}, want: "0 2.00 1-0"},
	{name: "Cyrillic", text: "[White \"\xd2\xe0\xeb\xfc\"]\n1. e4 *", opts: formats.Options{Encoding: "windows-1251"}, want: `[White "Таль"]`},
	{name: "Cyrillic, not announced", text: "[White \"\xd2\xe0\xeb\xfc\"]\n1. e4 *", want: "warning…--encoding"},
	{name: "Cyrillic in CSV", text: "white,moves\n\xd2\xe0\xeb\xfc,e4 e5", want: "warning…--encoding"},
	{name: "a stated format", text: "[Event \"$w\"]\n$b", opts: formats.Options{InputFormat: "list"}, want: "1 none"},
}

func TestTables(t *testing.T) {
	for _, c := range tables {
		lines, err := transcribe([]string{write(t, abbreviations.Replace(c.text))}, Options{Threads: 3, Scores: c.opts})
		got := strings.Join(lines, "\n")
		if err != nil {
			got = "error: " + err.Error()
		}
		rest, found := got, (err != nil) == strings.HasPrefix(c.want, "error")
		for part := range strings.SplitSeq(c.want, "…") {
			_, after, has := strings.Cut(rest, part)
			rest, found = after, found && has
		}
		if !found {
			t.Errorf("%s: got %q, want %q", c.name, got[max(len(got)-400, 0):], c.want)
		}
	}
}

func TestAFolderIsOneInput(t *testing.T) {
	folder := func(texts ...string) string {
		dir := t.TempDir()
		for i, text := range texts {
			must(0, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), []byte(abbreviations.Replace(text)), 0o666))
		}
		return dir
	}
	const open, signed, points = "fen,result\n$w,0", "fen,result\n$w,-1", "fen,result\n$w,0.5"
	const movers = "fen,cp\n$w,500\n$b,-500\n"
	for _, c := range []struct {
		inputs []string
		want   string
	}{
		{[]string{folder(open, signed)}, "[0 none 1/2-1/2 0000 0 none 0-1 0000]"},
		{[]string{folder(open, points)}, "[0 none 0-1 0000 0 none 1/2-1/2 0000]"},
		{[]string{folder(signed), folder(points)}, "[0 none 0-1 0000 0 none 1/2-1/2 0000]"},
		{[]string{folder(signed, points)}, "disagree about --result-scale"},
		{[]string{folder(open), folder(signed)}, "give --result-scale"},
		{[]string{folder("fen,score\n$w,1", "fen,score\n$w,35")}, "[0 0.01 * 0000 0 0.35 * 0000]"},
		{[]string{folder("fen,cp\n$b,-7", strings.Repeat(movers, 9))}, "[1 0.07 "},
		{[]string{folder(slices.Repeat([]string{movers}, 9)...)}, "give --score-view mover"},
	} {
		if got := fmt.Sprint(transcribe(c.inputs, Options{})); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	notes := 0
	if _, err := transcribe([]string{folder(slices.Repeat([]string{points}, 9)...)}, Options{Note: func(string) { notes++ }}); err != nil || notes != 1 {
		t.Errorf("%d notes, %v", notes, err)
	}
}

func TestFoldersAreColumnsOfTextTablesToo(t *testing.T) {
	for text, want := range map[string]string{
		"fen,cp\n$w,35":        "0 0.35 0-1",
		`{"fen":"$w","cp":35}`: "0 0.35 0-1",
		"moves\ne4 e5":         "e5 0-1",
		"fen,result\n$w,1-0":   "0 none 1-0",
		"$w,35":                "--columns result=result",
	} {
		root := t.TempDir()
		dir := filepath.Join(root, "rate=0.5", "result=-1")
		must(0, errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(filepath.Join(dir, "part"), []byte(abbreviations.Replace(text)), 0o666)))
		if got := fmt.Sprint(transcribe([]string{root}, Options{})); !strings.Contains(got, want) || strings.Contains(got, "warning") {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestFiltersSeeTheRatingsOfPositions(t *testing.T) {
	path := write(t, abbreviations.Replace("fen,white_elo,black_elo\n$w,1500,1500\n$b,2100,2200"))
	if got, err := transcribe([]string{path}, filtered(filter.Options{MinElo: 2000}, 2)); err != nil || len(got) != 1 || got[0][0] != '1' {
		t.Errorf("got %q, %v", got, err)
	}
}

// randomGames have names that need quoting, and fill several chunks.
func randomGames(n int) (games []*pgn.Game) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		g := &pgn.Game{Start: board.Start(), Tags: []pgn.Tag{{Name: "White", Value: fmt.Sprintf(`Réti, "%d"`, i)}, {Name: "WhiteElo", Value: fmt.Sprint(1000 + i)}}}
		position := g.Start
		for range 1 + random.IntN(40) {
			if moves := position.LegalMoves(nil); len(moves) > 0 {
				g.Moves, g.Evals = append(g.Moves, moves[random.IntN(len(moves))]), append(g.Evals, board.Score(random.IntN(900)-450))
				position.Play(g.Moves[len(g.Moves)-1])
			}
		}
		g.Result = position.Outcome()
		if g.Result == board.NoResult {
			g.Result = board.Result(1 + i%3)
		}
		games = append(games, g)
	}
	return games
}

func TestTablesOfGamesEqualTheirPGN(t *testing.T) {
	var text, lines, commas, cells bytes.Buffer
	var rows []map[string]any
	byColumns, byCell := csv.NewWriter(&commas), csv.NewWriter(&cells)
	byCell.UseCRLF, byCell.Comma = true, '\t'
	must(0, errors.Join(byColumns.Write([]string{"white", "white_rating", "result", "movetext"}), byCell.Write([]string{"White", "PGN"})))
	for _, g := range randomGames(1200) {
		_, movetext, _ := strings.Cut(g.String(), "\n\n")
		rows = append(rows, map[string]any{"White": g.Tag("White"), "WhiteElo": g.Elo(board.White), "movetext": movetext})
		text.WriteString(g.String())
		must(0, errors.Join(json.NewEncoder(&lines).Encode(rows[len(rows)-1]), byCell.Write([]string{"other", g.String()}),
			byColumns.Write([]string{g.Tag("White"), g.Tag("WhiteElo"), g.Result.String(), movetext})))
	}
	byColumns.Flush()
	byCell.Flush()
	half := string(must(json.Marshal(map[string]any{"count": 600, "games": rows[:600], "next": nil})))
	paths := map[string]string{
		"JSON Lines": write(t, lines.String()), "CSV": write(t, commas.String()), "cells of PGN": write(t, cells.String()),
		"an array":        write(t, string(must(json.MarshalIndent(rows, "", " ")))),
		"joined archives": write(t, half+string(must(json.Marshal(map[string]any{"games": rows[600:]})))),
	}
	check := func(t *testing.T, path string) {
		for _, filters := range []filter.Options{{}, {SampleGames: 0.5, MaxGames: 400}} {
			want := must(transcribe([]string{write(t, text.String())}, filtered(filters, 1)))
			if got, err := transcribe([]string{path}, filtered(filters, 3)); err != nil || !slices.Equal(got, want) {
				t.Errorf("%+v: got %d games (%v), want %d; the first are\n%q\n%q", filters, len(got), err, len(want), got[:min(len(got), 1)], want[0])
			}
		}
	}
	for name, path := range paths {
		t.Run(name, func(t *testing.T) { check(t, path) })
	}
	t.Run("Parquet", func(t *testing.T) {
		for _, how := range []string{"row_group_size=500, data_page_size=2000", "compression='zstd', data_page_version='2.0', use_dictionary=False"} {
			check(t, toParquet(t, "pyarrow.json.read_json(sys.argv[2])", how, paths["JSON Lines"]))
		}
	})
}

// toParquet has pyarrow write the table that an expression gives.
func toParquet(t *testing.T, table, how string, args ...string) string {
	path := filepath.Join(t.TempDir(), "table")
	script := fmt.Sprintf("import sys, datetime, decimal, pyarrow as pa, pyarrow.json, pyarrow.parquet as pq\npq.write_table(%s, sys.argv[1], %s)", table, how)
	if out, err := exec.Command(testenv.Python(t, "pyarrow"), append([]string{"-c", script, path}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

func TestParquetTypes(t *testing.T) {
	games := toParquet(t, `pa.table({"UTCDate": [datetime.date(2013, 1, 2)] * 2, "UTCTime": pa.array([3723, None], pa.time32("s")),
		"WhiteElo": pa.array([1500, None], pa.int16()), "rated": [True, False], "black": [{"name": "b"}, None],
		"Event": pa.array(["x", "x"]).dictionary_encode(), "fee": [decimal.Decimal("1.5"), None], "crc": pa.array([4e9, None]).cast("uint32"),
		"moves": pa.array([["e4", "e5"], ["d4"]], pa.list_(pa.large_string())), "evals": [[None, 12.0], []]})`, "")
	want := []string{
		`[Event "x"] [Black "b"] [Result "*"] [UTCDate "2013.01.02"] [UTCTime "01:02:03"] [WhiteElo "1500"] [rated "true"] [fee "1.5"] [crc "4000000000"] 1. e4 e5 {[%eval 0.12]} *`,
		`[Event "x"] [Result "*"] [UTCDate "2013.01.02"] [rated "false"] 1. d4 *`,
	}
	if got, err := transcribe([]string{games}, Options{}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDamagedParquetIsAnError(t *testing.T) {
	whole := must(os.ReadFile(testenv.Root("testdata", "inputs", "parquet-input.parquet")))
	for size := 4; size < len(whole); size += 97 {
		if _, err := transcribe([]string{write(t, string(whole[:size]))}, Options{}); !errors.Is(err, input.ErrDamaged) {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
}

func TestAPositionGetsItsDeepestSearch(t *testing.T) {
	const header = "fen,line,depth,cp,mate\n"
	var rows, want []string
	for i := range 9000 {
		fen := fmt.Sprintf("4k3/8/8/8/8/8/8/R3K3 w - - 0 %d", i+1)
		rows = append(rows, fen+",a1a2,20,1,\n", fmt.Sprintf("%s,a1a3 e8e7,30,%d,\n", fen, 100+i), fen+",a1a4,30,,2\n", fen+",a1a5,9,3,\n")
		want = append(want, fmt.Sprint(2*i, " ", board.Score(100+i), " * a1a3"))
	}
	const inARun = 4*5000 + 2
	paths := []string{write(t, header+strings.Join(rows[:inARun], "")), write(t, header+strings.Join(rows[inARun:], ""))}
	for _, most := range []int{0, 7000} {
		if got, err := transcribe(paths, filtered(filter.Options{MaxGames: most}, 3)); err != nil || !slices.Equal(got, want[:cmp.Or(most, len(want))]) {
			t.Errorf("at most %d: got %d positions, %v", most, len(got), err)
		}
	}
}

func TestLichessEvaluations(t *testing.T) {
	var want []string
	for line := range bytes.Lines(must(os.ReadFile(testenv.Shared(t, "data", "trainers", "lichess-evals.expected.jsonl")))) {
		var answer struct {
			FEN, Move string
			CP, Mate  int
		}
		must(0, json.Unmarshal(line, &answer))
		score, position := board.Score(answer.CP), must(board.ParseFEN(answer.FEN))
		if answer.Mate != 0 {
			score = board.MateIn(answer.Mate)
		}
		want = append(want, fmt.Sprint(position.Ply(), " ", score, " * ", answer.Move))
	}
	if got, err := transcribe([]string{testenv.Shared(t, "data", "trainers", "lichess-evals.jsonl")}, Options{}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

// FuzzTables checks that no table panics, and that threads change nothing.
func FuzzTables(f *testing.F) {
	for _, c := range tables {
		if len(c.text) < 1000 {
			f.Add([]byte(abbreviations.Replace(c.text)))
		}
	}
	for _, path := range must(filepath.Glob(testenv.Root("testdata", "inputs", "*.[cjnpt]*[^n]"))) {
		f.Add(must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		paths := []string{write(t, string(data))}
		want, wantErr := transcribe(paths, Options{Threads: 1})
		if got, err := transcribe(paths, Options{Threads: 2}); (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
			t.Errorf("two threads give %q, %v; one gives %q, %v", got, err, want, wantErr)
		}
	})
}
