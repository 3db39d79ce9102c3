package loop

import (
	"context"

	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
)

// A method is a way to improve a network turn by turn: by rounds of mining, or by generations of
// self-play. Each of its steps goes on from what an earlier attempt left.
type method interface {
	// gather adds rows.
	gather(ctx context.Context, n int) error
	// training returns the folder and the settings of the turn's training.
	training(n int) (dir string, config train.Config, err error)
	// judge measures the new network, and records the turn and whether it is the best.
	judge(ctx context.Context, n int, status *train.Status, network *model.Network) error
}

// turn takes turn n of a method.
func turn(ctx context.Context, m method, n int) error {
	if err := m.gather(ctx, n); err != nil {
		return err
	}
	dir, config, err := m.training(n)
	if err != nil {
		return err
	}
	start := train.Run
	if _, err := train.ReadConfig(dir); err == nil {
		start = train.Resume
	}
	status, err := start(ctx, dir, config)
	if err != nil {
		return err
	}
	network, err := model.Load(status.BestPath())
	if err != nil {
		return err
	}
	return m.judge(ctx, n, status, network)
}
