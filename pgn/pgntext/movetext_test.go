package pgntext

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFastPathAgreesWithTheGeneralOne(t *testing.T) {
	scraps := []string{
		"e4", "Nbd7", "Qh4xe1", "exd8=Q", "O-O", "1.", "12.", "123456789.", "1", "0", "...", "+", "#", "!", " ", " ", " ", "\n", "\r\n",
		"{", "}", "(", ")", ";", "[", "$", "e.p.", "ep", "1-0", "1/2", "0.5-0.5", "♘", "\xa0", "Z0", ":", "~",
	}
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(scraps), 10, 80).Draw(t, "text"), ""))
		fast, plain := Scanner{text: text, Tags: []Tag{{}}}, Scanner{text: text, Tags: []Tag{{}}}
		fast.scanMovetext()
		for goesOn := true; goesOn && plain.at < len(text); {
			goesOn = plain.scanOther()
		}
		describe := func(s *Scanner) string {
			return fmt.Sprintf("%q %v %v %v %d", s.Words, s.Comments, s.Result, s.Flaw, s.at)
		}
		if got, want := describe(&fast), describe(&plain); got != want {
			t.Fatalf("%q: got %s, want %s", text, got, want)
		}
	})
}
