package board

import (
	"regexp"
	"strings"
	"testing"
)

func TestStart960(t *testing.T) {
	for number, want := range map[int]string{0: "bbqnnrkr", 518: "rnbqkbnr", 959: "rkrnnqbb"} {
		if got := backRank(number); got != want {
			t.Errorf("number %d is %s, want %s", number, got, want)
		}
	}
	legal, seen := regexp.MustCompile(`^.*r.*k.*r`), map[string]bool{}
	for number := range Starts960 {
		p, rank := Start960(number, 959-number), backRank(number)
		if seen[rank] || !legal.MatchString(rank) || p.Occupied().Count() != 32 || !regexp.MustCompile(` w [A-Z]{2}[a-z]{2} `).MatchString(p.FEN()) {
			t.Fatalf("number %d gives %s", number, p.FEN())
		}
		seen[rank] = true
	}
}

// Each side's back rank is standard or shuffled, with every choice of KQkq.
func TestOnlyARightThatStandardChessLacksMakesAFENChess960(t *testing.T) {
	for number := range Starts960 {
		for _, start := range []Position{Start960(number, 518), Start960(518, number), Start960(number, number)} {
			pieces, _, _ := strings.Cut(start.FEN(), " ")
			for chosen := 1; chosen < 16; chosen++ {
				rights, want := "", false
				for i, letter := range "KQkq" {
					if c := Color(i / 2); chosen>>i&1 == 1 {
						rook := start.castling & start.wing(c, i%2 == 0)
						rights, want = rights+string(letter), want || start.King(c).File() != 4 || rook&(fileA|fileH) == 0
					}
				}
				p := mustParse(t, pieces+" w "+rights)
				if p.Chess960() != want || p.CastlingRooks().Count() != len(rights) || mustParse(t, p.FEN()) != p {
					t.Fatalf("%s w %s reads as %s", pieces, rights, p.FEN())
				}
			}
		}
	}
}
