package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
)

// check finds what would make a later step fail or be ignored, and returns the network of Init, if any.
func (o *SelfplayOptions) check(ctx context.Context) (init *model.Network, err error) {
	var first *model.Network
	switch c := &o.Train; {
	case o.Generations == 0 && o.Minutes == 0:
		return nil, errors.New("say how long to go on, with --minutes or --generations")
	case len(c.Layers) > 1 || c.Arch != "" && c.Arch != train.Perspective || len(c.Features)+len(c.Heads) > 0 || c.EvalScale != train.Auto:
		return nil, errors.New("--selfplay trains a perspective network with one hidden layer, on its own scores: leave out arch, features, heads and eval-scale, and give layers one size")
	case o.Init != "" && (len(c.Layers) > 0 || c.KingBuckets != "" || c.OutputBuckets > 0):
		return nil, errors.New("the network of --init keeps its shape: leave out layers, king-buckets and output-buckets")
	case o.Init != "":
		init, err = builtin.Load(o.Init)
		first = init
	default:
		first, err = o.newNetwork()
	}
	if err != nil {
		return nil, err
	}
	if _, ok := first.Perspective(); !ok {
		return nil, fmt.Errorf("%s is no perspective network, and so gives no net.bin: train one with --arch perspective, or leave out --init", o.Init)
	}
	if o.Program != "" {
		err = o.checkProgram(ctx, *first)
	}
	return init, err
}

// checkProgram gives the program two networks whose scores differ by some pawns, and expects it to notice.
func (o *SelfplayOptions) checkProgram(ctx context.Context, net model.Network) error {
	dir, err := os.MkdirTemp("", "chessmill-net-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	net.Layers = slices.Clone(net.Layers)
	var scores [2]board.Score
	for i := range scores {
		path := filepath.Join(dir, fmt.Sprint(i, ".bin"))
		net.Layers[1].Bias = slices.Repeat([]float32{float32(i) / 2}, net.Layers[1].Out)
		if err := export(&net, path); err != nil {
			return err
		}
		if scores[i], err = o.askProgram(ctx, path); err != nil {
			return err
		}
	}
	if scores[0] == scores[1] {
		return fmt.Errorf("%s gives the same score whichever network %s names, so it does not load them: it must read a net.bin of the shape %v", o.Program, o.NetOption, &net)
	}
	return nil
}

func (o *SelfplayOptions) askProgram(ctx context.Context, net string) (board.Score, error) {
	config := uci.Config{Program: o.Program, Options: o.Options, Timeout: o.Timeout}
	config.Defaults = func(string) []uci.Option { return []uci.Option{{Name: o.NetOption, Value: net}} }
	engine, err := searcher.Start(ctx, searcher.Config{Config: config})
	if err != nil {
		return 0, err
	}
	defer engine.Close()
	if !engine.HasOption(o.NetOption) {
		return 0, fmt.Errorf("%s has no option %s: name the one that loads a network file with --net-option", o.Program, o.NetOption)
	}
	result, err := engine.Search(ctx, uci.Request{Start: board.Start(), NewGame: true, Limits: uci.Limits{Depth: 1}})
	return result.Score, err
}
