package cli

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/match"
)

type sprtFlags struct {
	test          match.SPRT
	bounds, model string
}

func (s *sprtFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&s.bounds, "sprt", "", "play until a test decides between two leads of the first engine, as `ELO0,ELO1`, such as 0,5")
	f.Float64Var(&s.test.Alpha, "alpha", 0.05, "the SPRT's `chance` of accepting ELO1 when ELO0 is true")
	f.Float64Var(&s.test.Beta, "beta", 0.05, "the SPRT's `chance` of accepting ELO0 when ELO1 is true")
	f.StringVar(&s.model, "sprt-model", "normalised", "the SPRT's `kind` of Elo: normalised or logistic")
}

// apply gives o the test, if one is asked for.
func (s *sprtFlags) apply(cmd *cobra.Command, o *match.Options) error {
	given := cmd.Flags().Changed
	if !given("sprt") {
		if given("alpha") || given("beta") || given("sprt-model") {
			return usagef("--alpha, --beta and --sprt-model need --sprt, such as --sprt 0,5")
		}
		return nil
	}
	first, second, _ := strings.Cut(strings.Trim(s.bounds, "[]"), ",")
	elo0, err0 := strconv.ParseFloat(strings.TrimSpace(first), 64)
	elo1, err1 := strconv.ParseFloat(strings.TrimSpace(second), 64)
	if err0 != nil || err1 != nil {
		return usagef("--sprt %s: give two Elo figures, such as 0,5", s.bounds)
	}
	s.test.Elo0, s.test.Elo1 = elo0, elo1
	switch strings.ToLower(s.model) {
	case "normalised", "normalized":
	case "logistic":
		s.test.Logistic = true
	default:
		return usagef("--sprt-model %s: choose normalised or logistic", s.model)
	}
	if err := s.test.Check(); err != nil {
		return usageError{err}
	}
	o.SPRT = &s.test
	if !given("games") {
		o.Games = 0
	}
	return nil
}

func printSPRT(w io.Writer, test *match.SPRT, pairs [5]int) {
	model, verdict := "normalised", "undecided"
	if test.Logistic {
		model = "logistic"
	}
	if accepted := test.Verdict(pairs); accepted != "" {
		verdict = accepted + " accepted"
	}
	lower, upper := test.Bounds()
	fmt.Fprintf(w, "SPRT [%g, %g], %s: LLR %.2f (%.2f, %.2f), %s\n", test.Elo0, test.Elo1, model, test.LLR(pairs), lower, upper, verdict)
}
