package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/match"
	"github.com/chessmill/chessmill/internal/sys/pathname"
)

func newMatchCommand(a *app) *cobra.Command {
	var (
		flags     matchFlags
		options   [2][]string
		arguments [2][]string
		nodes     [2]int
		clocks    [2]string
		sprt      sprtFlags
		person    personFlags
	)
	cmd := &cobra.Command{
		Use:   "match FIRST SECOND",
		Short: "Play two engines against each other and measure the Elo between them",
		Long: `Play two engines against each other and measure the Elo between them.

An engine is any UCI program, or chessmill's own search with a checkpoint
(*.safetensors), with the built-in network ("builtin"), or with "piece-square" or
"material". Each opening is played twice, with colours swapped. With --sprt the
match goes on until the test decides, or for --games at most. An interrupted match
goes on when the same command is typed again.`,
		Example: `  chessmill match runs/001/best.safetensors material --games 400 --tc 1+0.01
  chessmill match runs/002/best.safetensors runs/001/best.safetensors --nodes 20000 --book gm2001.bin
  chessmill match ./new ./old --sprt 0,5 --tc 8+0.08 --openings book.epd
  chessmill match builtin stockfish --option2 UCI_LimitStrength=true --option2 UCI_Elo=2000 --tc 10+0.1`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, engines []string) error {
			if flags.options.Games%2 != 0 {
				return usagef("--games must be even, as each opening is played with both colours")
			}
			if err := sprt.apply(cmd, &flags.options); err != nil {
				return err
			}
			test := flags.options.SPRT
			flags.options.Standing = func(s *match.Summary) { a.progress.annotate(standing(s, test)) }
			var players [2]match.Player
			for i, engine := range engines {
				var err error
				players[i], err = flags.player(engine, arguments[i], options[i])
				if err != nil {
					return err
				}
				players[i].Limits, err = flags.limits(nodes[i], clocks[i])
				if err != nil {
					return err
				}
			}
			if err := person.apply(players[:]); err != nil {
				return err
			}
			return flags.play(a, cmd, players[:], func(s match.Summary) error { return a.printMatch(s, test) })
		},
	}
	flags.add(cmd, "match.pgn")
	sprt.add(cmd)
	person.add(cmd.Flags(), "for networks with a move head: the `rating` at which they play, or the first engine's and the second's")
	for i, which := range []string{"first", "second"} {
		cmd.Flags().StringArrayVar(&options[i], fmt.Sprint("option", i+1), nil, "UCI option of the "+which+" engine, as `Name=Value`")
		cmd.Flags().StringArrayVar(&arguments[i], fmt.Sprint("arg", i+1), nil, "command-line `argument` of the "+which+" program")
		cmd.Flags().Var((*positive)(&nodes[i]), fmt.Sprint("nodes", i+1), "--nodes for the "+which+" engine alone")
		cmd.Flags().StringVar(&clocks[i], fmt.Sprint("tc", i+1), "", "--tc for the "+which+" engine alone, as `BASE+INCREMENT`")
	}
	return cmd
}

// apply has those players that have a move head play as the flags say.
func (p *personFlags) apply(players []match.Player) error {
	found := false
	for i := range players {
		person, err := p.player(players[i].Network, i)
		if err != nil {
			return err
		}
		players[i].Engine.Options, found = append(players[i].Engine.Options, p.options(person)...), found || person.Network != nil
		if person.Elo > 0 {
			players[i].Name = fmt.Sprintf("%s at %d", pathname.Stored(players[i].Network), person.Elo)
		}
	}
	if p.given() && !found {
		return errNoMoveHead
	}
	return nil
}

// standing is how a match stands, in few enough letters for the progress bar.
func standing(s *match.Summary, test *match.SPRT) string {
	elo, _, _ := s.Elo()
	text := fmt.Sprintf("+%d =%d -%d, Elo %+.0f", s.Wins, s.Draws, s.Losses, elo)
	if test != nil {
		text += fmt.Sprintf(", LLR %.2f", test.LLR(s.Pairs))
	}
	return text
}

func (a *app) explainRepeats(s match.Summary) {
	const remedy = "for more, give more openings or add --random-plies"
	if s.OutOfOpenings {
		a.warnf("stopped after %s games, as further ones would only repeat these; %s", thousands(s.Games), remedy)
	} else if s.Repeats > 0 {
		a.warnf("%s games are left out, as they repeat earlier ones; %s", thousands(s.Repeats), remedy)
	}
}

func (a *app) printMatch(s match.Summary, test *match.SPRT) error {
	a.explainRepeats(s)
	if s.Openings < s.Games/2 {
		a.notef("the %d pairs began from only %d positions, and measure the Elo in those alone", s.Games/2, s.Openings)
	}
	elo, lowest, highest := s.Elo()
	finite := func(x float64) *float64 {
		if math.IsInf(x, 0) {
			return nil
		}
		return &x
	}
	result := struct {
		match.Summary
		Score   float64  `json:"score"`
		Elo     *float64 `json:"elo"`
		Lowest  *float64 `json:"elo_low"`
		Highest *float64 `json:"elo_high"`
		LLR     *float64 `json:"llr"`
		SPRT    *string  `json:"sprt"`
	}{s, s.Score(), finite(elo), finite(lowest), finite(highest), nil, nil}
	if test != nil {
		result.LLR = finite(test.LLR(s.Pairs))
		if verdict := test.Verdict(s.Pairs); verdict != "" {
			result.SPRT = &verdict
		}
	}
	return a.result(result, func(w io.Writer) {
		fmt.Fprintf(w, "%s against %s: %d won, %d drawn, %d lost (%.1f%%)\n", s.Players[0], s.Players[1], s.Wins, s.Draws, s.Losses, 100*s.Score())
		fmt.Fprintf(w, "Elo %+.0f", elo)
		if margin := finite((highest - lowest) / 2); margin != nil {
			fmt.Fprintf(w, " ± %.0f", math.Ceil(*margin))
		}
		fmt.Fprintf(w, " (95%% interval: %+.0f to %+.0f)\n", math.Floor(lowest), math.Ceil(highest))
		fmt.Fprintf(w, "pairs with 0, ½, 1, 1½ and 2 points: %d, %d, %d, %d, %d\n", s.Pairs[0], s.Pairs[1], s.Pairs[2], s.Pairs[3], s.Pairs[4])
		if test != nil {
			printSPRT(w, test, s.Pairs)
		}
		printMatchEndings(w, s)
		for i, name := range s.Players {
			if s.Faults[i]+s.TimeForfeits[i] > 0 {
				fmt.Fprintf(w, "%s: %d out of time, %d faults\n", name, s.TimeForfeits[i], s.Faults[i])
			}
		}
	})
}

func printMatchEndings(w io.Writer, s match.Summary) {
	var counts []string
	for _, ending := range slices.Sorted(maps.Keys(s.Endings)) {
		counts = append(counts, fmt.Sprintf("%s %s", ending, thousands(s.Endings[ending])))
	}
	fmt.Fprintf(w, "%s games in %s; endings: %s\n", thousands(s.Games), cmp.Or(s.Out, s.Dataset), strings.Join(counts, ", "))
}
