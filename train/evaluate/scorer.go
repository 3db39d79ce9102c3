package evaluate

import (
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats/uciposition"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/native"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// A scorer puts batches of positions through a network. It serves one goroutine.
type scorer struct {
	backend.Backend
	rows.Feeder
	net *model.Network

	batch  backend.Batch
	scores []float32
}

func newScorer(net *model.Network, threads int) (*scorer, error) {
	b, err := native.New(net, backend.Config{Loss: backend.MSE, Threads: threads})
	if err != nil {
		return nil, err
	}
	return &scorer{Backend: b, Feeder: rows.NewFeeder(net), net: net}, nil
}

// An answer is what a network or an engine makes of a row, in the mover's view.
type answer struct {
	score float64
	wdl   [3]float64 // zeros without that head
	guess backend.Guess
}

// answerRows returns an answer for each of the selected rows.
func (s *scorer) answerRows(d *dataset.Dataset, b *dataset.Batch, selected []int) ([]answer, error) {
	s.batch.Reset()
	opposed := make([]bool, len(selected)) // the network's output is for the side that is not to move
	var sample encode.Sample
	for k, i := range selected {
		opposed[k] = rows.SampleFor(s.Input, b, i, &sample) != s.Opposed(&sample)
		if err := s.Add(&s.batch, &sample, d, b, i); err != nil {
			return nil, err
		}
	}
	heads := s.net.Heads
	outputs, guesses := make([]float32, len(selected)*heads.Size()), make([]backend.Guess, len(selected))
	if err := s.Predict(&s.batch, outputs); err != nil {
		return nil, err
	}
	if s.Moves {
		s.Backend.(backend.Guesser).Guess(&s.batch, guesses)
	}
	answers, own := make([]answer, len(selected)), make([]float64, heads.Size())
	for k := range answers {
		for j := range own {
			own[j] = float64(outputs[k*len(own)+j])
		}
		if opposed[k] {
			heads.Turn(own)
		}
		if answers[k] = (answer{score: model.ExpectedScore(heads, own), guess: guesses[k]}); heads[len(heads)-1].Name == model.WDL.Name {
			answers[k].wdl = [3]float64(own[len(own)-3:])
		}
	}
	return answers, nil
}

// choose returns the first of the moves that score best for the mover after the moves played, or a move head's likeliest.
func (s *scorer) choose(position board.Position, played []board.Move) (board.Move, error) {
	game := (&uciposition.Line{Start: position, Moves: played}).Positions()
	position = game[len(played)]
	if s.Moves {
		return s.net.Moves(encode.Ratings{}, game...)[0].Move, nil
	}
	moves := position.LegalMoves(nil)
	s.batch.Reset()
	game = append(game, position)
	for _, move := range moves {
		game[len(game)-1] = after(position, move)
		sample := s.Input.Sample(game...)
		s.batch.Add(s.Set, &sample)
	}
	var err error
	if s.scores, err = backend.Scores(s, s.net.Heads, &s.batch, s.scores); err != nil {
		return board.NoMove, err
	}
	// The scores are the opponent's, unless the network gives White's and White is choosing.
	best := slices.Min(s.scores)
	last := s.Input.Sample(game...)
	if !s.Input.Flip && position.Turn() == board.White && !s.Opposed(&last) {
		best = slices.Max(s.scores)
	}
	return moves[max(slices.Index(s.scores, best), 0)], nil
}

func after(position board.Position, move board.Move) board.Position {
	position.Play(move)
	return position
}
