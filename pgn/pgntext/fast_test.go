package pgntext

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
)

const (
	header      = "[Event \"A\"]\n[WhiteRatingDiff \"+5\"]\n[Result \"1-0\"]\n\n"
	clockMoves  = "9. e4 { [%clk 0:10:00] } 9... e5 { [%eval -0.17] [%clk 0:01:01] } 10. O-O { [%eval #-1] [%clk 1:00:00] } 10... Qxh4+ { [%clk 0:09:13] } "
	simpleMoves = "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Bxc6 dxc6 5. O-O f6 "
)

var scraps = []string{
	"e4", "Nbd7", "Qh4xe1", "exd8=Q", "O-O", "O-O-O", "1.", "12.", "12...", "123456789.", "1", "0", "...", "+", "#", "!", "e.p.", "ep",
	" ", " ", " ", "\n", "\n\n", "\r\n", "{", "}", "(", ")", ";", "%", "\n%", "[", "]", "[%a ", "$", `"`, `\`, "♘", "\xa0", "Z0", ":", "~",
	" 1-0 ", " 0-1", "1/2", " 0.5-0.5 ", " 1:0 ", " 0:1", " 1–0 ", " ½-½ ", "*", " { [%clk 0:03:00] } ", "{ [%clk 0:0?:00] }", "{ Black resigns. }",
	header, "\n\n" + header, "[Site \"B\"]\r\n", "[Site \"B\"]\n", "[Site “B”]\n", "[AVeryLongNameForATag \"\"]\n", `"] [B "`, "[A_1 \"", "\"]\n",
}

// oddText is games with scraps thrown in anywhere.
func oddText(random *rand.Rand) []byte {
	var text string
	for range 1 + random.IntN(3) {
		moves := []string{clockMoves, simpleMoves}[random.IntN(2)]
		text += header + strings.Repeat(moves, random.IntN(4)) + []string{"1-0\n\n", "1/2-1/2\n", "", "\n"}[random.IntN(4)]
	}
	for range random.IntN(1 << random.IntN(7)) {
		i := random.IntN(len(text) + 1)
		text = text[:i] + scraps[random.IntN(len(scraps))] + text[i:]
	}
	return []byte(text)
}

func describe(s *Scanner) string {
	return fmt.Sprintf("%q %q %v %v %v %d", s.Tags, s.Words, s.Comments, s.Result, s.Flaw, s.at)
}

// describeEnding is what skimming must find too.
func describeEnding(s *Scanner) string {
	ending := fmt.Sprintf("%d %q %v %d", s.Start, s.Tags, s.Result, s.at)
	for _, c := range s.Comments {
		if int(c.Words) == len(s.Words) && s.Flaw != TooManyPlies {
			ending += fmt.Sprint(" ", c.Start, c.End)
		}
	}
	return ending
}

var loneCR = regexp.MustCompile(`\r+([^\n]|$)`) // which the scanner is never given

// checkFastPaths scans each game in three ways, and returns how many were skimmed.
func checkFastPaths(t *testing.T, text []byte) (skimmed int) {
	text = loneCR.ReplaceAll(text, []byte("\n$1"))
	fast, skimmer := Scanner{text: text}, Scanner{text: text, Skim: true}
	for fast.Next() {
		if !skimmer.Next() || describeEnding(&skimmer) != describeEnding(&fast) {
			t.Fatalf("%q: skimming gives %s, want %s", text, describeEnding(&skimmer), describeEnding(&fast))
		}
		if len(skimmer.Words) < len(fast.Words) {
			skimmed++
		}
		if skimmer.ScanAll(); describe(&skimmer) != describe(&fast) {
			t.Fatalf("%q: ScanAll gives %s, want %s", text, describe(&skimmer), describe(&fast))
		}
		if fast.Start == fast.at || text[fast.Start] == '{' {
			continue // a comment outside any game
		}
		plain := Scanner{text: text, Start: fast.Start, at: fast.Start, Result: board.NoResult, Flaw: fast.Flaw}
		for goesOn := text[plain.at] != '[' || plain.scanAnyTags(); goesOn && plain.at < len(text); {
			goesOn = plain.scanOther()
		}
		if describe(&fast) != describe(&plain) {
			t.Fatalf("%q: got %s, want %s", text, describe(&fast), describe(&plain))
		}
	}
	if skimmer.Next() {
		t.Fatalf("%q: skimming finds another game", text)
	}
	return skimmed
}

func TestFastPathsAgreeWithTheGeneralOnes(t *testing.T) {
	random, skimmed := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		skimmed += checkFastPaths(t, oddText(random))
	}
	if skimmed < 3000 {
		t.Errorf("only %d games were skimmed", skimmed)
	}
}

func TestSkimmingScansOnlyTheLastMoves(t *testing.T) {
	for _, moves := range []string{clockMoves, simpleMoves, simpleMoves + "\r\n"} {
		s := Scanner{text: []byte(header + strings.Repeat(moves, 9) + "0-1\n"), Skim: true}
		if !s.Next() || len(s.Words) > 5 {
			t.Errorf("of %q, %d words were scanned", moves, len(s.Words))
		}
	}
}

// Random text seldom has several marks that bear on each other.
func TestSkimmingIsNotMisledByHiddenBraces(t *testing.T) {
	for _, odd := range []string{"[%a } 1-0 ]", "[%a }" + simpleMoves + "1-0 ]", "; {\n", "{ a\n% }", "\n% {\n", "{ ; }", "{ { }", "( {)} 1-0 )"} {
		for _, brace := range []string{"", "{ a }", "{ " + simpleMoves + "1-0 }"} {
			for _, hidden := range []string{"", "; }" + simpleMoves + "1-0\n", "\n% }" + simpleMoves + "1-0\n"} {
				checkFastPaths(t, []byte(header+simpleMoves+brace+hidden+odd+simpleMoves+brace+" 0-1\n\n"+header+simpleMoves+"*"))
			}
		}
	}
}

func FuzzFastPaths(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		f.Add(oddText(random))
	}
	f.Fuzz(func(t *testing.T, text []byte) { checkFastPaths(t, text) })
}
