package audit

import (
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
)

// A Report is what an audit found. If shards are damaged, its figures are of the others.
type Report struct {
	Dataset string `json:"dataset"`
	// Passed is false if any finding is a Failure.
	Passed   bool                    `json:"passed"`
	Findings []Finding               `json:"findings"`
	Rows     map[dataset.Split]int64 `json:"rows"` // that could be read

	DamagedShards  []string `json:"damaged_shards"`
	ImpossibleRows int64    `json:"impossible_rows"`
	// ContradictoryRows have a value that is not their result in their view.
	ContradictoryRows int64 `json:"contradictory_rows"`

	// A position is a board, side to move, castling and en passant, as stored.
	Positions int64 `json:"distinct_positions"`
	// DuplicateShare is 1 − Positions / all rows.
	DuplicateShare float64 `json:"duplicate_share"`
	// LeakShare is the share of val and test rows whose position occurs in train.
	LeakShare float64 `json:"leak_share"`
	// LateLeakShare is the same among rows from move 11 on, where few games meet.
	LateLeakShare float64 `json:"late_leak_share"`
	// NearLeakShare is the share of NearLeakRows that have the pawns, kings and
	// result of a training row. Those are the val and test rows from lists of
	// positions that are neither openings nor nearly without pawns.
	NearLeakShare float64 `json:"near_leak_share"`
	NearLeakRows  int64   `json:"near_leak_rows"`
	// TogetherShare is the share of those rows that have such neighbours only in val and test.
	TogetherShare float64 `json:"together_share"`
	// StraddlingGames have rows in more than one split.
	StraddlingGames int64 `json:"straddling_games"`
	// SeenPlayerShare is the share of the TestPlayers, who are named in test
	// games, that training games name too.
	SeenPlayerShare float64 `json:"seen_player_share"`
	TestPlayers     int64   `json:"test_players"`

	Shuffle    Shuffle    `json:"shuffle"`
	Agreement  Agreement  `json:"agreement"`
	Histograms Histograms `json:"histograms"`

	Samples  []Example `json:"samples"`  // the first rows
	Repeated []Example `json:"repeated"` // the most frequent positions
	Faulty   []Example `json:"faulty"`   // the first impossible or contradictory rows
}

// A Level says how bad a finding is.
type Level string

// Only damage and flipped labels are failures.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "failure"
)

// A Finding is the outcome of a check, in words.
type Finding struct {
	Check string `json:"check"` // files, positions, labels, duplicates, leaks, players or shuffle
	Level Level  `json:"level"`
	Text  string `json:"text"`
}

// Shuffle compares the order of the training rows with a perfect shuffle of each generation.
type Shuffle struct {
	// SameGamePairs counts the pairs of rows from one game within blocks of
	// 1,000 rows. A perfect shuffle gives ExpectedPairs on average.
	SameGamePairs int64   `json:"same_game_pairs"`
	ExpectedPairs float64 `json:"expected_pairs"`
	// NeighbourCorrelation is the strongest one of ply or label between a row
	// and the next. A perfect shuffle gives about 0.
	NeighbourCorrelation float64 `json:"neighbour_correlation"`
}

// Agreement holds correlations over all rows, in White's view. One is nil if no rows can show it.
type Agreement struct {
	ValueMaterial *float64 `json:"value_material"`
	EvalMaterial  *float64 `json:"eval_material"`
	EvalValue     *float64 `json:"eval_value"`
}

// Histograms count rows, except that Ratings counts both players of each row and Openings counts games.
type Histograms struct {
	Results  []Bin `json:"results"`
	Evals    []Bin `json:"evals"` // in pawns, for White
	Plies    []Bin `json:"plies"`
	Ratings  []Bin `json:"ratings"`
	Openings []Bin `json:"openings"`
}

// A Bin is a column of a histogram.
type Bin struct {
	Label string `json:"label"`
	Count int64  `json:"count"`
}

// An Example is a board with a note on it.
type Example struct {
	Board encode.Planes `json:"-"` // as in the real game
	FEN   string        `json:"fen,omitempty"`
	Note  string        `json:"note"`

	// A repeated position has none of these.
	Split dataset.Split `json:"split,omitempty"`
	Row   int64         `json:"row"` // in the split, from 0
	White string        `json:"white,omitempty"`
	Black string        `json:"black,omitempty"`
	File  string        `json:"file,omitempty"`
	Line  int64         `json:"line,omitempty"`

	gameID int64
}

func (r *Report) find(check string, level Level, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{check, level, fmt.Sprintf(format, args...)})
	r.Passed = r.Passed && level != Failure
}

// otherwise records that a check passed, unless it has a finding already.
func (r *Report) otherwise(check, format string, args ...any) {
	if !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Check == check }) {
		r.find(check, OK, format, args...)
	}
}

func share(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }
