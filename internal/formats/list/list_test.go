package list

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// In the tests' files, $w and $b stand for a FEN with White or Black to move,
// and $W and $B for its first four fields. White is a rook up.
var fens = strings.NewReplacer(
	"$w", "4k3/8/8/8/8/8/8/R3K3 w Q - 3 40", "$b", "4k3/8/8/8/8/8/8/R3K3 b Q - 3 40",
	"$W", "4k3/8/8/8/8/8/8/R3K3 w Q -", "$B", "4k3/8/8/8/8/8/8/R3K3 b Q -",
)

func describe(r *formats.Record) string {
	text := fmt.Sprintf("%d", r.Position.Ply())
	if r.Eval != board.NoScore {
		text += " " + r.Eval.String()
	}
	if r.Value >= 0 {
		text += fmt.Sprintf(" %v %v", r.Value, r.Result)
	}
	if r.Best != board.NoMove {
		text += " best " + r.Best.UCI(false)
	}
	if r.Move != board.NoMove {
		text += " move " + r.Move.UCI(false)
	}
	if len(r.Solution) > 0 {
		text += fmt.Sprintf(" of %d rated %d", len(r.Solution), r.Rating)
	}
	return text
}

// A transcript is a sink that describes what it gets.
type transcript struct {
	all, places, warnings []string
	check                 formats.Check
}

func (t *transcript) Wants(*pgn.Game, [][]byte) bool { return true }
func (t *transcript) Warn(text string)               { t.warnings = append(t.warnings, text) }
func (t *transcript) Skip(f *pgn.Fault) {
	t.all = append(t.all, fmt.Sprintf("%s@%d", f.Reason, f.Line))
}

func (t *transcript) Game(g *pgn.Game) error {
	t.all = append(t.all, fmt.Sprint(g.Moves, " ", g.Result))
	return nil
}

func (t *transcript) Chain(c *formats.Chain) error { return t.Game(&c.Game) }

func (t *transcript) Record(r *formats.Record) error {
	t.check.Add(r)
	t.all, t.places = append(t.all, describe(r)), append(t.places, fmt.Sprint(r.Line, r.Offset))
	return nil
}

// transcribe ends with the error that ends the reading, if any.
func transcribe(text string, opts formats.Options, chunkSize int) (t transcript, note string) {
	r, err := open(formats.Stream{Reader: strings.NewReader(text), ChunkSize: chunkSize}, opts)
	if err != nil {
		return transcript{all: []string{err.Error()}}, ""
	}
	conventions, decode := r.(formats.Labelled).Conventions(), r.NewDecoder()
	err = conventions.Doubt
	for chunk := new(input.Chunk); err == nil && r.Next(chunk) == nil; {
		err = decode(chunk, &t)
	}
	if err = cmp.Or(err, t.check.Misreading(&conventions)); err != nil {
		t.all = append(t.all, err.Error())
	}
	t.warnings = slices.Concat(conventions.Warnings, t.warnings)
	return t, conventions.Note
}

func read(text string, opts formats.Options) (records, note string, warnings []string) {
	t, note := transcribe(fens.Replace(text), opts, 0)
	return strings.Join(t.all, ", "), note, t.warnings
}

var files = []struct{ name, text, want string }{
	{"FENs", "\ufeffMy positions\n\n$w\r\n# a remark, $w\n$B\n\"$b\"\n2. $w\x00\n\x1a", "78, 1, 79, 78"},
	{"bad FENs", "8/8/8/8/8/8/8 w - -\n$w\n8/8/8/8/8/8/8/8 w - - 0 1\nhello", "bad_position@1, 78, bad_position@3, bad_position@4"},
	{"EPD", `$W bm Ra8+ Ra7; id "a; bm Kd1"; c9 "1/2-1/2";` + "\n$B ce -500; sm Kd7; fmvn 6; hmvc 0; c0 \"a \\\"; ce 1\";", "0 0.5 1/2-1/2 best a1a8, 11 5.00 move e8d7"},
	{"EPD mates", "$W ce 31998;\n$B ce -31997;\n$W ce 32764;\n$B dm 4;\n$W ce 30000", "0 #2, 1 #3, 0 #2, 1 #-4, 0 300.00"},
	{"EPD with other things in c9", `$W c9 "a1a2 a1a3";` + "\n$w ;D1 20 ;D2 400", "0, 78"},
	{"EPD faults", "$W bm Qd1;\n$W ce high;\n$W id \"x\";\n$w 35", "illegal_move@1, unreadable@2, 0, unreadable@4"},
	{"bars", "$w | 35 | 1.0\n$b|-7|0.5\n$b | | 0\n$w | 1 | 0.25", "78 0.35 1 1-0, 79 -0.07 0.5 1/2-1/2, 79 0 0-1, 78 0.01 0.25 *"},
	{"bars with level scores", "$w | 0 | 1\n$w | 1 | 0", "78 0.00 1 1-0, 78 0.01 0 0-1"},
	{"brackets", "$w [1.0] 35\n$B [0.5] -7", "78 0.35 1 1-0, 1 -0.07 0.5 1/2-1/2"},
	{"result after the FEN", "$w 1-0\n$B \"0-1\";", "78 1 1-0, 1 0 0-1"},
	{"the winner after the FEN", "$w White\n$B Black\n$b draw", "78 1 1-0, 1 0 0-1, 79 0.5 1/2-1/2"},
	{"the winner after a semicolon", "$W; white wins\n$B; Black wins", "0 1 1-0, 1 0 0-1"},
	{"letters", "$w | 21 | D\n$b | 5 | W\n$w | 7 | B", "78 0.21 0.5 1/2-1/2, 79 0.05 1 1-0, 78 0.07 0 0-1"},
	{"the side to move again", "$w,w,35\n$b,b,7", "78 0.35, 79 0.07"},
	{"a move after the FEN", "$w a1a2 35\n$b Kd7 -7", "78 0.35 best a1a2, 79 -0.07 best e8d7"},
	{"CSV", "FEN,Evaluation\n$w,+36\n$b,#-7\n$b,\ufeff−68\n$b,NaN\n,\nFEN,Evaluation\n$w,M3\n$w,99999", "78 0.36, 79 #-7, 79 -0.68, 79, 78 #3, 78 300.00"},
	{"CSV faults", "fen,eval\n$w,1\n$w,0,35\n$w,high\n$w,\"1,234\"\n,5\n$w,2", "78 0.01, unreadable@3, unreadable@4, unreadable@5, bad_position@6, 78 0.02"},
	{"spreadsheet", "sep=;\nScores, 2024;;\n\n;Result;\"Fen\";Best move;Eval (cp)\n7;0,5;\"$w\";Ra2;12,0", "78 0.12 0.5 1/2-1/2 best a1a2"},
	{"title without header", "Positions, part 2\n$w,35", "78 0.35"},
	{"TSV", "id\tfen\trating\tscore\twinner\n\t$b\t1500\t-20\tBlack", "79 -0.20 0 0-1"},
	{"no header", "17,$w,1-0,250,a1a2\n18,$b,0-1,-3,e8d8", "78 2.50 1 1-0 best a1a2, 79 -0.03 0 0-1 best e8d8"},
	{"labels first", "1,-35,1,$w\n2,-70,0,$w", "78 -0.35 1 1-0, 78 -0.70 0 0-1"},
	{"results first", "1-0,$w\n1/2-1/2,$b", "78 1 1-0, 79 0.5 1/2-1/2"},
	{"draws first", "0.5,$w\n0.5,$b", "78 0.5 1/2-1/2, 79 0.5 1/2-1/2"},
	{"braces", "$w {+35} (1-0)\n$b {-7cp} (0-1)", "78 0.35 1 1-0, 79 -0.07 0 0-1"},
	{"equals signs", "$w = 35\n$b = -7", "78 0.35, 79 -0.07"},
	{"quoted bars", `"$w "|" 35 "|" 1.0"`, "78 0.35 1 1-0"},
	{"the game's score", "fen,final_score\n$w,1\n$b,-1", "78 1 1-0, 79 0 0-1"},
	{"scores of other things", "fen,prev_eval,loss_cp,mobility_score,sf_eval\n$w,1,2,3,35", "78 0.35"},
	{"a label that is a word", "fen,label\n$w,endgame", "78"},
	{"classes", "$w,2,35\n$w,1,7\n$b,0,-9", "78 0.35 1 1-0, 78 0.07 0.5 1/2-1/2, 79 -0.09 0 0-1"},
	{"colons", "$w: 35\n$b:-7", "78 0.35, 79 -0.07"},
	{"three chances", "fen,cp,wdl\n$w,35,\"[100, 850, 50]\"", "78 0.35"},
	{"row numbers", "1,$w\n2,$w", "78, 78"},
	{"pasted", "```\n4k3/8/8/8/8/8/8/R3K3 w – – c9 “1–0”;\n```", "0 1 1-0"},
	{"thousands", "fen;cp\n$w;1.234\n$w;234", "unreadable@2, 78 2.34"},
	{"ratings", "A;$b;e8d8 a1a8;1.852\nB;$b;e8d8 a1a8;1852.0\nC;$b;e8d8 a1a8;high", "80 best a1a8 of 1 rated 1852, 80 best a1a8 of 1 rated 1852, unreadable@3"},
	{"columns that are no labels", "fen,rating,moves\n$w,1500,41", "78"},
	{"signed results", "fen,result\n$w,0\n$w,-1\n$w,1", "78 0.5 1/2-1/2, 78 0 0-1, 78 1 1-0"},
	{"score that is a result", "fen,score\n$w,1-0\n$w,1/2-1/2", "78 1 1-0, 78 0.5 1/2-1/2"},
	{"mate column", "fen,line,depth,cp,mate\n$W,a1a2 e8e7,20,35,\n$B,e8e7,20,,7.0", "0 0.35 best a1a2, 1 #7 best e8e7"},
	{"mated", "fen,eval\nR3k3/8/4K3/8/8/8/8/8 b - - 0 1,#+0\nR3k3/8/4K3/8/8/8/8/8 b - - 0 1,#0", "1 #0, 1 #0"},
	{"cells of several lines", "fen,note,eval\n$w,\"a, \"\"b\"\",\nc\",5\n$w,5\" disk,6\n$w,,7\n$w,,x", "78 0.05, 78 0.06, 78 0.07, unreadable@6"},
	{"puzzles", "00008,$b,e8d8 a1a8 d8d7,1852,74,97,1444,short,url\n00009,$b,e8d8 a1b8,1,1,1,1,short,url", "80 best a1a8 of 2 rated 1852, illegal_move@2"},
	{"puzzles with a header", "PuzzleId,FEN,Moves,Rating,Themes\nA,$b,e8d8 a1a8,400,x\nB,$b,,400,x", "80 best a1a8 of 1 rated 400, unreadable@3"},
}

func TestFormats(t *testing.T) {
	for _, c := range files {
		if got, _, _ := read(c.text, formats.Options{}); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestOptionsAndDescription(t *testing.T) {
	for _, c := range []struct {
		text            string
		opts            formats.Options
		want, described string
	}{
		{"fen,eval\n$b,35", formats.Options{}, "79 0.35", `column "eval" is read as centipawns for White`},
		{"$b,0.35e1", formats.Options{ScoreView: formats.Mover, ScoreUnit: formats.Pawns}, "79 -3.50", "column 2 is read as pawns for the side to move"},
		{"$B ce 35;", formats.Options{}, "1 -0.35", "ce is read as centipawns for the side to move"},
		{"$B ce 35;", formats.Options{ScoreView: formats.White}, "1 0.35", "ce is read as centipawns for White"},
		{"$b,1\n$b,0\n$b,1-0", formats.Options{ResultView: formats.Mover, ResultScale: formats.Signed}, "79 0 0-1, 79 0.5 1/2-1/2, 79 1 1-0",
			"column 2 is the result, 1, 0 or -1 for the side to move"},
	} {
		if got, note, _ := read(c.text, c.opts); got != c.want || note != c.described {
			t.Errorf("%q: got %s (%s), want %s (%s)", c.text, got, note, c.want, c.described)
		}
	}
}

func TestAMisreadingIsMendedOrAnError(t *testing.T) {
	const down = "4k3/8/8/8/8/8/r7/4K3 w - - 0 1"
	for _, c := range []struct {
		rows string
		opts formats.Options
		want string // the end of what is read
	}{
		{"$w,500\n$b,500\n", formats.Options{}, "78 5.00, 79 5.00"},
		{"$w,500\n$b,-500\n", formats.Options{}, "78 5.00, 79 5.00"},
		{"$w,500\n$b,-500\n", formats.Options{ScoreView: formats.White}, "78 5.00, 79 -5.00"},
		{"$w,-500\n$b,500\n", formats.Options{}, "78 5.00, 79 5.00"}, // for the side that has just moved
		{"$w,1\n$b,0\n", formats.Options{}, "78 1 1-0, 79 1 1-0"},
		{"$b,-500\n", formats.Options{}, "give --score-view mover, or --score-view white if they are right"},
		{"$W ce 500\n$B ce 500\n", formats.Options{}, "give --score-view white, or --score-view mover if they are right"},
		{"$w,-500\n$b,-500\n", formats.Options{}, "their sign seems reversed; if they are right, give --score-view white"},
		{"$b,-500\n" + down + ",500\n", formats.Options{}, "79 -5.00, 0 5.00"}, // tactics
		{"$w,5.2\n$b,0\n$b,0.0\n$w,#3\n", formats.Options{}, formats.ErrPawns.Error()},
		{"$w,5\n" + down + ",-5\n", formats.Options{}, formats.ErrPawns.Error()},
		{"$w,5.2\n", formats.Options{ScoreUnit: formats.Centipawns}, "78 0.05"},
		{"$w,520.5\n", formats.Options{}, "78 5.21"},
	} {
		if got, _, warnings := read(strings.Repeat(c.rows, 12), c.opts); !strings.HasSuffix(got, c.want) || len(warnings) > 0 {
			t.Errorf("%q: got %q and %q, want %q", c.rows, got[max(len(got)-150, 0):], warnings, c.want)
		}
	}
}

func TestEveryColumnIsAccountedFor(t *testing.T) {
	for _, c := range []struct{ text, stops, warns string }{
		{text: "0.5|24|$w\n0.5|59|$b"},
		{text: "1 $w\n2 $b"},
		{text: "1,$w\n2,$b"},
		{text: "problemid,fen,halfmoves,active_elo,GameNumber,piece_count,side\n7,$w,3,1500,2,3,w\n5,$b,4,1600,1,3,b"},
		{text: "fen,cp,capture,weight,material\n$w,35,0,0.5,-3\n$b,7,1,1,5"},
		{text: ",fen,frequency,fullmove,timestamp,cp_loss\n7,$w,3,40,1600000000,0\n5,$b,40,2,1600000000,12"},
		{text: "fen,result,a1\n" + strings.Repeat("$w,1-0,4\n$b,1-0,-6\n", 30)},
		{text: "fen,seen\n" + strings.Repeat("$w,400\n", 60), warns: "--columns eval=seen"},
		{text: "fen,score\n" + strings.Repeat("$w,71.5\n", 60), stops: "--columns eval=score"},
		{text: "fen,cp,white_won\n$w,35,True\n$b,7,False", stops: "a result is one number"},
		{text: "fen,cp,winner_id\n$w,35,1\n$b,7,-1", stops: "--columns result=winner_id"},
		{text: "fen,black_eval\n$w,-35", stops: "--columns eval=black_eval"},
		{text: "fen,cp,moves_to_mate\n$w,35,\n$b,,3", stops: "--columns mate=moves_to_mate"},
		{text: "fen,solution\n$w,Ra2", stops: "--columns best=solution"},
		{text: "$w score:35 wdl:1.0", stops: "--columns eval=score"},
		{text: "0,$w\n1,$b\n1,$w", stops: "--columns result=1"},
		{text: "1-0 $w\n1/2-1/2 $b", stops: "--columns result=prefix"},
		{text: "White $w\nDraw $b", stops: "--columns result=prefix"},
		{text: "35 $w\n-7 $b", stops: "--columns eval=prefix"},
		{text: "fen,wdl\n$w,100 850 50", stops: "a result is one number"},
		{text: "fen,result,sf\n$w,1-0,35\n$b,1-0,-7", stops: "--columns eval=sf"},
		{text: "fen,result,sf\n$w,1-0,35\n$b,1-0,7", warns: "--columns eval=sf"},
		{text: "fen,result,engine\n$w,1-0,Cp(+35)", stops: "--columns eval=engine"},
		{text: "fen,cp,who\n$w,35,Black\n$b,7,Black", stops: "--columns result=who"},
		{text: "fen,cp,deep_eval\n$w,35,40", warns: "--columns eval=deep_eval"},
		{text: "$W bm Ra2; c0 \"eval: 35\";", stops: "--columns eval=c0"},
		{text: "$W bm Ra2; score 35;", stops: "--columns eval=score"},
		{text: "$W bm Ra2; White", stops: "--columns result=suffix"},
		{text: "$w | 21 | W\n$b | 5 | L", stops: "--result-view"},
		{text: "fen" + strings.Repeat(",a", 20000) + "\n$w" + strings.Repeat(",1", 20000), stops: "10000 columns"},
		{text: "fen" + strings.Repeat(",a_long_name_of_a_feature", 20000) + "\n$w" + strings.Repeat(",1", 20000), stops: "10000 columns"},
	} {
		got, _, warnings := read(c.text, formats.Options{})
		warned := strings.Join(warnings, "\n")
		if !strings.Contains(got, c.stops) || c.stops == "" && strings.ContainsAny(got, "@;") || !strings.Contains(warned, c.warns) || c.warns == "" && warned != "" {
			t.Errorf("%.80q: got %q and %q, want %q and %q", c.text, got, warned, c.stops, c.warns)
		}
	}
	if got, _, _ := read("1-0 $w\n1/2-1/2 $b", formats.Options{Columns: "result=prefix"}); got != "78 1 1-0, 79 0.5 1/2-1/2" {
		t.Errorf("by the flag: %s", got)
	}
}

// FuzzRecords checks that where a file is cut changes nothing.
func FuzzRecords(f *testing.F) {
	for _, c := range files {
		f.Add([]byte(fens.Replace(c.text)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		want, _ := transcribe(string(text), formats.Options{}, len(text)+1)
		got, _ := transcribe(string(text), formats.Options{}, 5)
		if !slices.Equal(got.all, want.all) || !slices.Equal(got.places, want.places) {
			t.Errorf("in chunks %q, as a whole %q", got.all, want.all)
		}
	})
}
