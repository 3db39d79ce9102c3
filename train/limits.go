package train

import (
	"fmt"

	"github.com/chessmill/chessmill/internal/sys/limit"
)

// maxWeights is the largest network that a run starts afresh.
const maxWeights = 1 << 27

// checkSize refuses hidden layers of over most weights, and ones that would not
// fit in memory with a batch.
func (c *Config) checkSize(inputs int, most int64) error {
	const (
		bytesPerWeight = 7 * 4 // the weight, its gradient, Adam's two moments, and a copy of three to save
		bytesPerUnit   = 2 * 4 // for each row, the output and its gradient
	)
	in, weights, units := int64(inputs), int64(0), int64(0)
	for _, size := range c.Layers {
		out := int64(size)
		if out > (most-weights)/in {
			return fmt.Errorf("layers of sizes %v have more than %d weights: choose smaller ones", c.Layers, most)
		}
		in, weights, units = out, weights+in*out, units+out
	}
	rows := int64(c.BatchSize)
	if c.EpochSize > 0 {
		rows = min(rows, c.EpochSize)
	}
	return limit.CheckMemory(fmt.Sprintf("layers of sizes %v in batches of %d", c.Layers, rows),
		weights*bytesPerWeight+rows*units*bytesPerUnit, "choose smaller --layers or a smaller --batch-size")
}
