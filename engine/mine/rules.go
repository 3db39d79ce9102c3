package mine

import (
	"fmt"

	"github.com/chessmill/chessmill/board"
)

// Tier is one pair of bounds, in centipawns for the side to move.
type Tier struct {
	MinBest   int // the lowest score of the best move that falls in this tier
	MaxSecond int // the highest score that the second best may then have
}

// Rules say which positions are worth a search, and which are kept after it.
// Start from [DefaultRules].
type Rules struct {
	// Tiers are tried in order, and the first that the best score reaches decides.
	Tiers [3]Tier
	// Positional looks for quiet moves with a small edge instead; Tiers is ignored.
	Positional bool
	// KeepObviousCaptures keeps captures that the engine saw from the start.
	KeepObviousCaptures bool

	// MinPieceValue and MaxPieceValue bound both sides' pieces together, with
	// knights and bishops at 3, rooks at 5 and queens at 9.
	MinPieceValue, MaxPieceValue int
	// Pin requires that a piece of the side not to move is pinned to its king.
	Pin bool
	// StartMove ends the backward walk through a game: the last position
	// examined is the one before Black's move StartMove − 1.
	StartMove int
}

// DefaultRules keep positions from move 16 on where one move wins and no other does.
func DefaultRules() Rules {
	return Rules{Tiers: [3]Tier{{2000, 300}, {1000, 200}, {500, 100}}, MaxPieceValue: 62, StartMove: 16}
}

func (r *Rules) check() error {
	if r.MinPieceValue > r.MaxPieceValue {
		return fmt.Errorf("--minpiecevalue %d is above --maxpiecevalue %d, so no position could pass", r.MinPieceValue, r.MaxPieceValue)
	}
	return nil
}

// A verdict is what became of a position: kept, dull, or the reason for a skip.
// The values are keys of [Summary.Skipped] and are stored in journals.
type verdict string

const (
	undecided verdict = ""
	kept      verdict = "kept"
	disagreed verdict = "disagreed" // kept because the network is wrong about it
	dull      verdict = "dull"

	tooFewPieces   verdict = "min_piece_value"
	tooManyPieces  verdict = "max_piece_value"
	noPin          verdict = "no_pin"
	inCheck        verdict = "in_check"
	onlyMove       verdict = "only_move"
	screenedOut    verdict = "screened_out"
	noSecondLine   verdict = "no_second_line"
	lowScore       verdict = "low_score"
	obviousCapture verdict = "obvious_capture"
	smallGap       verdict = "small_gap"
	notQuiet       verdict = "not_quiet"
)

var positionalTiers = [3]Tier{{100, 50}, {50, 0}, {0, -50}}

// positionalBands are the inclusive ranges of the two scores that Positional keeps.
var positionalBands = []struct{ bestFrom, bestTo, secondFrom, secondTo int }{
	{100, 150, 25, 50},
	{50, 100, -25, 0},
	{0, 50, -75, -50},
}

func (r *Rules) tiers() [3]Tier {
	if r.Positional {
		return positionalTiers
	}
	return r.Tiers
}

func (t Tier) gap() int { return t.MinBest - t.MaxSecond }

// beforeSearch returns the reason not to search a position, or undecided.
func (r *Rules) beforeSearch(p *board.Position) verdict {
	var moves [board.MaxMoves]board.Move
	value := 3*(p.ByRole(board.Knight)|p.ByRole(board.Bishop)).Count() +
		5*p.ByRole(board.Rook).Count() + 9*p.ByRole(board.Queen).Count()
	switch {
	case value < r.MinPieceValue:
		return tooFewPieces
	case value > r.MaxPieceValue:
		return tooManyPieces
	case r.Pin && p.Pinned(p.Turn().Other())&^p.ByRole(board.Pawn) == 0:
		return noPin
	case p.InCheck():
		return inCheck
	case len(p.LegalMoves(moves[:0])) < 2:
		return onlyMove
	}
	return undecided
}

// afterSearch judges a position by the engine's two best lines.
func (r *Rules) afterSearch(p *board.Position, a *analysis) verdict {
	if !a.hasBothLines() {
		return noSecondLine
	}
	best, second, lowest := int(a.Best), int(a.Second), r.tiers()[2]
	captures := p.IsCapture(a.PV[0])
	switch {
	case best < lowest.MinBest:
		return lowScore
	case captures && a.Complexity <= 1 && !r.KeepObviousCaptures:
		return obviousCapture
	case best-second < lowest.gap():
		return smallGap
	case r.Positional && (captures || a.PV[0].Promotion() != board.NoRole):
		return notQuiet
	case r.keeps(best, second):
		return kept
	}
	return dull
}

func (r *Rules) keeps(best, second int) bool {
	if r.Positional {
		for _, b := range positionalBands {
			if b.bestFrom <= best && best <= b.bestTo && b.secondFrom <= second && second <= b.secondTo {
				return true
			}
		}
		return false
	}
	for i, tier := range r.Tiers {
		if best >= tier.MinBest {
			// If the best move mates, the second may score higher than the tier allows.
			mates := i == 0 && best >= int(board.MaxCentipawns)
			return second <= tier.MaxSecond || mates && second <= min(2000, 2*tier.MaxSecond)
		}
	}
	return false
}

// scoreHopeless and gapHopeless tell when a timed search is so far from the
// bounds, under half, that it may stop early.
func (r *Rules) scoreHopeless(a *analysis) bool {
	return 2*int(a.Best) < r.tiers()[2].MinBest
}

func (r *Rules) gapHopeless(a *analysis) bool {
	t := r.tiers()
	return a.hasBothLines() && 2*(int(a.Best)-int(a.Second)) < min(t[0].gap(), t[1].gap(), t[2].gap())
}
