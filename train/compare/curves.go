package compare

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
)

// curvePoints bounds the checkpoints of a run that are scored.
const curvePoints = 12

// A Point is a checkpoint of a run.
type Point struct {
	Samples int64 // trained on so far
	Errors  Errors
}

// trace scores a run's epochs afresh, since the losses that it logged are against its own target.
func (c *Comparison) trace(ctx context.Context, m *Model, o Options) error {
	if m.Name == m.Checkpoint {
		return nil
	}
	samples, err := samplesByEpoch(filepath.Join(m.Name, "metrics.jsonl"))
	if err != nil {
		return err
	}
	points := min(len(samples), curvePoints)
	for i := range points {
		o.Progress("scoring "+m.Name+" (epochs)", int64(i), int64(points))
		epoch := i * (len(samples) - 1) / max(points-1, 1)
		net, err := model.Load(filepath.Join(m.Name, fmt.Sprintf("epoch_%d.safetensors", epoch)))
		if errors.Is(err, fs.ErrNotExist) { // people delete old checkpoints
			continue
		}
		if err != nil {
			return err
		}
		scored, err := c.score(ctx, net)
		if err != nil {
			return err
		}
		m.Curve = append(m.Curve, Point{samples[epoch], scored})
	}
	return nil
}

// samplesByEpoch returns how many samples a run had seen after each epoch.
func samplesByEpoch(metrics string) (samples []int64, err error) {
	content, err := text.ReadFile(metrics)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var total int64
	for lines := json.NewDecoder(bytes.NewReader(content)); lines.More(); {
		var epoch train.Epoch
		if err := lines.Decode(&epoch); err != nil {
			return nil, fmt.Errorf("%s: epoch %d: %w", metrics, len(samples), err)
		}
		total += epoch.Samples
		samples = append(samples, total)
	}
	return samples, nil
}
