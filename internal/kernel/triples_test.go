package kernel

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestTriplesAgreeWithARegexp(t *testing.T) {
	triples := NewTriples([3]string{"ab", "-", ""}, [3]string{":", "", "1B"}, [3]string{"\xff", "", ""})
	judge := regexp.MustCompile(`[ab]-.|:.[12AB]|\x{fffd}..`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		const alphabet = "ab-:12AB\xffa-:\x7f"
		text := make([]byte, random.IntN(200))
		for i := range text {
			text[i] = ' '
			if random.IntN(8) == 0 {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
		}
		want := -1
		if match := judge.FindIndex(text); match != nil {
			want = match[0]
		}
		if fast, portable := triples.Index(text), triples.portableIndex(text, 0); fast != want || portable != want {
			t.Fatalf("%q: got %d, and %d portably; want %d", text, fast, portable, want)
		}
	}
}
