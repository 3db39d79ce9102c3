package train

import (
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/network/features"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/native"
)

// A scorer puts batches of positions through a network. It serves one goroutine.
type scorer struct {
	backend.Backend
	input    encode.Input
	features features.Set

	batch  backend.Batch
	scores []float32
}

func newScorer(net *model.Network, threads int) (s *scorer, err error) {
	s = &scorer{input: net.Input}
	if s.features, err = features.New(net.FeatureSet, net.Input); err != nil {
		return nil, err
	}
	s.Backend, err = native.New(net, backend.Config{Loss: backend.MSE, Threads: threads})
	return s, err
}

// scoreRows returns the expected scores of the selected rows in the view of their
// dataset, which flipped gives.
func (s *scorer) scoreRows(rows *dataset.Batch, selected []int, flipped bool) (scores []float64, err error) {
	s.batch.Reset()
	opposed := make([]bool, len(selected)) // the score is the other side's than the labels
	var sample encode.Sample
	for k, i := range selected {
		sampleAt(rows, i, &sample)
		flip := s.input.Flip != flipped && rows.BlackToMove[i]
		if flip {
			flipSample(&sample)
		}
		s.batch.Add(s.features, &sample, 0)
		opposed[k] = flip != s.features.Opposed(&sample)
	}
	if s.scores, err = predict(s.Backend, &s.batch, s.scores); err != nil {
		return nil, err
	}
	scores = make([]float64, len(selected))
	for k := range scores {
		if scores[k] = float64(s.scores[k]); opposed[k] {
			scores[k] = 1 - scores[k]
		}
	}
	return scores, nil
}

// flipSample mirrors the ranks and swaps the colours.
func flipSample(s *encode.Sample) {
	s.Board = s.Board.Flip()
	for i := range s.History {
		s.History[i] = s.History[i].Flip()
	}
	s.Castling = s.Castling>>2 | s.Castling&3<<2
	if s.EnPassant != 0 {
		s.EnPassant ^= 56
	}
}

// choose returns the first of the moves that score best for the mover after the moves played.
func (s *scorer) choose(position board.Position, played []board.Move) (_ board.Move, err error) {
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
		s.batch.Add(s.features, &sample, 0)
	}
	if s.scores, err = predict(s.Backend, &s.batch, s.scores); err != nil {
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
