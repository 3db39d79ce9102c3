package pgn

import (
	"bytes"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// A dialect is a form as one family of programs writes it. Each has one view and
// one unit in an input.
type dialect struct {
	form     form
	decimals bool
	// marked sets apart the programs whose view is known: ChessGUI by its Site, and
	// cutechess and its kin by their times.
	marked bool
}

// standard is [%eval 0.31]. It takes the most evidence to read that in another view
// than White's.
var standard = dialect{form: evalCommand, decimals: true}

func (s *series) dialect(f form, g *Game) dialect {
	chessGUI := f == evalCommand && !s.decimals && strings.HasPrefix(g.Tag("Site"), "ChessGUI")
	return dialect{f, s.decimals || s.onlyMates(), s.timed || chessGUI}
}

func (s *series) onlyMates() bool {
	return !slices.ContainsFunc(s.scores, func(w written) bool { return !w.mate })
}

// dense reports whether the series runs through its game, as an engine's scores do
// and an annotator's numbers do not.
func (s *series) dense(g *Game) bool { return len(s.scores) > 1 && 3*len(s.scores) >= len(g.Moves) }

// size returns a written score in centipawns, up to a decisive one. It assumes pawns
// if the series has decimals.
func (s *series) size(w written) int {
	const decisive = 500
	switch {
	case w.mate:
		return max(-decisive, min(int(w.value), decisive))
	case s.decimals:
		return max(-decisive, min(int(w.value)/10, decisive))
	}
	return max(-decisive, min(int(w.value)/1000, decisive))
}

// The views that pairs can tell apart.
const (
	whitesView = iota // neighbouring scores have one sign
	moversView        // their sign alternates
)

// pairs weighs the scores of neighbouring half-moves as evidence for each view.
type pairs [2]struct {
	count, weight int
	strong        int // the weight of pairs that are too large and too alike for a mere disagreement
}

func (p *pairs) add(s *series) {
	const large = 60
	for i := 1; i < len(s.scores); i++ {
		a, b := s.size(s.scores[i-1]), s.size(s.scores[i])
		if a == 0 || b == 0 || s.scores[i].move != s.scores[i-1].move+1 {
			continue
		}
		side := &p[whitesView]
		if a > 0 != (b > 0) {
			side = &p[moversView]
		}
		a, b = max(a, -a), max(b, -b)
		side.count++
		side.weight += min(a, b)
		if min(a, b) >= large && max(a, b) <= 2*min(a, b) {
			side.strong += min(a, b)
		}
	}
}

// favour reports whether a view has so much weight, and far more than the other.
func (p *pairs) favour(view, weight int) bool {
	return p[view].weight >= weight && p[view].weight > 4*p[1-view].weight && p[view].count > p[1-view].count
}

// prove reports whether one game's pairs leave no doubt of a view. The bar is high,
// because an input may have millions of games, and engines do disagree.
func (p *pairs) prove(view int) bool {
	return p[view].strong >= 800 && p[view].count >= 6 && p[view].count > 5*p[1-view].count && p[view].strong > 9*p[1-view].weight
}

// votes count the large scores whose sign agrees with a fact, and those whose sign does not.
type votes struct{ with, against int }

func (v *votes) add(agrees bool) {
	if agrees {
		v.with++
	} else {
		v.against++
	}
}

func (v votes) oppose() bool { return v.against >= 3 && v.against > 4*v.with }

// evidence is what the head of an input shows about one dialect.
type evidence struct {
	pairs             pairs
	results, material [2]votes // by view
	dense, signed     bool

	nonzero, over1, over20 int // scores, by their size as written
	steps, smoothSteps     int // from one score to the next
	openings, hugeOpenings int // the first scores of games, and those of 10 units or more
}

// A survey is the evidence in the head of an input.
type survey struct {
	dialects map[dialect]*evidence
	scored   bool // some scores are in a form that is always read
}

func newSurvey(head []byte, given *Scores) *survey {
	head = head[:min(len(head), HeadSize)]
	head = bytes.ReplaceAll(bytes.ReplaceAll(head, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	s := &survey{dialects: map[dialect]*evidence{}}
	p := Parser{LineFormat: pgntext.Recognise(head) == pgntext.Lines, Scores: given, tallying: s}
	for range p.Games(head, 1, 0, true) { //nolint:revive // the parser fills in the survey
	}
	return s
}

func (s *survey) add(r *commentReader) {
	for f := range aside {
		series := &r.series[f]
		if len(series.scores) == 0 || !series.certain && !series.dense(r.game) {
			continue
		}
		d := series.dialect(f, r.game)
		if s.dialects[d] == nil {
			s.dialects[d] = new(evidence)
		}
		s.dialects[d].add(series, r.game)
		s.dialects[d].addFacts(series, r.game)
		s.scored = s.scored || f < named
	}
}

func (e *evidence) add(s *series, g *Game) {
	e.pairs.add(s)
	dense := s.dense(g)
	e.dense, e.signed = e.dense || dense, e.signed || s.signed
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	before := int32(0)
	for i, w := range s.scores {
		size := max(w.value, -w.value)
		if w.mate || size == 0 {
			continue
		}
		e.nonzero++
		count(&e.over1, size > 1000)
		count(&e.over20, size > 20_000)
		count(&e.steps, before > 0)
		count(&e.smoothSteps, before > 0 && 2*max(size, before) <= 3*min(size, before))
		opening := dense && i < 2 && w.move < 24 && g.Tag("FEN") == ""
		count(&e.openings, opening)
		count(&e.hugeOpenings, opening && size >= 10_000)
		before = size
	}
}

// addFacts compares the large scores with the material, and the last ones with the result.
func (e *evidence) addFacts(s *series, g *Game) {
	const large = 200
	position, played := g.Start, 0
	for i, w := range s.scores {
		size := s.size(w)
		if max(size, -size) < large {
			continue
		}
		for ; played <= int(w.move); played++ {
			position.Play(g.Moves[played])
		}
		lead := 0
		for role, pawns := range [...]int{1, 3, 3, 5, 9} {
			lead += pawns * (position.Pieces(board.White, board.Role(role)).Count() - position.Pieces(board.Black, board.Role(role)).Count())
		}
		for view, forWhite := range [...]bool{size > 0, size > 0 == (g.mover(int(w.move)) == board.White)} {
			if lead != 0 {
				e.material[view].add(forWhite == (lead > 0))
			}
			if i >= len(s.scores)-2 && (g.Result == board.WhiteWins || g.Result == board.BlackWins) {
				e.results[view].add(forWhite == (g.Result == board.WhiteWins))
			}
		}
	}
}

// opposes reports whether the scores, taken in a view, favour the side that has less
// material and that loses. Material alone will not do, as sacrifices go against it.
func (e *evidence) opposes(view int) bool {
	results := e.results[view]
	return e.material[view].oppose() && results.against > 1+4*results.with
}
