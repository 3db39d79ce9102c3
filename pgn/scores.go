package pgn

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/sys/text"
)

// HeadSize is how many bytes at the start of an input decide how its scores are read.
const HeadSize = 256 << 10

// Scores says how to read the scores in the comments of one input. What it leaves
// open is decided once for each form of comment, from the input's head. Parsers may
// share it, so that all parts of the input are read alike.
type Scores struct {
	View        string  // "white", "mover" for the side that made the move, or ""
	UnitsInPawn float64 // or 0
	Key         string  // a word that scores follow, besides the usual ones
	Ignore      bool    // no score is read
	// Head returns the start of the input as text. It is called at most once, when the
	// first score is met.
	Head func() []byte

	once   sync.Once
	survey *survey
}

// A convention is how the scores of a dialect are read.
type convention struct {
	view        int
	reversed    bool // the scores are for the side that is to move next
	unitsInPawn float64
	doubt       string // if not "", why they cannot be read
	unchecked   bool   // the scores jump about so much that one game proves nothing
	noLabel     bool   // they are more like times than scores
}

const (
	orIgnore      = ", or leave the scores out with --columns eval="
	viewFlags     = "--score-view white or mover"
	unitFlags     = "--score-unit pawns or centipawns"
	unknownForm   = "they look like scores, in a form that is not known; read them with " + viewFlags + " and " + unitFlags + orIgnore
	unknownView   = "it is not clear whose side their scores take; say so with " + viewFlags + orIgnore
	unknownUnit   = "their scores are too large for pawns, or too small for centipawns; give their unit with " + unitFlags + orIgnore
	reversedSigns = "their scores favour the side that has less material and loses; to read them as they are, give " + viewFlags + orIgnore
	changedView   = "their scores take another side than those that the input begins with, or than is usual for their form; " +
		"say whose with " + viewFlags + " (in a build of their own, if the file joins several programs' games)" + orIgnore

	unreadWarning   = "some comments have numbers that may be scores, and that are not read; " + viewFlags + " with " + unitFlags + " reads most forms"
	overruleWarning = "the scores in some games' comments seem to take another side than --score-view says; they are read as it says"
)

var noScores Scores

// readComments sets the game's Evals, Clocks and Doubt.
func (p *Parser) readComments(text []byte) {
	g, r, scores := &p.game, &p.comments, p.Scores
	if scores == nil {
		scores = &noScores
	}
	r.key, r.inPawns = scores.Key, scores.UnitsInPawn == 1
	r.read(g, text, p.scanner.Comments)
	if !r.found || scores.Ignore {
		return
	} else if p.tallying != nil {
		p.tallying.add(r)
		return
	}
	head := p.surveyHead(scores)
	for f := range forms {
		s := &r.series[f]
		if len(s.scores) == 0 || f >= named && (!s.plausible || s.isCovered(g)) {
			continue
		}
		dense, d := s.dense(g), s.dialect(f, g)
		if head.dialects[d] == nil && s.onlyMates() {
			d.decimals = false // mates do not show their unit
		}
		if !dense && !s.certain && (f != withDepth && f != named || head.dialects[d] == nil || len(s.scores) == 1) {
			continue // an annotator's numbers
		}
		c := scores.decide(d, head.dialects[d], s, g)
		if c.doubt == "" {
			p.checkView(&c, d, s, scores.View != "")
		}
		switch {
		case c.doubt == "":
			c.apply(s, g)
		case f < named || dense && f != aside && !c.noLabel && len(g.Evals) == 0 && !head.scored:
			g.Evals, g.Doubt = g.Evals[:0], fmt.Sprintf("comments such as {%s}: %s", quote(s.example), c.doubt)
			return
		default:
			p.warn(unreadWarning)
		}
	}
}

func (p *Parser) warn(text string) {
	if p.Warn != nil {
		p.Warn(text)
	}
}

func (p *Parser) surveyHead(s *Scores) *survey {
	if s.Head != nil {
		s.once.Do(func() { s.survey = newSurvey(s.Head(), s) })
		return s.survey
	}
	if p.survey == nil {
		p.survey = newSurvey(p.text, s)
	}
	return p.survey
}

// isCovered reports whether every move of the series has its score from another.
func (s *series) isCovered(g *Game) bool {
	for _, w := range s.scores {
		if g.EvalAt(int(w.move)+1) == board.NoScore {
			return false
		}
	}
	return true
}

// checkView looks whether the game shows another view than its convention has.
func (p *Parser) checkView(c *convention, d dialect, s *series, given bool) {
	// Lichess's view is beyond doubt, and among its billions of games are some in which
	// every move is a blunder.
	if c.unchecked || d.form == whiteValue || d == standard && c.view == whitesView && strings.Contains(p.game.Tag("Site"), "lichess.org") {
		return
	}
	var own pairs
	own.add(s)
	other := 1 - c.view
	switch {
	case !given && d.form == evalCommand && d.marked:
		// ChessGUI passes on what each engine says, and some engines score for White.
		if own[other].weight >= 300 && own[other].weight > 3*own[c.view].weight {
			c.view = other
		}
	case !own.prove(other):
	case given:
		p.warn(overruleWarning)
	default:
		c.doubt = changedView
	}
}

// decide returns the convention of a dialect, from the evidence in the head of the
// input. That is nil if the dialect first appears later, with the series s.
func (o *Scores) decide(d dialect, e *evidence, s *series, g *Game) (c convention) {
	if e == nil {
		e = new(evidence)
		if !d.decimals && d.form == evalCommand {
			e.add(s, g)
			e.pairs = pairs{} // a game may show the unit, but the view is never its own
		}
	}
	o.decideView(&c, d, e)
	c.unitsInPawn = o.UnitsInPawn
	switch {
	case c.unitsInPawn > 0:
	case !d.decimals && d.form <= named && d.form != profile && !d.marked && e.dense && e.nonzero >= 6 && 10*e.over20 < e.nonzero && (s.depth || d.form != evalCommand):
		c.doubt = unknownUnit
	case !d.decimals && (d.form != evalCommand || s.depth || 4*e.over20 > e.nonzero):
		c.unitsInPawn = 100
	case e.hugeOpenings > 1 && 2*e.hugeOpenings > e.openings:
		c.doubt = unknownUnit
	default:
		c.unitsInPawn = 1
	}
	if d.form == aside || d.form >= bare && (o.View == "" || o.UnitsInPawn == 0) && !e.isOfScores(d) {
		c.doubt, c.noLabel = unknownForm, !e.signed && 2*e.smoothSteps < e.steps
	}
	return c
}

func (o *Scores) decideView(c *convention, d dialect, e *evidence) {
	const slight, ample = 50, 600 // centipawns of evidence
	if d.form == withDepth || d.marked {
		c.view = moversView
	}
	switch other := 1 - c.view; {
	case d.form == whiteValue: // it names its side
		return
	case o.View == "white":
		c.view = whitesView
	case o.View == "mover":
		c.view = moversView
	case d == standard:
		if e.pairs.prove(other) {
			c.view = other
		}
		c.unchecked = e.steps >= 50 && 5*e.smoothSteps < 2*e.steps
	case d.form >= named && e.pairs.favour(other, slight), e.pairs.favour(other, ample):
		c.view = other
	case e.pairs == pairs{} && e.opposes(c.view) && e.results[other].with > 4*e.results[other].against:
		c.view = other // only one side's moves have scores
	case d.form >= named && !e.pairs.favour(c.view, slight):
		c.doubt = unknownView
		return
	}
	// An engine scores its own move. A script may instead score the position after it,
	// for the side that is then to move.
	results := e.results[c.view]
	if c.view == moversView && !d.marked && (e.opposes(c.view) || d.form != withDepth && results == votes{} && e.material[c.view].oppose()) {
		c.reversed = true
	} else if o.View == "" && e.opposes(c.view) && (c.view == moversView || results.oppose()) {
		c.doubt = reversedSigns
	}
}

// isOfScores reports whether numbers that no word names can only be scores, and not
// times, clocks, chances or counts of material.
func (e *evidence) isOfScores(d dialect) bool {
	switch {
	case d.form != bare || !e.dense:
		return false
	case !d.decimals:
		return e.signed && 4*e.over20 > e.nonzero
	}
	return e.signed || 2*e.smoothSteps > e.steps && e.over1 > 0 && e.over1 < e.nonzero && 4*e.over20 < e.nonzero
}

// apply gives their scores to the moves that have none yet.
func (c convention) apply(s *series, g *Game) {
	scale := 0.1 / c.unitsInPawn
	for _, w := range s.scores {
		score, mover := board.Score(w.value), g.mover(int(w.move))
		switch {
		case w.mate:
		case c.unitsInPawn == 1:
			score = board.Centipawns(int(w.value+5+w.value>>31*10) / 10) // halves round away from 0
		default:
			score = board.Centipawns(int(max(-1e6, min(math.Round(float64(w.value)*scale), 1e6))))
		}
		switch {
		case w.mate && score == 0:
			score = board.Mate.For(mover)
		case c.reversed:
			score = score.For(mover.Other())
		case c.view == moversView:
			score = score.For(mover)
		}
		g.Evals = setFirst(g.Evals, len(g.Moves), int(w.move), score, board.NoScore)
	}
}

// quote returns the start of a comment as one printable line.
func quote(comment []byte) string {
	line := bytes.Join(bytes.Fields(comment[:min(len(comment), 200)]), []byte(" "))
	quoted := fmt.Sprintf("%.60q", text.AppendUTF8(nil, line))
	return quoted[1 : len(quoted)-1]
}
