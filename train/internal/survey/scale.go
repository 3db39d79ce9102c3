package survey

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/train/internal/baseline"
	"github.com/chessmill/chessmill/train/internal/rows"
)

const (
	// Results make a pawn worth a logit of 0.4 to 0.8, for people and engines of any strength.
	// A fit is held within these bounds, and the usual value stands in for one.
	leastPerPawn, usualPerPawn, mostPerPawn = 0.25, 0.55, 1.25
	// A steep scale makes many targets all but 0 or 1, and with few games a network learns too little
	// from the rest. So the upper bound starts low, and reaches its full height at so many games.
	firstMostPerPawn, gamesForSteepScale = 0.35, 5000
	// usualPawn is for evals whose unit cannot be measured.
	usualPawn = 110
	// A fit to results takes this many decisive games and rows of them, and a measured pawn this many rows.
	enoughGames, enoughRows, enoughImbalances = 100, 3000, 100
)

// A Basis is what a scale was fitted to.
type Basis string

// The bases, best first.
const (
	Results  Basis = "fitted to the results"
	Material Basis = "fitted to the material"
	Assumed  Basis = "as for centipawns, since nothing shows their unit"
)

// A Source is evals that have one unit.
type Source struct {
	Name  string
	Rows  float64 // about how many evals it gave
	Scale float64
	Basis Basis

	pawn float64 // what the evals give for one, or 0 if that is unclear
}

// measure takes source k's rows from a sample of so many.
func (s *Source) measure(sample []row, k int, total float64) {
	var pawns []float64
	outcomes, decisive, decisiveRows := map[board.Score]outcome{}, map[int64]bool{}, 0
	for i := range sample {
		r := &sample[i]
		if r.source != k || r.eval == board.NoScore {
			continue
		}
		s.Rows += total / float64(len(sample))
		if _, mate := r.eval.MateMoves(); mate {
			continue
		}
		if lead := baseline.BalanceOf(&r.board).Pawns(); lead != 0 && max(lead, -lead) <= 6 {
			pawns = append(pawns, float64(r.eval)/float64(lead))
		}
		if r.value == r.value {
			o := outcomes[r.eval]
			outcomes[r.eval] = outcome{o.rows + 1, o.points + float64(r.value)}
		}
		if r.value == 0 || r.value == 1 {
			if decisiveRows++; len(decisive) < enoughGames {
				decisive[r.game] = true
			}
		}
	}
	// In tactics the evals often go against the material, which then measures nothing.
	if slices.Sort(pawns); len(pawns) >= enoughImbalances && pawns[len(pawns)*2/5] > 0 {
		s.pawn = pawns[len(pawns)/2]
	}
	if len(decisive) >= enoughGames && decisiveRows >= enoughRows {
		s.Scale = fitToResults(outcomes)
	}
}

// An outcome sums up the rows that have one eval.
type outcome struct{ rows, points float64 }

// fitToResults returns the scale with the least squared error, or 0 if that is
// at either end of the range, as when the evals say nothing or everything.
func fitToResults(outcomes map[board.Score]outcome) float64 {
	evals := slices.Sorted(maps.Keys(outcomes))
	loss := func(logScale float64) (sum float64) {
		for _, eval := range evals {
			expected := rows.Expected(eval, math.Exp(logScale))
			sum += expected * (outcomes[eval].rows*expected - 2*outcomes[eval].points)
		}
		return sum
	}
	const least, most = -10.0, -1.0
	low, high := least, most
	for high-low > 1e-3 {
		if middle := (low + high) / 2; loss(middle-1e-4) < loss(middle+1e-4) {
			high = middle
		} else {
			low = middle
		}
	}
	if low == least || high == most {
		return 0
	}
	return math.Exp(low)
}

// fitScales settles every source's scale. One without results gets the scale at which a
// pawn is worth as much as in the largest source with results, so that their targets agree.
func (s *Survey) fitScales() {
	most := firstMostPerPawn + (mostPerPawn-firstMostPerPawn)*min(s.Games/gamesForSteepScale, 1)
	s.perPawn = min(usualPerPawn, most)
	var largest float64
	for _, source := range s.Sources {
		if source.Scale > 0 && source.pawn > 0 {
			source.Scale = min(max(source.Scale, leastPerPawn/source.pawn), most/source.pawn)
			if source.Rows > largest {
				s.perPawn, largest = source.Scale*source.pawn, source.Rows
			}
		}
	}
	for _, source := range s.Sources {
		switch {
		case source.Scale > 0:
			source.Basis = Results
		case source.pawn > 0:
			source.Scale, source.Basis = s.perPawn/source.pawn, Material
		default:
			source.Scale, source.Basis = s.perPawn/usualPawn, Assumed
		}
		source.Scale = Round(min(source.Scale, 1))
	}
}

// ScaleFor returns the scale of other evals, in which a pawn has the given worth, that agrees with the sources.
func (s *Survey) ScaleFor(pawn float64) float64 { return Round(s.perPawn / pawn) }

// Round rounds a setting to three significant digits.
func Round(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return x
}
