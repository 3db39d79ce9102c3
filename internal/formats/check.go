package formats

import (
	"errors"
	"fmt"
	"math"

	"github.com/chessmill/chessmill/board"
)

// A Check watches an input's labels for signs that they are being misread.
type Check struct {
	scores, results [2]tally // by the side to move
	// The positions of one game say much the same, so these count each stretch of them once.
	scoreRuns, resultRuns runs
	ply                   int      // of the last score
	games                 int64    // a record begins a game unless its ply is nextPly
	nextPly               int      // the last record's ply, plus 1
	scored                int64    // scores that are neither 0 nor a mate
	fractions             int64    // scores in centipawns that have decimals
	large                 int64    // scores that would be absurd in pawns
	pieceUp               [2]tally // scores of any size, by the side that is a piece up
}

// A tally counts the labels that favour the side with more material, and the other side.
type tally struct {
	with, against int64
	forMover      int64 // of both, those that favour the side to move
}

type runs struct {
	tally
	last int // the lead of the side that the last label favours
}

func (r *runs) add(forWhite bool, lead int, turn board.Color, apart bool) {
	favoured := lead
	if !forWhite {
		favoured = -lead
	}
	if apart || favoured != r.last {
		r.tally.add(forWhite, lead, turn)
	}
	r.last = favoured
}

const (
	// clearScore is the smallest score that counts as favouring a side. Smaller ones are
	// common in the middle of an exchange, where material says nothing.
	clearScore = 100
	// leastGames is the fewest games that can prove a sign reversed. Fewer may just be upsets or sacrifices.
	leastGames = 5
	// MostPawns is the largest score that is common in pawns.
	MostPawns = 20
)

// Add takes a record into account.
func (c *Check) Add(r *Record) {
	lead, turn, size := material(&r.Position), r.Position.Turn(), max(r.Eval, -r.Eval)
	if ply := r.Position.Ply(); ply != c.nextPly || c.games == 0 {
		c.games++
	}
	c.nextPly = r.Position.Ply() + 1
	if _, mate := r.Eval.MateMoves(); r.Eval != board.NoScore && !mate && (size > 0 || r.Fractional) {
		c.scored++
		if r.Fractional {
			c.fractions++
		}
		if size > MostPawns {
			c.large++
		}
		if lead >= 3 || lead <= -3 {
			c.pieceUp[min(max(lead, 0), 1)].add(r.Eval > 0, lead, turn)
		}
	}
	if lead == 0 {
		return
	}
	if r.Eval != board.NoScore && size >= clearScore {
		c.scores[turn].add(r.Eval > 0, lead, turn)
		c.scoreRuns.add(r.Eval > 0, lead, turn, r.Position.Ply() <= c.ply)
		c.ply = r.Position.Ply()
	}
	if r.Value > 0.5 || r.Value < 0.5 {
		c.results[turn].add(r.Value > 0.5, lead, turn)
		c.resultRuns.add(r.Value > 0.5, lead, turn, false)
	}
}

func material(p *board.Position) int {
	lead := 0
	for role, pawns := range []int{1, 3, 3, 5, 9} {
		lead += pawns * (p.Pieces(board.White, board.Role(role)).Count() - p.Pieces(board.Black, board.Role(role)).Count())
	}
	return lead
}

func (t *tally) add(forWhite bool, lead int, turn board.Color) {
	if forWhite == (lead > 0) {
		t.with++
	} else {
		t.against++
	}
	if forWhite == (turn == board.White) {
		t.forMover++
	}
}

// Merge adds the counts of another check.
func (c *Check) Merge(other *Check) {
	for side := range 2 {
		c.scores[side] = c.scores[side].plus(other.scores[side])
		c.results[side] = c.results[side].plus(other.results[side])
		c.pieceUp[side] = c.pieceUp[side].plus(other.pieceUp[side])
	}
	c.scoreRuns.tally, c.resultRuns.tally = c.scoreRuns.plus(other.scoreRuns.tally), c.resultRuns.plus(other.resultRuns.tally)
	c.games += other.games
	c.scored += other.scored
	c.fractions += other.fractions
	c.large += other.large
}

func (t tally) plus(u tally) tally {
	return tally{t.with + u.with, t.against + u.against, t.forMover + u.forMover}
}

// exceeds reports whether a is over the given share of a and b, and so many standard
// deviations from an even split.
func exceeds(a, b int64, share, deviations float64) bool {
	n := float64(a + b)
	return float64(a) > share*n && float64(a-b) > deviations*math.Sqrt(n)
}

func (t tally) runsAgainst() bool { return exceeds(t.against, t.with, 0.6, 2) }
func (t tally) runsWith() bool    { return exceeds(t.with, t.against, 0.6, 2) }

func (t tally) share() string {
	return fmt.Sprintf("%.0f%%", 100*float64(t.against)/float64(t.with+t.against))
}

// Views returns whose side the scores and the results clearly take, or "". They must have
// been read as White's.
func (c *Check) Views() (scores, results string) { return viewOf(c.scores), viewOf(c.results) }

func viewOf(t [2]tally) string {
	switch white, black := t[board.White], t[board.Black]; {
	case white.runsWith() && black.runsWith():
		return White
	case black.runsAgainst() && (white.runsWith() || white.with > white.against && exceeds(black.against+white.with, black.with+white.against, 0.7, 2.5)):
		return Mover
	}
	return ""
}

// ErrPawns is the error for scores that are too small to be centipawns.
var ErrPawns = errors.New("the scores look like pawns, not centipawns; give --score-unit pawns, or --score-unit centipawns if they are right")

// Unit returns ErrPawns if the scores are small and have decimals, or are small even with a piece up.
func (c *Check) Unit() error {
	follow := func(t tally) bool { return exceeds(t.with, t.against, 0.8, 3) }
	if 4*c.fractions > c.scored && 2*c.large < c.scored || 10*c.large < c.scored && follow(c.pieceUp[0]) && follow(c.pieceUp[1]) {
		return ErrPawns
	}
	return nil
}

// Misreading returns an error that names a flag, if the labels seem to be misread.
func (c *Check) Misreading(conventions *Conventions) error {
	used, stated := conventions.Options, conventions.Stated
	for _, label := range []struct {
		name, view, stated string
		tallies            [2]tally
		runs               runs
		deviations         float64 // more for results, as one upset gives several runs
	}{{"score", used.ScoreView, stated.ScoreView, c.scores, c.scoreRuns, 2}, {"result", used.ResultView, stated.ResultView, c.results, c.resultRuns, 3}} {
		white, black := label.tallies[board.White], label.tallies[board.Black]
		both, other := white.plus(black), map[string]string{White: Mover, Mover: White}[label.view]
		tactics := 10*both.forMover >= 9*(both.with+both.against) && white.against > 0 && black.against > 0
		switch {
		case label.stated != "" || tactics:
		case black.runsAgainst() && exceeds(white.with, white.against, 0.5, 1), exceeds(black.against, black.with, 0.7, 2) && white.against <= white.with:
			return fmt.Errorf("with Black to move, %s of the %ss run against the material; give --%[2]s-view %s, or --%[2]s-view %[4]s if they are right",
				black.share(), label.name, other, label.view)
		case c.games >= leastGames && both.runsAgainst() && exceeds(label.runs.against, label.runs.with, 0.7, label.deviations):
			return fmt.Errorf("%s of the %ss run against the material, so their sign seems reversed; if they are right, give --%[2]s-view %s",
				both.share(), label.name, label.view)
		}
	}
	if stated.ScoreUnit == "" {
		return c.Unit()
	}
	return nil
}
