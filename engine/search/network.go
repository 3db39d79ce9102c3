package search

import (
	"fmt"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/engine/nnue"
	"github.com/chessmill/chessmill/model"
)

// Network returns the evaluation by a network, whose input must be the board
// alone. The first layer is not computed afresh for each position, but updated
// by the pieces that have moved.
func Network(network *model.Network) (Evaluation, error) {
	net, err := nnue.New(network)
	if err != nil {
		return nil, err
	}
	centipawns := 1 / network.EvalScale
	return func() Evaluator { return networkEvaluator{net.NewEvaluator(), centipawns} }, nil
}

// LoadNetwork is Network for a checkpoint file.
func LoadNetwork(path string) (Evaluation, error) {
	network, err := model.Load(path)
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
