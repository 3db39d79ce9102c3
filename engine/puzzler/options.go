// Package puzzler finds puzzles in games by Lichess's rules: a move that gives
// the game away, and a line of only moves that punishes it.
package puzzler

import (
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/engine/puzzle"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/pgn"
)

// DefaultNodes is a full search that suits the built-in engine and Stockfish alike.
const DefaultNodes = 100_000

// Options say where to look for puzzles and where they go.
type Options struct {
	Inputs  []string
	Stdin   io.Reader `json:"-"`
	Reading formats.Options
	// Filters choose games, and the positions that a solver may face. Players are solvers.
	Filters filter.Options

	// MinMoves is the fewest moves that the solver must find.
	MinMoves int

	Engines searchjob.Config
	// Scale is the factor from the engine's centipawns to those of the bounds. 0 has it measured.
	Scale float64

	Outputs
	// WorkDir gets a folder with the work so far, until the job is done; "" is the working folder.
	WorkDir string

	// Rater, if set, is a network with a move head that rates the puzzles.
	Rater *model.Network `json:"-"`
	// Page writes HTML.
	Page     func(io.Writer, Puzzles) error        `json:"-"`
	Warn     func(text string)                     `json:"-"`
	Fault    func(*pgn.Fault) error                `json:"-"`
	Progress func(stage string, done, total int64) `json:"-"`
}

// Outputs are written at the end. One without a path is left out.
type Outputs struct {
	CSV, PGN, HTML output.Target
	// Dataset is a folder that the positions of each line are appended to.
	Dataset string
}

// Puzzles hands visit a job's puzzles, in the order of their games.
type Puzzles = func(visit func(*puzzle.Puzzle) error) error

// Validate reports options that cannot work together, without looking at any file.
func (o *Options) Validate() error {
	switch {
	case o.Filters.PerGame > 0:
		return errors.New("a game gives one puzzle at most: leave out --per-game")
	case !(o.Scale >= 0) || math.IsInf(o.Scale, 0):
		return errors.New("--engine-scale is a factor above 0, such as 1.5")
	}
	_, err := o.filter()
	return cmp.Or(err, o.Engines.Check())
}

func (o *Options) filter() (*filter.Filter, error) {
	filters := o.Filters
	if len(filters.Movers) == 0 {
		filters.Movers = filters.Players
	}
	return filter.New(filters, 0)
}

// Summary counts a whole job, earlier attempts included.
type Summary struct {
	Games dataset.Counts `json:"games"`
	// Resumed is how many of the games an earlier attempt had done.
	Resumed int64 `json:"resumed"`
	// Candidates are the positions that passed screening.
	Candidates int64 `json:"candidates"`
	Puzzles    int64 `json:"puzzles"`
	// Attempts counts the puzzles by how the player fared in the game.
	Attempts map[puzzle.Attempt]int64 `json:"attempts"`
	Themes   map[string]int64         `json:"themes"`
	Files    []string                 `json:"files"`
	Dataset  string                   `json:"dataset,omitempty"`
	Rows     int64                    `json:"rows"` // that the dataset gained
	Scale    float64                  `json:"engine_scale"`
	Engine   searchjob.Use            `json:"engine"`
}
