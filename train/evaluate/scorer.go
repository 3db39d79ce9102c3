package evaluate

import (
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/native"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// A scorer puts batches of positions through a network. It serves one goroutine.
type scorer struct {
	backend.Backend
	input    encode.Input
	heads    model.Heads
	features features.Set

	batch  backend.Batch
	scores []float32
}

func newScorer(net *model.Network, threads int) (s *scorer, err error) {
	s = &scorer{input: net.Input, heads: net.Heads}
	if s.features, err = features.New(net.FeatureSet, net.Input); err != nil {
		return nil, err
	}
	s.Backend, err = native.New(net, backend.Config{Loss: backend.MSE, Threads: threads})
	return s, err
}

// predict scores the batch.
func (s *scorer) predict() (err error) {
	s.scores, err = backend.Scores(s, s.heads, &s.batch, s.scores)
	return err
}

// scoreRows returns the movers' expected scores in the selected rows.
func (s *scorer) scoreRows(b *dataset.Batch, selected []int) ([]float64, error) {
	s.batch.Reset()
	opposed := make([]bool, len(selected)) // the network's output is for the side that is not to move
	var sample encode.Sample
	for k, i := range selected {
		opposed[k] = rows.SampleFor(s.input, b, i, &sample) != s.features.Opposed(&sample)
		s.batch.Add(s.features, &sample)
	}
	if err := s.predict(); err != nil {
		return nil, err
	}
	scores := make([]float64, len(selected))
	for k := range scores {
		if scores[k] = float64(s.scores[k]); opposed[k] {
			scores[k] = 1 - scores[k]
		}
	}
	return scores, nil
}

// choose returns the first of the moves that score best for the mover after the moves played.
func (s *scorer) choose(position board.Position, played []board.Move) (board.Move, error) {
	game := []board.Position{position}
	for _, move := range played {
		position.Play(move)
		game = append(game, position)
	}
	moves := position.LegalMoves(nil)
	s.batch.Reset()
	game = append(game, position)
	for _, move := range moves {
		game[len(game)-1] = after(position, move)
		sample := s.input.Sample(game...)
		s.batch.Add(s.features, &sample)
	}
	if err := s.predict(); err != nil {
		return board.NoMove, err
	}
	// The scores are the opponent's, unless the network gives White's and White is choosing.
	best := slices.Min(s.scores)
	last := s.input.Sample(game...)
	if !s.input.Flip && position.Turn() == board.White && !s.features.Opposed(&last) {
		best = slices.Max(s.scores)
	}
	return moves[max(slices.Index(s.scores, best), 0)], nil
}

func after(position board.Position, move board.Move) board.Position {
	position.Play(move)
	return position
}
