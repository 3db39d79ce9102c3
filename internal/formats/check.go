package formats

import (
	"fmt"
	"math"

	"github.com/chessmill/chessmill/board"
)

// A Check watches a file's labels for signs that they are being misread.
type Check struct {
	scores, results [2]tally // by the side to move
	scored          int64
	fractions       int64 // scores in centipawns that have decimals
	large           int64 // scores that would be absurd in pawns
}

// A tally counts the labels that favour the side with more material, and the other side.
type tally struct{ with, against int64 }

// clearScore is the smallest score that counts as favouring a side. Smaller ones are
// common in the middle of an exchange, where material says nothing.
const clearScore = 100

// Add takes a record into account.
func (c *Check) Add(r *Record) {
	if _, mate := r.Eval.MateMoves(); r.Eval != board.NoScore && !mate {
		c.scored++
		if r.Fractional {
			c.fractions++
		}
		if max(r.Eval, -r.Eval) > 20 {
			c.large++
		}
	}
	lead, turn := material(&r.Position), r.Position.Turn()
	if lead == 0 {
		return
	}
	if r.Eval != board.NoScore && max(r.Eval, -r.Eval) >= clearScore {
		c.scores[turn].add(r.Eval > 0 == (lead > 0))
	}
	if r.Value > 0.5 || r.Value < 0.5 {
		c.results[turn].add(r.Value > 0.5 == (lead > 0))
	}
}

func material(p *board.Position) int {
	lead := 0
	for role, pawns := range []int{1, 3, 3, 5, 9} {
		lead += pawns * (p.Pieces(board.White, board.Role(role)).Count() - p.Pieces(board.Black, board.Role(role)).Count())
	}
	return lead
}

func (t *tally) add(agrees bool) {
	if agrees {
		t.with++
	} else {
		t.against++
	}
}

// Merge adds the counts of another check.
func (c *Check) Merge(other *Check) {
	for side := range 2 {
		c.scores[side] = c.scores[side].plus(other.scores[side])
		c.results[side] = c.results[side].plus(other.results[side])
	}
	c.scored += other.scored
	c.fractions += other.fractions
	c.large += other.large
}

func (t tally) plus(u tally) tally { return tally{t.with + u.with, t.against + u.against} }

// runsAgainst reports whether clearly more labels contradict the material than agree
// with it: over 60%, and two standard deviations from an even split.
func (t tally) runsAgainst() bool {
	n := float64(t.with + t.against)
	return float64(t.against) > 0.6*n && float64(t.against-t.with) > 2*math.Sqrt(n)
}

// Warnings says what looks wrong, and which flag would mend it.
func (c *Check) Warnings(opts Options) []string {
	var warnings []string
	for _, label := range []struct {
		name, view string
		tallies    [2]tally
	}{{"score", opts.ScoreView, c.scores}, {"result", opts.ResultView, c.results}} {
		white, black := label.tallies[board.White], label.tallies[board.Black]
		other := map[string]string{White: Mover, Mover: White}[label.view]
		switch both := white.plus(black); {
		case black.runsAgainst() && white.against <= white.with:
			warnings = append(warnings, fmt.Sprintf(
				"with Black to move, %s of the %ss run against the material; the file may need --%s-view %s",
				black.share(), label.name, label.name, other))
		case both.runsAgainst():
			warnings = append(warnings, fmt.Sprintf(
				"%s of the %ss run against the material; unless these are sacrifices, their sign is reversed",
				both.share(), label.name))
		}
	}
	if 2*c.fractions > c.scored && 4*c.large < c.scored {
		warnings = append(warnings, "the scores are read as centipawns but look like pawns; the file may need --score-unit pawns")
	}
	return warnings
}

func (t tally) share() string {
	return fmt.Sprintf("%.0f%%", 100*float64(t.against)/float64(t.with+t.against))
}
