package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/limit"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/pgn"
)

const ratingBandWidth = 400

// PuzzleOptions say how SolvePuzzles reads. Every field may be left out.
type PuzzleOptions struct {
	Stdin    io.Reader // what the path "-" stands for
	Threads  int       // 0 means every core
	Progress func(stage string, done, total int64)
	Fault    func(*pgn.Fault) error // is called for each line that is skipped
}

// A PuzzleResult tells how many puzzles a network solves.
type PuzzleResult struct {
	PuzzleCounts
	Bands   []RatingBand `json:"bands"`
	Themes  []Theme      `json:"themes"`  // the most frequent first
	Skipped int64        `json:"skipped"` // faulty lines
}

// PuzzleCounts count puzzles by how far the network gets.
type PuzzleCounts struct {
	Puzzles   int64 `json:"puzzles"`
	FirstMove int64 `json:"first_move"` // in which its first move is right
	Solved    int64 `json:"solved"`     // in which all its moves are
	// The same two as shares of Puzzles.
	FirstMoveShare float64 `json:"first_move_share"`
	SolvedShare    float64 `json:"solved_share"`
}

// A Theme is the puzzles with one of Lichess's tags.
type Theme struct {
	Name string `json:"name"`
	PuzzleCounts
}

// A RatingBand is the puzzles rated From to To. Both are 0 for those without a rating.
type RatingBand struct {
	From int `json:"from"`
	To   int `json:"to"`
	PuzzleCounts
}

func (c *PuzzleCounts) add(other PuzzleCounts) {
	c.Puzzles, c.FirstMove, c.Solved = c.Puzzles+other.Puzzles, c.FirstMove+other.FirstMove, c.Solved+other.Solved
	c.FirstMoveShare, c.SolvedShare = float64(c.FirstMove)/float64(c.Puzzles), float64(c.Solved)/float64(c.Puzzles)
}

// SolvePuzzles tries the puzzles of a Lichess puzzle CSV without any search: at
// each turn it plays the move after which the network scores best for the mover.
// As on Lichess, any move that mates is right.
func SolvePuzzles(ctx context.Context, net *model.Network, path string, options PuzzleOptions) (*PuzzleResult, error) {
	var scorers []*scorer
	defer func() {
		for _, s := range scorers {
			s.Close()
		}
	}()
	return solvePuzzles(ctx, path, options, func() (chooser, error) {
		s, err := newScorer(net, 1)
		if err != nil {
			return nil, err
		}
		scorers = append(scorers, s)
		return s.choose, nil
	})
}

// A chooser returns its move after the moves from start. It serves one goroutine.
type chooser func(start board.Position, moves []board.Move) (board.Move, error)

func solvePuzzles(ctx context.Context, path string, options PuzzleOptions, newChooser func() (chooser, error)) (*PuzzleResult, error) {
	if err := limit.CheckThreads("threads", options.Threads); err != nil {
		return nil, err
	}
	sources, err := feed.List(ctx, []string{path}, options.Stdin, nil)
	if err != nil {
		return nil, err
	}
	path = input.Redact(path)
	notPuzzles := fmt.Errorf("%s is neither a dataset nor a Lichess puzzle CSV: make a dataset of it with build-dataset", path)
	if slices.ContainsFunc(sources, func(s input.Source) bool { return s.Holds != formats.Positions }) {
		return nil, notPuzzles
	}
	solvers := make([]*solver, threadsOrCores(options.Threads))
	for i := range solvers {
		solvers[i] = &solver{bands: map[RatingBand]PuzzleCounts{}, themes: map[string]PuzzleCounts{}}
		if solvers[i].choose, err = newChooser(); err != nil {
			return nil, err
		}
	}

	idle := solvers
	reading := feed.Options{Threads: len(solvers), Progress: options.Progress, Fault: options.Fault}
	summary, err := feed.Run(ctx, feed.Whole(sources), reading, func() feed.Worker {
		s := idle[0]
		idle = idle[1:]
		return feed.Worker{Record: func(_ int, puzzle *formats.Record) error {
			if len(puzzle.Solution) == 0 {
				return notPuzzles
			}
			return s.try(puzzle)
		}}
	})
	if err != nil {
		return nil, err
	}
	if summary.Kept == 0 {
		return nil, fmt.Errorf("%s holds no sound puzzle", path)
	}
	result := addUpPuzzles(solvers)
	result.Skipped = summary.Read - summary.Kept
	return result, nil
}

func addUpPuzzles(solvers []*solver) *PuzzleResult {
	all := solvers[0]
	for _, s := range solvers[1:] {
		for band, counts := range s.bands {
			addTo(all.bands, band, counts)
		}
		for theme, counts := range s.themes {
			addTo(all.themes, theme, counts)
		}
	}
	result := &PuzzleResult{Themes: []Theme{}}
	for band, counts := range all.bands {
		result.Bands = append(result.Bands, RatingBand{band.From, band.To, counts})
		result.add(counts)
	}
	for name, counts := range all.themes {
		result.Themes = append(result.Themes, Theme{name, counts})
	}
	slices.SortFunc(result.Bands, func(a, b RatingBand) int { return a.To - b.To })
	slices.SortFunc(result.Themes, func(a, b Theme) int { return cmp.Or(cmp.Compare(b.Puzzles, a.Puzzles), cmp.Compare(a.Name, b.Name)) })
	return result
}

func addTo[K comparable](sums map[K]PuzzleCounts, key K, counts PuzzleCounts) {
	counts.add(sums[key])
	sums[key] = counts
}

// A solver is one thread's share of the puzzles.
type solver struct {
	choose chooser
	bands  map[RatingBand]PuzzleCounts // the keys have no counts
	themes map[string]PuzzleCounts
}

func (s *solver) try(puzzle *formats.Record) error {
	counts, position := PuzzleCounts{Puzzles: 1, Solved: 1}, puzzle.Position
	for ply, wanted := range puzzle.Solution {
		if ply%2 == 0 {
			chosen, err := s.choose(puzzle.Position, puzzle.Solution[:ply])
			if err != nil {
				return err
			}
			next := after(position, chosen)
			mates := next.InCheck() && !next.HasLegalMove()
			if chosen != wanted && !mates {
				counts.Solved = 0
				break
			}
			counts.FirstMove = 1
			if mates {
				break
			}
		}
		position.Play(wanted)
	}
	var band RatingBand
	if puzzle.Rating > 0 {
		band.From = puzzle.Rating / ratingBandWidth * ratingBandWidth
		band.To = band.From + ratingBandWidth - 1
	}
	addTo(s.bands, band, counts)
	for theme := range strings.FieldsSeq(puzzle.Themes) {
		addTo(s.themes, theme, counts)
	}
	return nil
}
