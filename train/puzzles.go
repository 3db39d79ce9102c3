package train

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/network/features"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/limit"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/pgn"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/native"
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

// A RatingBand is the puzzles rated From to To.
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
	if err := limit.CheckThreads("threads", options.Threads); err != nil {
		return nil, err
	}
	sources, err := feed.ListContext(ctx, []string{path}, options.Stdin, nil)
	if err != nil {
		return nil, err
	}
	path = input.Redact(path)
	notPuzzles := fmt.Errorf("%s is neither a dataset nor a Lichess puzzle CSV: make a dataset of it with build-dataset", path)
	if slices.ContainsFunc(sources, func(s input.Source) bool { return s.Holds != formats.Positions }) {
		return nil, notPuzzles
	}
	set, err := features.New(net.FeatureSet, net.Input)
	if err != nil {
		return nil, err
	}
	solvers := make([]*solver, threadsOrCores(options.Threads))
	for i := range solvers {
		b, err := native.New(net, backend.Config{Loss: backend.MSE, Threads: 1})
		if err != nil {
			return nil, err
		}
		defer b.Close()
		solvers[i] = &solver{input: net.Input, features: set, backend: b, bands: map[int]PuzzleCounts{}}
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
	result, bands := &PuzzleResult{}, map[int]RatingBand{}
	for _, s := range solvers {
		for from, counts := range s.bands {
			band := RatingBand{from, from + ratingBandWidth - 1, bands[from].PuzzleCounts}
			band.add(counts)
			bands[from] = band
			result.add(counts)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(bands)) {
		result.Bands = append(result.Bands, bands[from])
	}
	return result
}

// A solver is one thread's share of the puzzles.
type solver struct {
	input    encode.Input
	features features.Set
	backend  backend.Backend
	bands    map[int]PuzzleCounts // by lowest rating

	moves  []board.Move
	batch  backend.Batch
	scores []float32
}

func (s *solver) try(puzzle *formats.Record) error {
	counts := PuzzleCounts{Puzzles: 1, Solved: 1}
	game := []board.Position{puzzle.Position}
	for ply, wanted := range puzzle.Solution {
		if ply%2 == 0 {
			chosen, err := s.choose(game)
			if err != nil {
				return err
			}
			next := after(game[ply], chosen)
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
		game = append(game, after(game[ply], wanted))
	}
	band := puzzle.Rating / ratingBandWidth * ratingBandWidth
	counts.add(s.bands[band])
	s.bands[band] = counts
	return nil
}

// choose returns the first of the moves that score best for the mover in the game's last position.
func (s *solver) choose(game []board.Position) (board.Move, error) {
	position := game[len(game)-1]
	s.moves = position.LegalMoves(s.moves[:0])
	s.batch.Reset()
	game = append(game, position)
	for _, move := range s.moves {
		game[len(game)-1] = after(position, move)
		sample := s.input.Sample(game...)
		s.batch.Add(s.features, &sample, 0)
	}
	var err error
	s.scores, err = predict(s.backend, &s.batch, s.scores)
	if err != nil {
		return board.NoMove, err
	}
	// The scores are the opponent's, unless the network gives White's and White is choosing.
	best := slices.Min(s.scores)
	last := s.input.Sample(game...)
	if !s.input.Flip && position.Turn() == board.White && !s.features.Opposed(&last) {
		best = slices.Max(s.scores)
	}
	return s.moves[max(slices.Index(s.scores, best), 0)], nil
}

func after(position board.Position, move board.Move) board.Position {
	position.Play(move)
	return position
}
