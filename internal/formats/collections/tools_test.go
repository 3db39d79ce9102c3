package collections

import (
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestTournamentsAsAListKeepEveryGame(t *testing.T) {
	var games strings.Builder
	for _, g := range [][3]string{{"A", "B", "2019.12.31"}, {"A", "B", "2020.01.01"}, {"a@b", "#", "2021"}, {"#1", "c@d", "2022"}, {"#|@", "", "2023"}} {
		fmt.Fprintf(&games, "[Event %q]\n[Site %q]\n[Date %q]\n*\n", g[0], g[1], g[2])
	}
	all := convert(t, whole(games.String()), Options{Reverse: true})
	var list strings.Builder
	must(Tournaments(t.Context(), &list, inPieces(t, all, 10), true))
	check(t, "list", list.String(), "@!2023 #|@!\n@|2022 #1|c@d\n@#2021 a@b##\n2019 A@B\n2020 A@B\n")
	check(t, "kept", convert(t, whole(games.String()), Options{Reverse: true, Keep: must(ReadList(writeFile(t, list.String())))}), all)
}

func TestTournamentRuns(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "0 total games\n",
		bom + "A # 1":                     "A (1 game)\n1 total game\n",
		"A # 1\r\nA # 2 # 3\nnote\nA # 4": "A (2 games)\nA (1 game)\n3 total games\n",
	} {
		var out strings.Builder
		must(Tournaments(t.Context(), &out, inPieces(t, text, 3), false))
		check(t, text, out.String(), want)
	}
}

func TestPlayers(t *testing.T) {
	const text = "[White \"B, A\"]\r[Black \"B\"]\n[White \"a@$b\"]\n[White \"open\n" + `@H[White "C@$, D"]@H[Black "B, A"]@H[Black "Z"]`
	for opts, want := range map[PlayerOptions]string{
		{}:                     "@ B: 1\nB, A: 2\nC@, D: 1\n@ a@$b: 1\n",
		{NamesOnly: true}:      "@ B\nB, A\nC@, D\n@ a@$b\n",
		{SharedSurnames: true}: "@ B: 1\nB, A: 2\n",
	} {
		var out strings.Builder
		must(Players(t.Context(), &out, whole(text), opts))
		check(t, fmt.Sprint(opts), out.String(), want)
	}
}

func TestPlayersBeyondMemory(t *testing.T) {
	var text, want, got strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&text, "[White \"P, %05d\"]\n[Black \"P, %05d\"]\n", i, 19_999-i)
		fmt.Fprintf(&want, "P, %05d: 2\n", i)
	}
	in := inPieces(t, text.String(), 1000)
	must(Players(t.Context(), &got, in, PlayerOptions{}))
	check(t, "players", got.String(), want.String())
	checkEmpty(t, in.TempDir)
}

func TestSearchAgreesWithARegularExpression(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	random := func(n int, letters string) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = letters[r.IntN(len(letters))]
		}
		return string(text)
	}
	for range 150 {
		word, ignoreCase := random(1+r.IntN(3), "aaAb -@"), r.IntN(2) == 0
		pattern := `(^|[ \t'",@])` + word + `($|[ \t'",@])`
		if ignoreCase {
			pattern = "(?i)" + pattern
		}
		matcher := regexp.MustCompile(pattern)
		var text, want, got strings.Builder
		for range 40 {
			line := random(r.IntN(12), "aaaAAbB \t'\",@-`")
			text.WriteString([]string{"", bom}[r.IntN(2)] + line + []string{"\n", "\r\n"}[r.IntN(2)])
			if matcher.MatchString(line) {
				want.WriteString(line + "\n")
			}
		}
		must(Search(t.Context(), &got, inPieces(t, text.String(), 1+r.IntN(100)), word, ignoreCase))
		check(t, pattern, got.String(), want.String())
	}
}

func TestTheOtherFormatIsRefused(t *testing.T) {
	const game = "[Event \"A\"]\n\n1. e4 *\n"
	pgn, lpgn := writeFile(t, game), writeFile(t, convert(t, whole(game), Options{}))
	_, toLines := FromPGN(t.Context(), io.Discard, Input{Paths: []string{lpgn}}, Options{})
	_, toPGN := ToPGN(t.Context(), io.Discard, Input{Paths: []string{pgn}})
	for _, err := range []error{toLines, toPGN} {
		if err == nil || !strings.Contains(err.Error(), "but this tool reads") {
			t.Errorf("got %v", err)
		}
	}
}
