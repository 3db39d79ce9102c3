package board

import (
	"math"
	"strconv"
)

// Score is an evaluation from one side's point of view: centipawns within
// ±MaxCentipawns, or ±(Mate − n) for a mate in n moves.
type Score int16

const (
	// NoScore stands for the absence of a score.
	NoScore Score = math.MinInt16
	// MaxCentipawns is the highest score that is not a mate.
	MaxCentipawns Score = 30000
	// Mate is the score of a side that has delivered mate.
	Mate Score = 32000
)

// Centipawns returns the score for an evaluation, held within ±MaxCentipawns.
func Centipawns(n int) Score {
	return Score(max(-int(MaxCentipawns), min(n, int(MaxCentipawns))))
}

// MateIn returns the score of a side that mates in n moves or, if n is
// negative, is mated in −n. As in UCI, 0 means that the side is already mated.
func MateIn(n int) Score {
	const longest = int(Mate - MaxCentipawns - 1)
	if n > 0 {
		return Mate - Score(min(n, longest))
	}
	return -Mate - Score(max(n, -longest))
}

// MateMoves is the inverse of MateIn; ok is false if s is not a mate.
func (s Score) MateMoves() (n int, ok bool) {
	switch {
	case s > MaxCentipawns:
		return int(Mate - s), true
	case s < -MaxCentipawns && s != NoScore:
		return int(-Mate - s), true
	}
	return 0, false
}

// For turns a score for White into one for c, and the other way round. NoScore stays.
func (s Score) For(c Color) Score {
	if c == Black {
		return -s // NoScore is its own negation
	}
	return s
}

// String returns the score as a %eval comment writes it: "0.17", "#3" or "#-3".
// NoScore is "none".
func (s Score) String() string {
	if n, ok := s.MateMoves(); ok {
		if s < 0 {
			return "#-" + strconv.Itoa(-n)
		}
		return "#" + strconv.Itoa(n)
	}
	if s == NoScore {
		return "none"
	}
	return strconv.FormatFloat(float64(s)/100, 'f', 2, 64)
}
