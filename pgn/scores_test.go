package pgn

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
)

// A scoredGame has White's scores for its moves.
type scoredGame struct {
	moves, result string
	evals         []board.Score
}

var (
	queenLost = scoredGame{"e4 e5 Nf3 Qg5 Nxg5 h6 Nf3 Nc6 Bc4 Nf6", "1-0", []board.Score{31, 28, 35, 842, 851, 868, 874, 880, 893, 905}}
	quiet     = scoredGame{"e4 e5 Nf3 Nc6 Bb5 a6", "1/2-1/2", []board.Score{31, 28, 35, 30, 24, 27}}
)

// The signs of a score after White's move and after Black's.
var forWhite, forMover, forNext, forBlack = [2]int{1, 1}, [2]int{1, -1}, [2]int{-1, 1}, [2]int{-1, -1}

// text writes a comment after each move. In it, P stands for pawns, ±P for pawns with a
// sign, C and ±C for centipawns, and T for a number that jumps about.
func (g scoredGame) text(comment string, signs [2]int) string {
	text := fmt.Sprintf("[Event \"A\"]\n[Result %q]\n\n", g.result)
	for i, move := range strings.Fields(g.moves) {
		score := int(g.evals[i]) * signs[i%2]
		pawns := float64(score) / 100
		text += move + " {" + strings.NewReplacer(
			"±P", fmt.Sprintf("%+.2f", pawns), "P", fmt.Sprintf("%.2f", pawns),
			"COMMA", strings.Replace(fmt.Sprintf("%.2f", pawns), ".", ",", 1), "MINUS", strings.Replace(fmt.Sprintf("%+.2f", pawns), "-", "−", 1),
			"±C", fmt.Sprintf("%+d", score), "C", fmt.Sprint(score), "T", fmt.Sprint(1+i*i*i*7%45),
		).Replace(comment) + "} "
	}
	return text + g.result + "\n\n"
}

func readScores(text string, scores *Scores) (games []*Game, warnings []string) {
	p := Parser{Scores: scores, Warn: func(text string) { warnings = append(warnings, text) }}
	for g := range p.Games([]byte(text), 1, 0, false) {
		games = append(games, g.Clone())
	}
	return games, warnings
}

func TestFormsAreReadInTheViewThatTheInputShows(t *testing.T) {
	for _, comment := range []string{
		"±P", "P", "±C", "MINUS", "COMMA/18", "(±P)", "±P d14 Ts", "[%ce C]", "[%eval C]", "[%eval P]", "[%eval C,14]", "Ccp", "P/19 T",
		"eval: ±P, depth: 14", "d=20, ev=P, mt=00:01:10, s=9000 kN/s, R50=50", "depth 14 score cp C nodes 1000 time T", "[%clk 0:01:00] ±P/14",
	} {
		for _, signs := range [][2]int{forWhite, forMover, forNext} {
			games, warnings := readScores(quiet.text(comment, signs)+queenLost.text(comment, signs), nil)
			if !slices.Equal(games[0].Evals, quiet.evals) || !slices.Equal(games[1].Evals, queenLost.evals) || warnings != nil {
				t.Errorf("{%s} with signs %v: got %v and %v, doubt %q, warnings %q", comment, signs, games[0].Evals, games[1].Evals, games[1].Doubt, warnings)
			}
		}
	}
}

func TestUnclearScoresAreDoubtedUntilTheUserSettlesThem(t *testing.T) {
	for comment, unit := range map[string]float64{
		"C": 100, "[%foo C]": 100, "[%eval C.0]": 100, "[%eval COMMA]": 1, "14:±P": 1, "14 ±P T": 1, "q=P": 1, "Stockfish 16 gives this ±P": 1,
	} {
		text := queenLost.text(comment, forWhite)
		if games, _ := readScores(text, nil); games[0].Evals != nil || !strings.Contains(games[0].Doubt, "--score-unit") {
			t.Errorf("{%s}: got %v, doubt %q", comment, games[0].Evals, games[0].Doubt)
		}
		if games, _ := readScores(text, &Scores{View: "white", UnitsInPawn: unit}); !slices.Equal(games[0].Evals, queenLost.evals) {
			t.Errorf("{%s} with its view and unit: got %v, doubt %q", comment, games[0].Evals, games[0].Doubt)
		}
		if games, warnings := readScores(text, &Scores{Ignore: true}); games[0].Evals != nil || games[0].Doubt != "" || warnings != nil {
			t.Errorf("{%s}, ignored: got %v, doubt %q, warnings %q", comment, games[0].Evals, games[0].Doubt, warnings)
		}
	}
	if games, _ := readScores(queenLost.text("a=±P b=C", forWhite), &Scores{Key: "b"}); !slices.Equal(games[0].Evals, queenLost.evals) {
		t.Errorf("by its key: got %v, doubt %q", games[0].Evals, games[0].Doubt)
	}
	if games, _ := readScores(strings.Repeat(queenLost.text("[%eval P]", forBlack), 2), nil); !strings.Contains(games[0].Doubt, reversedSigns) {
		t.Errorf("scores for Black: got %v, doubt %q", games[0].Evals, games[0].Doubt)
	}
}

func TestNumbersThatAreNoScores(t *testing.T) {
	for comment, warns := range map[string]bool{
		"Ts": false, "T.5 sec": false, "0:T": false, "[%emt 0.T]": false, "[%timestamp T]": false, "[%cal Ge2e4]": false, "move T": false,
		"Smith-Jones, London 1985, 1-0": false, "better was 12...Nf6 or 13. Bb5": false, "book, mb=+0+0+0+0+0,": false,
		"T": true, "T%": true, "(0.20 → P) Mistake.": true,
	} {
		games, warnings := readScores(queenLost.text(comment, forWhite), nil)
		if g := games[0]; g.Evals != nil || g.Doubt != "" || (warnings != nil) != warns {
			t.Errorf("{%s}: got %v, doubt %q, warnings %q", comment, g.Evals, g.Doubt, warnings)
		}
	}
}

func TestJoinedGamesAreReadRightlyOrDoubted(t *testing.T) {
	both := func(comment string, signs [2]int) string {
		return quiet.text(comment, signs) + queenLost.text(comment, signs)
	}
	games, _ := readScores(both("±P/14 0.5s", forMover)+both("P/19 T", forWhite)+both("[%eval P]", forWhite)+both("[%eval C,14]", forMover), nil)
	for i, g := range games {
		if want := [...]scoredGame{quiet, queenLost}[i%2].evals; !slices.Equal(g.Evals, want) {
			t.Errorf("game %d of four programs: got %v, doubt %q", i+1, g.Evals, g.Doubt)
		}
	}
	for _, comment := range []string{"P/19 T", "[%eval P]", "±P"} {
		text := both(comment, forMover) + both(comment, forWhite)
		if games, _ := readScores(text, nil); !slices.ContainsFunc(games, func(g *Game) bool { return strings.Contains(g.Doubt, "--score-view") }) {
			t.Errorf("{%s} in two views is not doubted", comment)
		}
	}
}

func TestAGivenViewIsBelieved(t *testing.T) {
	games, warnings := readScores(queenLost.text("P/19", forWhite), &Scores{View: "mover"})
	if got := games[0].Evals; got[2] != 35 || got[3] != -842 || !slices.Equal(warnings, []string{overruleWarning}) {
		t.Errorf("got %v, warnings %q", got, warnings)
	}
}

func TestChessGUIHasEachEnginesOwnView(t *testing.T) {
	text := strings.ReplaceAll(queenLost.text("[%eval C,14]", forMover)+queenLost.text("[%eval C,14]", forWhite), `Event "A"`, `Site "ChessGUI2"`)
	games, _ := readScores(text, nil)
	if !slices.Equal(games[0].Evals, queenLost.evals) || !slices.Equal(games[1].Evals, queenLost.evals) {
		t.Errorf("got %v and %v", games[0].Evals, games[1].Evals)
	}
}

func FuzzComments(f *testing.F) {
	for _, comment := range []string{"±P/14 0.5s", "[%eval C,14] [%clk 0:01:00]", " [%clk 0:03:00] ", "MINUS", "d=3, wv=-M9", "[%evp 0,2,C,1]", "score mate C", "[%a T%"} {
		f.Add(comment, uint8(0))
	}
	f.Fuzz(func(t *testing.T, comment string, flags uint8) {
		comment = strings.NewReplacer("}", "", "\n", " ", "\r", " ", `"`, "").Replace(comment)
		checkUsualCommands(t, []byte(comment))
		scores := &Scores{View: []string{"", "white", "mover"}[flags%3], UnitsInPawn: []float64{0, 1, 100, 0.001}[flags/3%4]}
		games, _ := readScores(queenLost.text(comment, forMover), scores)
		g := games[0]
		if len(g.Evals) != 0 && (len(g.Evals) != len(g.Moves) || g.Doubt != "") {
			t.Fatalf("got %v, doubt %q", g.Evals, g.Doubt)
		}
		for _, score := range g.Evals {
			if score != board.NoScore && max(score, -score) > board.Mate {
				t.Fatalf("got %v", g.Evals)
			}
		}
	})
}
