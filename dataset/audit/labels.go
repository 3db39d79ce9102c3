package audit

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
)

// correlation holds the sums for Pearson's coefficient.
type correlation struct {
	n, x, y, xx, yy, xy int64
	above, below        int64 // how often x, a label, clearly favours White and Black
}

func (c *correlation) add(x, y int64) {
	const clearly = 100
	c.merge(&correlation{n: 1, x: x, y: y, xx: x * x, yy: y * y, xy: x * y})
	if x >= clearly {
		c.above++
	} else if x <= -clearly {
		c.below++
	}
}

func (c *correlation) merge(o *correlation) {
	*c = correlation{c.n + o.n, c.x + o.x, c.y + o.y, c.xx + o.xx, c.yy + o.yy, c.xy + o.xy, c.above + o.above, c.below + o.below}
}

// coefficient is NaN if either series is constant.
func (c *correlation) coefficient() float64 {
	moment := func(sum, a, b int64) float64 { return float64(sum) - float64(a)/float64(c.n)*float64(b) }
	spreadX, spreadY := moment(c.xx, c.x, c.x), moment(c.yy, c.y, c.y)
	if !(spreadX > 0.25 && spreadY > 0.25) { // integers that are not all equal spread more than this
		return math.NaN()
	}
	return moment(c.xy, c.x, c.y) / math.Sqrt(spreadX*spreadY)
}

// favours reports whether three in four of the clear labels favour one side.
func (c *correlation) favours(side board.Color) bool {
	if side == board.White {
		return c.above > 3*c.below
	}
	return c.below > 3*c.above
}

// A pairing is two series that should be positively correlated.
type pairing int8

const (
	valueMaterial pairing = iota
	evalMaterial
	evalValue
)

var pairingNames = [...][2]string{{"results", "the material"}, {"evals", "the material"}, {"evals", "the results"}}

// A labelGroup is rows whose labels would be flipped together: a mistaken point
// of view touches one side to move, one append, one kind of input or one engine.
type labelGroup struct {
	generation int32
	evalSource int16
	pairing    pairing
	source     int8
	turn       board.Color
}

func (g labelGroup) describe(d *dataset.Dataset) string {
	text := fmt.Sprintf("with %s to move", g.turn)
	switch g.source {
	case dataset.SourceList:
		text += ", in lists of positions"
	case dataset.SourceMined:
		text += ", in mined rows"
	}
	if len(d.Generations) > 1 {
		text += fmt.Sprintf(", in generation %d", g.generation)
	}
	if n := int(g.evalSource); n >= 1 && n <= len(d.Labellers) {
		text += ", as scored by " + d.Labellers[n-1].Engine
	}
	return text
}

// material returns the view's lead in pawns.
func material(planes *encode.Planes) int64 {
	lead := 0
	for role, worth := range [...]int{1, 3, 3, 5, 9} {
		lead += worth * (bits.OnesCount64(planes[role]) - bits.OnesCount64(planes[6+role]))
	}
	return int64(min(max(lead, -15), 15))
}

// labelsOf returns a row's value and eval as numbers from −1000 to 1000.
func labelsOf(rows *dataset.Batch, i int) (value int64, hasValue bool, eval int64, hasEval bool) {
	if v := rows.Value[i]; v >= 0 && v <= 1 {
		value, hasValue = int64(2000*v)-1000, true
	}
	return value, hasValue, int64(min(max(rows.Eval[i], -1000), 1000)), rows.Eval[i] != board.NoScore
}

func (s *scanner) tallyLabels(t task, i int) {
	value, hasValue, eval, hasEval := labelsOf(&s.rows, i)
	lead := material(&s.rows.Board[i])
	if s.view(i) == board.Black {
		value, eval, lead = -value, -eval, -lead
	}
	group := labelGroup{generation: int32(t.generation), source: s.rows.Source[i], turn: s.rows.State(i).Turn()}
	if hasValue {
		entry(s.labels, group).add(value, lead)
	}
	if hasEval {
		group.pairing, group.evalSource = evalMaterial, s.rows.EvalSource[i]
		entry(s.labels, group).add(eval, lead)
	}
	if hasValue && hasEval {
		group.pairing = evalValue
		entry(s.labels, group).add(eval, value)
	}
}

// checkValue compares a row's value with its result, of which it is a copy unless rows were merged.
func (s *scanner) checkValue(i int) error {
	result := s.rows.Result[i]
	if result == dataset.NoResult || len(s.rows.Count) > 0 && s.rows.Count[i] > 1 {
		return nil
	}
	wanted := (1 + float32(result)) / 2
	if s.view(i) == board.Black {
		wanted = 1 - wanted
	}
	if s.rows.Value[i] != wanted {
		return fmt.Errorf("its value is %g, but its result makes it %g", s.rows.Value[i], wanted)
	}
	return nil
}

func (s *scanner) describeLabels(i int) string {
	parts := []string{s.rows.State(i).Turn().String() + " to move"}
	if result := s.rows.Result[i]; result >= -1 && result <= 1 {
		parts = append(parts, "result "+resultNames[1-result])
	}
	if eval := s.rows.Eval[i]; eval != board.NoScore {
		parts = append(parts, "eval "+eval.For(s.view(i)).String())
	}
	return strings.Join(parts, "; ")
}

const (
	// faintCorrelation is the smallest, of either sign, that counts as evidence.
	faintCorrelation = 0.1
	// soundCorrelation is about the least that real labels show.
	soundCorrelation = 0.2
	// tacticalCorrelation is less than sound labels show even in a set of tactics.
	tacticalCorrelation = -0.5
	// certainty is how many standard errors under soundCorrelation are beyond chance.
	certainty = 3.5
)

func (a *auditor) judgeLabels(rows *tally, games *gameCounts) {
	a.ContradictoryRows = rows.contradictory
	if rows.contradictory > 0 {
		a.find("labels", Failure, "flipped or altered labels: in %d rows the value contradicts the result", rows.contradictory)
	}
	var all [len(pairingNames)]correlation
	remark := ""
	for _, group := range slices.SortedFunc(maps.Keys(rows.labels), compareGroups) {
		c := rows.labels[group]
		all[group.pairing].merge(c)
		if isTactics(rows.labels, group) {
			remark = "; the side to move mostly wins, as in tactics, where material says little"
			continue
		}
		a.judgeGroup(group, c.coefficient(), games.independentRows(int(group.generation), c.n))
	}

	var figures []string
	for pairing, field := range []**float64{&a.Agreement.ValueMaterial, &a.Agreement.EvalMaterial, &a.Agreement.EvalValue} {
		if r := all[pairing].coefficient(); !math.IsNaN(r) {
			*field = &r
			figures = append(figures, fmt.Sprintf("%s with %s %.2f", pairingNames[pairing][0], pairingNames[pairing][1], r))
		}
	}
	switch {
	case len(rows.labels) == 0:
		a.find("labels", Warning, "no row has a result or an eval; chessmill label adds evals")
	case len(figures) == 0:
		a.otherwise("labels", "they vary too little to be compared with the material")
	default:
		a.otherwise("labels", "no sign of flipping; correlation of %s%s", strings.Join(figures, ", "), remark)
	}
}

// isTactics reports whether a group's labels go against the material by nature: the
// side to move wins whichever it is, as often by a sacrifice as not. A wrong view would
// show with one side to move only, and leave the other following the material.
func isTactics(groups map[labelGroup]*correlation, group labelGroup) bool {
	twin := group
	twin.turn = group.turn.Other()
	own, other := groups[group], groups[twin]
	if group.pairing == evalValue || !own.favours(group.turn) || own.coefficient() >= soundCorrelation {
		return false
	}
	return other == nil || other.favours(twin.turn) && !(other.coefficient() >= soundCorrelation)
}

func compareGroups(a, b labelGroup) int {
	return cmp.Or(cmp.Compare(a.pairing, b.pairing), cmp.Compare(a.generation, b.generation),
		cmp.Compare(a.source, b.source), cmp.Compare(a.evalSource, b.evalSource), cmp.Compare(a.turn, b.turn))
}

// judgeGroup judges a correlation that rests on so many independent rows.
func (a *auditor) judgeGroup(group labelGroup, r, independent float64) {
	names := pairingNames[group.pairing]
	where := fmt.Sprintf("%s (correlation %.2f)", group.describe(a.data), r)
	// Mined positions and puzzles are picked for their sacrifices, and the view
	// of chessmill's own labellers is in little doubt.
	special := group.source == dataset.SourceMined || group.pairing == evalMaterial && group.evalSource > 0
	beyondChance := (soundCorrelation-r)*math.Sqrt(independent) > certainty && (!special || r < tacticalCorrelation)
	switch against := r < -faintCorrelation; {
	case against && beyondChance:
		a.find("labels", Failure, "flipped labels: %s run against %s %s; check the input's point of view (--score-view) and build again", names[0], names[1], where)
	case against:
		a.find("labels", Warning, "%s run against %s %s, which may be chance, or a liking for sacrifices", names[0], names[1], where)
	case r < faintCorrelation && beyondChance:
		a.find("labels", Warning, "%s hardly follow %s %s: some may be flipped", names[0], names[1], where)
	}
}
