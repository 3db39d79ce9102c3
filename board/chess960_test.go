package board

import (
	"regexp"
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
