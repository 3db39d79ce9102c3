package train

import (
	"errors"
	"slices"

	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
)

// moveUnits are the sizes of a move head's two layers.
var moveUnits = [2]int{64, 32}

// suitHuman replaces the arch Human with the settings that it stands for.
func (c *Config) suitHuman() {
	if c.Arch != Human {
		return
	}
	if c.Arch = ""; c.Heads == nil {
		c.Heads = []string{model.Value.Name, model.WDL.Name, model.MoveHeadName}
	}
	if c.Features == nil {
		c.Features = []string{"board", "ratings"}
	}
}

// learnsMoves reports whether the run's network has a move head.
func (c *Config) learnsMoves() bool {
	if c.Heads != nil || c.Init == "" {
		return slices.Contains(c.Heads, model.MoveHeadName)
	}
	net, err := model.Load(c.Init) // startingNetwork reports the error
	return err == nil && net.Move != nil
}

// leastHistory returns how many earlier positions the rows must have.
func (c *Config) leastHistory() int {
	if c.learnsMoves() {
		return features.SituationHistory
	}
	return 0
}

// suitMoves refuses what a move head cannot be trained with, and has the other heads learn
// what became of the same people's games: their results, however those came about.
func (c *Config) suitMoves(rows int64) error {
	// More epochs than these would learn the moves by heart, and more samples take too long for a default.
	const enoughSamples, mostEpochs = 18_000_000, 3
	if c.AutoEpochs && c.EpochSize == 0 {
		if c.Epochs = int(min(max(enoughSamples/max(rows, 1), 1), int64(c.Epochs))); c.Init == "" {
			c.Epochs = min(c.Epochs, mostEpochs)
		}
	}
	if c.ClockResults = true; c.EvalWeight == Auto && c.Init == "" {
		c.EvalWeight = 0
	}
	switch {
	case c.Mirror:
		return errors.New("people do not play alike on both wings, so a move head cannot learn from mirrored positions: leave out --mirror, or set mirror = false")
	case c.Device != "":
		return errors.New("a move head trains on the CPU alone, which describes its moves: leave out --device")
	}
	return nil
}
