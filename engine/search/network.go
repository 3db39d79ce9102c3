package search

import (
	"errors"
	"fmt"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/nnue"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/quantised"
)

// ErrMoveHead is the error of searching with such a network.
var ErrMoveHead = errors.New("a network with a move head plays without a search, in play, match, selfplay and uci: here, use one without")

// Network returns the evaluation by a network, whose input must be the board
// alone, or with ratings, which are then unknown. The first layer is not computed afresh for each position, but updated
// by the pieces that have moved. A perspective network is quantised, and scores
// as its exported file does.
func Network(network *model.Network) (Evaluation, error) {
	if _, ok := network.Perspective(); ok {
		return perspective(network)
	}
	if network.Move != nil {
		return nil, ErrMoveHead
	}
	net, err := nnue.New(network.WithoutRatings())
	if err != nil {
		return nil, err
	}
	centipawns := 1 / network.EvalScale
	return func() Evaluator { return networkEvaluator{net.NewEvaluator(), centipawns} }, nil
}

func perspective(network *model.Network) (Evaluation, error) {
	net, err := quantised.From(network)
	if err != nil {
		return nil, err
	}
	prepared := nnue.NewPerspective(net, kernel.AllInt16()[0])
	return func() Evaluator { return prepared.NewStack(maxPly + 1) }, nil
}

// LoadNetwork is Network for a checkpoint file, or for an exported net.bin with its net.json beside it.
func LoadNetwork(path string) (Evaluation, error) {
	network, err := quantised.LoadAny(path)
	if err != nil {
		return nil, err
	}
	evaluation, err := Network(network)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return evaluation, nil
}

type networkEvaluator struct {
	logits     *nnue.Evaluator
	centipawns float64 // in one unit of a logit
}

func (e networkEvaluator) Evaluate(p *board.Position) int {
	// A NaN or an infinity would become a different int on each kind of processor.
	switch value := float64(e.logits.Evaluate(p)) * e.centipawns; {
	case value > maxEvaluation:
		return maxEvaluation
	case value > -maxEvaluation:
		return int(value)
	}
	return -maxEvaluation
}
