package match

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/internal/dev/fixture"
)

// The figures are those of fishtest's LLRcalc.py.
func TestLLR(t *testing.T) {
	for _, c := range []struct {
		pairs                            [5]int
		elo0, elo1, normalised, logistic float64
	}{
		{[5]int{372, 17511, 39320, 17934, 399}, 0, 2, 2.934241, 0.952099},
		{[5]int{1721, 77704, 208246, 77189, 1732}, -1.75, 0.25, 3.194481, 27.259846},
		{[5]int{223, 9863, 21279, 10037, 246}, 0.5, 2.5, 0.406799, -3.074126},
		{[5]int{26, 135, 287, 210, 62}, 0, 5, 2.890881, 4.073495},
		{[5]int{0, 3, 10, 6, 0}, 0, 10, 0.161788, 0.300668},
	} {
		for logistic, want := range map[bool]float64{false: c.normalised, true: c.logistic} {
			test := SPRT{Elo0: c.elo0, Elo1: c.elo1, Logistic: logistic}
			if got := test.LLR(c.pairs); !(math.Abs(got-want) < 1e-6) {
				t.Errorf("%+v of %v: LLR %f, want %f", test, c.pairs, got, want)
			}
		}
	}
}

// Two copies of one engine split every pair, and a broken one loses them all.
func TestSPRTDecidesWhenAllPairsEndAlike(t *testing.T) {
	for _, elo1 := range []float64{2, 20, 200} {
		for _, logistic := range []bool{false, true} {
			test := SPRT{Elo1: elo1, Alpha: 0.05, Beta: 0.05, Logistic: logistic}
			for i, want := range []string{"H0", "H0", "H0", "H1", "H1"} {
				var pairs [5]int
				for pairs[i] < 1e6 && test.Verdict(pairs) == "" {
					pairs[i] += 1 + pairs[i]/4
				}
				if got := test.Verdict(pairs); got != want && (i != 3 || elo1 < 200) { // ¾ is 191 Elo
					t.Errorf("%+v of %v: %q, want %s", test, pairs, got, want)
				}
			}
		}
	}
}

func TestSPRTErrsAsOftenAsItSays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	test := SPRT{Elo1: 80, Alpha: 0.1, Beta: 0.1}
	wrong := 0
	for range 400 {
		var pairs [5]int
		for test.Verdict(pairs) == "" {
			pairs[random.IntN(3)+random.IntN(3)]++
		}
		if test.Verdict(pairs) == "H1" {
			wrong++
		}
	}
	if wrong < 20 || wrong > 55 {
		t.Errorf("H1 was accepted for equal players %d times in 400, want about 40", wrong)
	}
}

func TestSPRTStopsAtTheSamePair(t *testing.T) {
	a, b := searchWith("A", search.PieceSquare), searchWith("B", search.Material)
	whole, cut := quick(t, 0, 1), quick(t, 0, 4)
	whole.SPRT = &SPRT{Elo1: 100, Alpha: 0.05, Beta: 0.05}
	cut.SPRT = whole.SPRT
	decisions := 0
	whole.Standing = func(s *Summary) {
		if whole.SPRT.Verdict(s.Pairs) != "" {
			decisions++
		}
	}
	want, err := Run(t.Context(), a, b, whole)
	if err != nil || decisions != 1 || want.Games%2 != 0 || whole.SPRT.Verdict(want.Pairs) != "H1" {
		t.Fatalf("%+v, %v", want, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cut.Standing = func(*Summary) { cancel() }
	_, _ = Run(ctx, a, b, cut)
	got, err := Run(t.Context(), a, b, cut)
	want.Out = cut.Out.Path
	if err != nil || !reflect.DeepEqual(got, want) || len(saved(t, cut)) != want.Games {
		t.Errorf("four workers, resumed: %+v, %v; want %+v", got, err, want)
	}
}

func TestEachPlayerHasItsLimits(t *testing.T) {
	o := quick(t, 2, 1)
	o.Openings = Variety{List: []Opening{opening(t, board.StartFEN)}}
	rushed := searchWith("B", nil)
	rushed.Limits = Limits{Clock: time.Nanosecond}
	s, err := Run(t.Context(), searchWith("A", nil), rushed, o)
	fixture.Check(t, err)
	if g := saved(t, o)[0]; s.TimeForfeits != [2]int{0, 2} || g.Tag("WhiteTimeControl") != "-" {
		t.Errorf("%+v\n%s", s, g)
	}
}
